/* The tables of one tested column, with their q-values and inflation. */

import type { Run } from "../core/run.js";
import { gather, indicesWhere } from "../core/vector.js";
import { SIGNIFICANT } from "../interpret/significance.js";
import { rankedTests } from "../stats/adjust.js";
import { increasingOrder } from "../stats/ranks.js";
import { erfcinv } from "../stats/stdlib.js";
import type { Contrast } from "./contrasts.js";
import { type Estimates, generalTests, noiseOf, simpleTests } from "./estimates.js";
import type { Scores } from "./scores.js";

/** A value for each feature, and NaN where it cannot be tested. */
export interface FeatureTests {
  readonly pValue: Float64Array;
  /** By Benjamini and Hochberg, over the features of this table. */
  readonly qValue: Float64Array;
  /** How many features have a p-value, and how many a q-value up to 0.05. */
  readonly tested: number;
  readonly significant: number;
  /** λ: the median χ² over what chance would give. NaN without any test. */
  readonly inflation: number;
}

export interface ContrastTests extends FeatureTests, Estimates {
  readonly name: string;
  readonly meaning: string;
}

export interface Statistics {
  /** One for a number or two groups. */
  readonly contrasts: readonly ContrastTests[];
  /** For three groups or more: whether any differ. */
  readonly overall?: FeatureTests & { readonly f: Float64Array };
  /** The samples that each feature has, and the degrees of freedom of its moderated variance. */
  readonly n: Float64Array;
  readonly freedom: Float64Array;
}

export interface Evidence {
  /** One for each stratum. */
  readonly scores: readonly Scores[];
  readonly contrasts: readonly Contrast[];
  readonly n: Float64Array;
  /** The features' means, if their variances follow those. */
  readonly levels?: Float64Array;
  readonly isOnBetaScale: boolean;
}

export async function statisticsOf(evidence: Evidence, run: Run): Promise<Statistics> {
  const { scores, contrasts, n, levels, isOnBetaScale } = evidence;
  const noise = await run.quiet().mapSerial(scores, (own, quiet) => noiseOf(own, levels, quiet));
  const isSimple = scores.length === 1 && scores[0].information.rows === 1;
  const { tables, overall, freedom } = await (isSimple
    ? simpleTests(scores[0], noise[0], contrasts, run)
    : generalTests(scores, noise, contrasts, run));
  return {
    contrasts: await run.quiet().mapSerial(tables, async (table, quiet, c) => ({
      name: contrasts[c].name,
      meaning: contrasts[c].meaning,
      ...(isOnBetaScale && { betaDifference: table.effect }),
      ...table,
      ...(await featureTests(table.pValue, quiet)),
    })),
    ...(overall && { overall: { f: overall.f, ...(await featureTests(overall.pValue, run)) } }),
    n,
    freedom,
  };
}

/** The table that stands for a tested column. */
export function mainOf({ overall, contrasts }: Statistics): FeatureTests {
  return overall ?? contrasts[0];
}

export async function featureTests(pValue: Float64Array, run: Run): Promise<FeatureTests> {
  await run.checkpoint();
  const { qValues, sorted } = rankedTests(pValue);
  const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  let significant = 0;
  for (let i = 0; i < qValues.length; i++) if (qValues[i] <= SIGNIFICANT) significant++;
  return {
    pValue,
    qValue: qValues,
    tested: sorted.length,
    significant,
    inflation: (erfcinv(median) / erfcinv(0.5)) ** 2,
  };
}

/** The rows of the smallest p-values, the smallest first. */
export function strongest({ pValue, tested }: FeatureTests, count: number): number[] {
  for (let cut = (4 * count) / tested; ; cut *= 8) {
    const rows = indicesWhere(pValue.length, (i) => pValue[i] <= cut);
    if (rows.length >= Math.min(count, tested))
      return Array.from(increasingOrder(gather(pValue, rows)).subarray(0, count), (at) => rows[at]);
  }
}
