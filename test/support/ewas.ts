import { randomLcg, randomNormal } from "d3-random";
import { ewas } from "../../lib/index.js";
import { scratch, tableText, write } from "./files.js";
import { analyze, ids, range } from "./matrices.js";

/** In the reverse order, so that only a join by ID is right. */
export const sheetOf = (sampleIds, columns) =>
  write(
    scratch()("samples.tsv"),
    tableText([
      ["sample", ...Object.keys(columns)],
      ...sampleIds.map((id, j) => [id, ...Object.values(columns).map((own) => own[j])]).reverse(),
    ]),
  );

export const normals = (seed) => randomNormal.source(randomLcg(seed))();

export const blockOf = (features, samples, value) => ({
  values: range(features).map((i) => range(samples).map((j) => value(i, j))),
  featureIds: ids("f", features),
  sampleIds: ids("s", samples),
});

export const tested = (blocks, columns, options, opening = {}) =>
  analyze(ewas, blocks, options, {
    samples: sheetOf(Object.values(blocks)[0].sampleIds, columns),
    ...opening,
  });

export const contrastOf = async (result, test = 0) =>
  (await (await result).tests[test].statistics()).contrasts[0];

export const hitsOf = ({ qValue }) => range(qValue.length).filter((i) => qValue[i] <= 0.05);
