/* Which transform a block gets: the one asked for, unless its values plainly need another. */

import type { Warning } from "../core/errors.js";
import { warningOf } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { allIndices, range } from "../core/vector.js";
import { brief, optionName, quoted } from "../core/words.js";
import { Matrix } from "../linalg/matrix.js";
import { pickColumns, pickRows, readView, rowMoments, rowRange } from "../native/storage.js";
import { quantile, standardDeviation } from "../stats/descriptive.js";
import { totalOf } from "../stats/tmm.js";
import type { Block } from "./dataset.js";
import { viewOfBlock } from "./dataset.js";
import type { Transform } from "./options.js";

export const TRANSFORM_WARNINGS: readonly string[] = [
  "COUNTS_NORMALIZED",
  "UNEQUAL_DEPTH",
  "ZEROS_AS_MISSING",
];

/** The values are judged on so many features and samples, evenly spread. */
const JUDGED = 400;
/** Counts that reach 0 pass through 1, 2 and 3 on the way. Intensities start above this. */
const LEAST_INTENSITY = 100;
/** Genotypes, grades and copy numbers are whole too, but stay small, or have much the same mean in every feature. */
const COUNTS = { largest: 10, rangeOfMeans: 3 };
/** The standard deviation of the log totals: a ratio of about 1.5 between the deciles. */
const UNEQUAL_DEPTH = 0.15;
/** A total over fewer features need not be a depth, as with clinical measurements. */
const FEWEST_FEATURES = 50;

interface Choice {
  readonly transform: Transform;
  readonly warning?: Warning;
  /** Whether other samples of the same kind might have led to another choice. */
  readonly dependsOnValues?: boolean;
}

export async function chooseTransform(
  block: Block,
  asked: Transform | undefined,
  run: Run,
): Promise<Choice> {
  if (asked && asked !== "log1p" && asked !== "log-cpm") return { transform: asked };
  // Most blocks show in their first rows that they hold no counts.
  if (!asked && !isWhole((await readView(rowRange(viewOfBlock(block), 0, 4), run)).data))
    return { transform: "none" };

  const values = await judgedValues(block, run);
  const zeros = values.data.filter((x) => x === 0).length / values.data.length;
  const positive = values.data.filter((x) => x > 0);
  const isIntensity = positive.length > 0 && quantile(positive, 0.01) >= LEAST_INTENSITY;
  const [name, option] = [quoted(block.name), optionName("transform")];
  if (asked === "log1p" && isIntensity && zeros > 0) {
    const problem = `${name} has zeros and hardly any value under ${LEAST_INTENSITY}, so a zero means "not measured". It was transformed by log2, with the zeros missing.`;
    return {
      transform: "log2",
      dependsOnValues: true,
      warning: warningOf("ZEROS_AS_MISSING", problem, `Set ${option} to "log2" to say so.`),
    };
  }
  const remedy = `To use the values as they are, set ${option} to "none".`;
  if (
    !asked &&
    holdsAntibodies(block) &&
    isWhole(values.data) &&
    positive.some((x) => x > COUNTS.largest)
  ) {
    const problem = `${name} looks like raw counts of antibodies. It was transformed by clr.`;
    return { transform: "clr", warning: warningOf("COUNTS_NORMALIZED", problem, remedy) };
  }
  const unchanged: Choice = {
    transform: asked ?? "none",
    dependsOnValues: isIntensity && asked === "log1p",
  };
  if (asked !== "log-cpm" && (!looksCounted(values) || (isIntensity && zeros > 0)))
    return unchanged;

  const totals = (await rowMoments(viewOfBlock(block), run)).sampleSums.filter(
    (total) => total > 0,
  );
  const isSingleCell = zeros >= 0.8 || (zeros >= 0.5 && quantile(totals, 0.5) < 1e5);
  const suited = isSingleCell ? "log-cp10k" : "log-cpm";
  if (asked === "log-cpm") return { transform: suited };
  if (!(standardDeviation(totals.map(Math.log)) > UNEQUAL_DEPTH)) return unchanged;

  const [low, high] = [0.1, 0.9].map((share) => brief(quantile(totals, share)));
  const problem = `${name} looks like raw counts of unequal depth: most samples' totals lie between ${low} and ${high}.`;
  if (asked || block.features.ids.length < FEWEST_FEATURES) {
    const advice = `If so, depth will lead the components; set ${option} to ${quoted(holdsAntibodies(block) ? "clr" : suited)}.`;
    return { ...unchanged, warning: warningOf("UNEQUAL_DEPTH", problem, advice) };
  }
  return {
    transform: suited,
    warning: warningOf("COUNTS_NORMALIZED", `${problem} It was transformed by ${suited}.`, remedy),
  };
}

/** By Cell Ranger's name for them, Seurat's or muon's. */
function holdsAntibodies({ name, part }: Block): boolean {
  return /antibod|\badt\b/i.test(name) || part === "prot";
}

async function judgedValues(block: Block, run: Run): Promise<Matrix> {
  const [rows, columns] = [block.features, block.samples].map(({ ids: { length } }) =>
    allIndices(Math.min(length, JUDGED)).map((i, _, all) => (i * length) / all.length),
  );
  const { data } = await readView(pickColumns(pickRows(viewOfBlock(block), rows), columns), run);
  return new Matrix(rows.length, columns.length, data);
}

/** The expected counts of RSEM and salmon are mostly whole. */
function isWhole(values: Float64Array): boolean {
  let excess = 0;
  for (let at = 0; at < values.length; at++) {
    if (values[at] < 0) return false;
    if (values[at] > 0) excess += Number.isInteger(values[at]) ? 1 : -1;
  }
  return excess >= 0;
}

function looksCounted(values: Matrix): boolean {
  if (!isWhole(values.data) || !values.data.some((x) => x > COUNTS.largest)) return false;
  const totals = range(values.rows).map((i) => totalOf(values.row(i)));
  return quantile(totals, 0.9) >= COUNTS.rangeOfMeans * quantile(totals, 0.1);
}
