/* From the scores to each feature's effect, moderated t or F, and p-value. */

import type { Run } from "../core/run.js";
import { gather, indicesWhere, range } from "../core/vector.js";
import { SIGNIFICANT } from "../interpret/significance.js";
import { rankedTests } from "../stats/adjust.js";
import { FTails } from "../stats/f-tails.js";
import { type Moderated, moderated } from "../stats/moderation.js";
import { NormalEquations } from "../stats/normal-equations.js";
import { increasingOrder } from "../stats/ranks.js";
import { erfcinv } from "../stats/stdlib.js";
import type { Contrast } from "./contrasts.js";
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

export interface ContrastTests extends FeatureTests {
  readonly name: string;
  readonly meaning: string;
  readonly effect: Float64Array;
  readonly standardError: Float64Array;
  readonly t: Float64Array;
  /** The effect on beta values, where the block has or had those. */
  readonly betaDifference?: Float64Array;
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

/** The strata count by their precision. */
export async function statisticsOf(evidence: Evidence, run: Run): Promise<Statistics> {
  const { scores, contrasts, n, levels, isOnBetaScale } = evidence;
  const size = scores[0].information.rows;
  const noise = await run.quiet().mapSerial(scores, (own, quiet) => noiseOf(own, levels, quiet));
  const [equations, tails] = [new NormalEquations(size), new FTails()];
  const blank = (): Float64Array => new Float64Array(n.length).fill(Number.NaN);
  const hasBetas = scores[0].betas !== undefined;
  const tables = contrasts.map(() => ({
    effect: blank(),
    standardError: blank(),
    t: blank(),
    pValue: blank(),
    ...(hasBetas && { betaDifference: blank() }),
  }));
  const overall = size > 1 ? { f: blank(), pValue: blank() } : undefined;
  const freedom = scores.length > 1 ? blank() : noise[0].freedom;

  const solve = (i: number, isOfBetas: boolean): number => {
    equations.clear();
    for (let s = 0; s < scores.length; s++) {
      const variance = noise[s].variances[i];
      if (variance > 0)
        scores[s].addTo(equations, i, 1 / variance, isOfBetas ? scores[s].betas : undefined);
    }
    return equations.solve();
  };
  await run.inPieces(n.length, 100 * contrasts.length + size ** 3, (first, end) => {
    for (let i = first; i < end; i++) {
      const rank = solve(i, false);
      if (rank === 0) continue;
      const widening = scores.length > 1 ? pool(scores, noise, i, freedom) : 1;
      if (overall) {
        overall.f[i] = equations.explained / (rank * widening);
        overall.pValue[i] = tails.upper(overall.f[i], rank, freedom[i]);
      }
      for (let c = 0; c < tables.length; c++) {
        const { effect, standardError, t, pValue } = tables[c];
        effect[i] = equations.estimate(contrasts[c].weights);
        if (Number.isNaN(effect[i])) continue;
        standardError[i] = Math.sqrt(widening * equations.variance(contrasts[c].weights));
        t[i] = effect[i] / standardError[i];
        pValue[i] = tails.upper(t[i] * t[i], 1, freedom[i]);
      }
      if (hasBetas) solve(i, true);
      for (let c = 0; hasBetas && c < tables.length; c++)
        (tables[c].betaDifference as Float64Array)[i] = equations.estimate(contrasts[c].weights);
    }
  });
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

/** A feature that the covariates wholly explain, as they do a constant, has no variance and no test. */
async function noiseOf(
  scores: Scores,
  levels: Float64Array | undefined,
  run: Run,
): Promise<Moderated> {
  const { squares } = scores.fit;
  const equations = new NormalEquations(scores.information.rows);
  const [variances, freedom] = range(2).map(() => new Float64Array(squares.length));
  await run.inPieces(squares.length, 20 + scores.information.rows ** 3, (first, end) => {
    for (let i = first; i < end; i++) {
      equations.clear();
      scores.addTo(equations, i, 1);
      freedom[i] = Math.max(0, scores.fit.freedom[i] - equations.solve());
      const left = Math.max(0, squares[i] - equations.explained);
      variances[i] =
        squares[i] > 0 ? (freedom[i] > 0 ? (scores.widening * left) / freedom[i] : 0) : Number.NaN;
    }
  });
  return moderated(variances, freedom, levels, run);
}

/**
 * Sets Satterthwaite's degrees of freedom, to two digits, and gives Meier's (1953) factor on the
 * variance, which allows for the strata's weights being estimates.
 */
function pool(
  scores: readonly Scores[],
  noise: readonly Moderated[],
  i: number,
  freedom: Float64Array,
): number {
  const precisions = scores.map(
    ({ information }, s) => information.trace() / noise[s].variances[i] || 0,
  );
  const total = precisions[0] + precisions[1];
  let [inverse, widening] = [0, 1];
  for (const [s, precision] of precisions.entries()) {
    if (precision === 0) continue;
    const share = precision / total;
    inverse += share ** 2 / noise[s].freedom[i];
    widening += (4 * share * (1 - share)) / noise[s].freedom[i];
  }
  freedom[i] = Number((1 / inverse).toPrecision(2));
  return widening;
}
