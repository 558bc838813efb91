import { Run } from "../../lib/core/run.js";
import { contentsOf, viewOfBlock } from "../../lib/dataset/dataset.js";
import { Matrix, openDataset } from "../../lib/index.js";
import { readView } from "../../lib/native/storage.js";

/** What a file is read as, value for value. */
export async function read(file, options) {
  const dataset = await openDataset({ block: file }, options);
  try {
    const [block] = contentsOf(dataset).blocks;
    const { rows, columns, data } = await readView(viewOfBlock(block), Run.start({}));
    return {
      values: new Matrix(rows, columns, data).toRows(),
      featureIds: dataset.featureIds("block"),
      sampleIds: dataset.sampleIds,
    };
  } finally {
    dataset.close();
  }
}
