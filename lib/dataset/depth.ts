/* The transforms of counts that allow for each sample's depth. */

import type { Run } from "../core/run.js";
import { allIndices, decreasingOrder, gather, indicesWhere, mean } from "../core/vector.js";
import { ABSENT, IdList } from "../formats/id-list.js";
import { Matrix } from "../linalg/matrix.js";
import type { View } from "../native/addon.js";
import {
  columnCount,
  pickColumns,
  pickRows,
  readView,
  rowCount,
  rowMoments,
} from "../native/storage.js";
import { quantile } from "../stats/descriptive.js";
import { tmmFactor, totalOf } from "../stats/tmm.js";
import type { Block, DepthReference } from "./dataset.js";
import { viewOfBlock } from "./dataset.js";
import { matchIds } from "./match-ids.js";
import type { Transform } from "./options.js";

export const DEPTH_TRANSFORMS = ["log-cpm", "log-cp10k", "clr"] as const;
export type DepthTransform = (typeof DEPTH_TRANSFORMS)[number];

/** Of the value x of sample j. */
export type ValueMap = (x: number, j: number) => number;

/** edgeR's, for a library of the mean size. */
const PRIOR_COUNT = 2;
const VALUES_PER_BAND = 1 << 22;

export function allowsForDepth(transform: Transform | undefined): transform is DepthTransform {
  return DEPTH_TRANSFORMS.some((name) => name === transform);
}

/** New samples are measured against the `fitted` reference, and so do not depend on each other. */
export async function depthMap(
  block: Block,
  transform: DepthTransform,
  fitted: DepthReference | undefined,
  run: Run,
): Promise<{ apply: ValueMap; reference: DepthReference }> {
  const { view, counts: known } = fitted
    ? await onReference(block, fitted, run)
    : { view: viewOfBlock(block), counts: undefined };
  const featureIds = fitted?.featureIds ?? block.features.ids.toArray();
  const plain = fitted ?? {
    featureIds,
    counts: new Float64Array(featureIds.length),
    unit: 1,
    typical: 1,
  };
  if (transform === "clr") {
    const levels = await ofEachSample(view, run, (own) =>
      mean(own.filter((x) => x >= 0).map(Math.log1p)),
    );
    return { apply: (x, j) => Math.log1p(x) - levels[j], reference: plain };
  }
  const { sampleSums: totals, means } = await rowMoments(view, run);
  if (transform === "log-cp10k")
    return { apply: (x, j) => Math.log1p((1e4 * x) / (totals[j] || 1)), reference: plain };

  const counts = known ?? (await referenceCounts(view, totals, means, run));
  const factors = await ofEachSample(view, run, (own) => tmmFactor(own, counts));
  const ofFilled = (values: Float64Array): number => mean(values.filter((_, j) => totals[j] > 0));
  const unit = fitted?.unit ?? Math.exp(ofFilled(factors.map(Math.log)));
  const sizes = totals.map((total, j) => (total * factors[j]) / unit);
  const typical = fitted?.typical ?? ofFilled(sizes);
  const prior = PRIOR_COUNT / typical;
  return {
    // An empty library gives 0/0, and so is missing.
    apply: (x, j) => Math.log2((1e6 * (x / sizes[j] + prior)) / (1 + 2 * prior)),
    reference: fitted ?? { featureIds, counts, unit, typical },
  };
}

/** The block's features that the reference has, and its counts of them. */
async function onReference(
  block: Block,
  fitted: DepthReference,
  run: Run,
): Promise<{ view: View; counts: Float64Array }> {
  const side = { name: block.name, ids: block.features.ids };
  const { positions } = await matchIds(IdList.of(fitted.featureIds), side, "feature", run);
  const found = indicesWhere(positions.length, (i) => positions[i] !== ABSENT);
  // With none in common, the join that follows says what is wrong.
  const rows = found.length > 0 ? found.map((i) => positions[i]) : new Int32Array(1);
  return { view: pickRows(viewOfBlock(block), rows), counts: gather(fitted.counts, found) };
}

/** Of the sample whose upper quartile is nearest the mean or, where most are 0, whose counts are spread best. */
async function referenceCounts(
  view: View,
  totals: Float64Array,
  means: Float64Array,
  run: Run,
): Promise<Float64Array> {
  const upperQuartile = (own: Float64Array): number =>
    quantile(
      own.filter((x, i) => x >= 0 && means[i] > 0),
      0.75,
    );
  const quartiles = (await ofEachSample(view, run, upperQuartile)).map((own, j) => own / totals[j]);
  const filled = quartiles.filter(Number.isFinite);
  const usual = mean(filled);
  const merits =
    quantile(filled, 0.5) > 0
      ? quartiles.map((own) => -Math.abs(own - usual))
      : await ofEachSample(view, run, (own) => totalOf(own.map(Math.sqrt)));
  const [best] = decreasingOrder(
    merits.map((merit) => (Number.isNaN(merit) ? -Number.MAX_VALUE : merit)),
  );
  return (await readView(pickColumns(view, Int32Array.of(best)), run)).data;
}

async function ofEachSample(
  view: View,
  run: Run,
  statistic: (values: Float64Array) => number,
): Promise<Float64Array> {
  const results = new Float64Array(columnCount(view));
  const [all, width] = [allIndices(results.length), Math.ceil(VALUES_PER_BAND / rowCount(view))];
  for (let first = 0; first < results.length; first += width) {
    const { rows, columns, data } = await readView(
      pickColumns(view, all.subarray(first, first + width)),
      run,
    );
    const band = new Matrix(rows, columns, data).transposed();
    await run.inPieces(columns, 100 * rows, (start, end) => {
      for (let j = start; j < end; j++) results[first + j] = statistic(band.row(j));
    });
  }
  return results;
}
