import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { version } from "../core/package.js";
import type { Run } from "../core/run.js";
import { flush } from "../core/staging.js";
import { idListPath } from "../formats/id-files.js";
import { IdList } from "../formats/id-list.js";
import { writeIdList, writeNpy, writeTable } from "../formats/write.js";
import { Matrix } from "../linalg/matrix.js";
import { type Decomposition, featureIdsOf } from "../methods/decomposition.js";
import { checksumsOf } from "./checksums.js";
import { type FolderKind, writeFolder } from "./destination.js";
import { writeListedFolder } from "./listed-folder.js";
import {
  blockFiles,
  FILES,
  manifestOf,
  ownChecksum,
  readManifest,
  storedFiles,
  type TableName,
} from "./manifest.js";
import { phenotypeTable } from "./phenotype-table.js";
import type { Prediction } from "./predict.js";

export const resultFolder: FolderKind = {
  noun: "result",
  async filesIn(folder) {
    const manifest = await readManifest(folder);
    const clusters = manifest.clustering ? [FILES.clusters] : [];
    return [
      FILES.manifest,
      FILES.report,
      ...clusters,
      ...manifest.tables,
      ...storedFiles(manifest),
    ];
  },
};

/** The text of files that say what a fit means. */
export type Commentary = Partial<Record<TableName | typeof FILES.report, string>>;

export async function writePrediction(
  prediction: Prediction,
  folder: string,
  force: boolean,
  run: Run,
): Promise<void> {
  await writeListedFolder("prediction", folder, force, run, async (built) => {
    await writeScores(prediction, built, run.stage("saving").quiet());
    return predictionRecord(prediction);
  });
}

export function writeFit(
  fit: Decomposition,
  commentary: Commentary,
  folder: string,
  force: boolean,
  run: Run,
): Promise<void> {
  return writeFolder(folder, resultFolder, force, run, async (built) => {
    const stage = run.stage("saving");
    await writeScores(fit, built, stage.quiet());

    const texts = {
      ...commentary,
      ...(fit.phenotypes.length > 0 && { [FILES.phenotypes]: phenotypeTable(fit) }),
    };
    for (const [name, text] of Object.entries(texts)) await writeFile(join(built, name), text);
    await writeBlocks(fit, built, stage);
    const manifest = manifestOf(fit, Object.keys(commentary));
    // The disk takes the files while they are summed.
    const [ofFiles] = await Promise.all([
      checksumsOf(built, storedFiles(manifest), run),
      flush(built, run.signal),
    ]);
    const checksums = { [FILES.manifest]: ownChecksum(manifest), ...ofFiles };
    await writeJson(join(built, FILES.manifest), { ...manifest, checksums });
  });
}

async function writeScores(
  result: Decomposition | Prediction,
  folder: string,
  run: Run,
): Promise<void> {
  await writeBySample(
    join(folder, FILES.scores),
    result.scores,
    result.componentNames,
    result,
    run,
  );
  if (!result.clustering) return;
  const labels = Matrix.fromColumns([result.clustering.labels]);
  await writeBySample(join(folder, FILES.clusters), labels, ["cluster"], result, run);
}

/** All of a prediction but its scores. */
export function predictionRecord({ scores, sampleIds: _ids, ...rest }: Prediction): object {
  return { format: "tensomics-prediction", packageVersion: version, samples: scores.rows, ...rest };
}

function writeJson(file: string, value: object): Promise<void> {
  return writeFile(file, `${JSON.stringify(value, null, 2)}\n`);
}

function writeBySample(
  file: string,
  values: Matrix,
  names: readonly string[],
  { sampleIds }: Decomposition | Prediction,
  run: Run,
): Promise<void> {
  return writeTable(
    file,
    values,
    { header: ["sample", ...names], rowIds: IdList.of(sampleIds) },
    run,
  );
}

async function writeBlocks(fit: Decomposition, folder: string, run: Run): Promise<void> {
  const inFolder = async (file: string): Promise<string> => {
    await mkdir(dirname(file), { recursive: true });
    return file;
  };
  await run.mapSerial(Object.entries(fit.blocks), async ([name, block], part) => {
    const files = blockFiles(folder, name);
    if (block.predictor) {
      const { means, squares, noise, adjustment, depthReference } = block.predictor;
      const statistics = Matrix.fromColumns(
        [means, squares, noise].filter((own) => own !== undefined),
      );
      await writeNpy(await inFolder(files.training), statistics, part.quiet());
      if (adjustment)
        await writeNpy(await inFolder(files.effects), adjustment.coefficients, part.quiet());
      if (depthReference) {
        await writeNpy(
          await inFolder(files.depth),
          Matrix.fromColumns([depthReference.counts]),
          part.quiet(),
        );
        await writeIdList(idListPath(files.depth, "feature"), IdList.of(depthReference.featureIds));
      }
    }
    if (block.scores)
      await writeBySample(
        await inFolder(files.scores),
        block.scores,
        fit.componentNames,
        fit,
        part.quiet(),
      );
    await writeNpy(await inFolder(files.loadings), block.loadings, part);
    await writeIdList(files.features, featureIdsOf(block));
  });
}
