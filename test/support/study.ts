import { Matrix } from "../../lib/index.js";
import { tableText } from "./files.js";
import { ids, range } from "./matrices.js";

/** A fit with these loadings and scores, each a list of columns, and nothing else of note. */
export function fitOf(loadings, { scores, sampleIds, featureIds = {} } = {}) {
  const count = scores?.length ?? Object.values(loadings)[0].length;
  const own = scores ?? range(count).map((k) => range(4).map((j) => j * k));
  const shares = range(count).map(() => 0.1);
  const blocks = Object.entries(loadings).map(([name, columns]) => [
    name,
    {
      featureIds: featureIds[name] ?? ids("f", columns[0].length),
      loadings: Matrix.fromColumns(columns),
      varianceExplained: shares,
    },
  ]);
  return {
    method: "mcia",
    componentNames: ids("C", count),
    sampleIds: sampleIds ?? ids("s", own[0].length),
    scores: Matrix.fromColumns(own),
    phenotypes: [],
    blocks: Object.fromEntries(blocks),
    varianceExplained: shares,
  };
}

/** Synthetic: feature i lies on one of four chromosomes, in a gene that it shares with one neighbour. */
export const manifestText = (featureIds) =>
  tableText([
    ["id", "chr", "position", "gene"],
    ...featureIds.map((id, i) => [
      id,
      `chr${[1, 2, 10, "X"][Math.floor((4 * i) / featureIds.length)]}`,
      1000 + i,
      `G${i >> 1}`,
    ]),
  ]);

export const gmtText = (sets) =>
  tableText(Object.entries(sets).map(([name, members]) => [name, "synthetic", ...members]));
