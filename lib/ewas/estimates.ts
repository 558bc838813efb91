/* From the scores to each feature's effect, moderated t or F, and p-value. */

import type { Run } from "../core/run.js";
import { range } from "../core/vector.js";
import { FTails } from "../stats/f-tails.js";
import { type Moderated, moderated } from "../stats/moderation.js";
import { NormalEquations } from "../stats/normal-equations.js";
import type { Contrast } from "./contrasts.js";
import type { Scores } from "./scores.js";

export interface Estimates {
  readonly effect: Float64Array;
  readonly standardError: Float64Array;
  readonly t: Float64Array;
  readonly pValue: Float64Array;
  /** The effect on beta values, where the block has or had those. */
  readonly betaDifference?: Float64Array;
}

interface Tables {
  readonly tables: readonly Estimates[];
  readonly overall?: { readonly f: Float64Array; readonly pValue: Float64Array };
  readonly freedom: Float64Array;
}

function blank({ fit }: Scores): Float64Array {
  return new Float64Array(fit.squares.length).fill(Number.NaN);
}

function blankEstimates(scores: Scores): Estimates {
  const [effect, standardError, t, pValue] = range(4).map(() => blank(scores));
  return {
    effect,
    standardError,
    t,
    pValue,
    ...(scores.betas && { betaDifference: blank(scores) }),
  };
}

/** One coefficient in one stratum, as most tests have: β = Rᵀy / RᵀR. */
export async function simpleTests(
  scores: Scores,
  { variances, freedom }: Moderated,
  contrasts: readonly Contrast[],
  run: Run,
): Promise<Tables> {
  const tails = new FTails();
  const tables = await run.quiet().mapSerial(contrasts, async ({ weights: [weight] }, quiet) => {
    const table = blankEstimates(scores);
    const { effect, standardError, t, pValue, betaDifference } = table;
    await quiet.inPieces(effect.length, 50, (first, end) => {
      for (let i = first; i < end; i++) {
        const information = scores.informationOf(i);
        if (!(variances[i] * information > 0)) continue;
        effect[i] = (weight * scores.scoreOf(i)) / information;
        standardError[i] = Math.abs(weight) * Math.sqrt(variances[i] / information);
        t[i] = effect[i] / standardError[i];
        pValue[i] = tails.upper(t[i] * t[i], 1, freedom[i]);
        if (betaDifference)
          betaDifference[i] = (weight * scores.scoreOf(i, scores.betas)) / information;
      }
    });
    return table;
  });
  return { tables, freedom };
}

/** The strata's normal equations are added, each over its variance. */
export async function generalTests(
  scores: readonly Scores[],
  noise: readonly Moderated[],
  contrasts: readonly Contrast[],
  run: Run,
): Promise<Tables> {
  const [own] = scores;
  const size = own.information.rows;
  const [equations, tails] = [new NormalEquations(size), new FTails()];
  const hasBetas = own.betas !== undefined;
  const tables = contrasts.map(() => blankEstimates(own));
  const overall = size > 1 ? { f: blank(own), pValue: blank(own) } : undefined;
  const freedom = scores.length > 1 ? blank(own) : noise[0].freedom;

  const solve = (i: number, isOfBetas: boolean): number => {
    equations.clear();
    for (let s = 0; s < scores.length; s++) {
      const variance = noise[s].variances[i];
      if (variance > 0)
        scores[s].addTo(equations, i, 1 / variance, isOfBetas ? scores[s].betas : undefined);
    }
    return equations.solve();
  };
  await run.inPieces(freedom.length, 100 * contrasts.length + size ** 3, (first, end) => {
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
  return { tables, overall, freedom };
}

/** A feature that the covariates wholly explain, as they do a constant, has no variance and no test. */
export async function noiseOf(
  scores: Scores,
  levels: Float64Array | undefined,
  run: Run,
): Promise<Moderated> {
  const { squares } = scores.fit;
  const equations = new NormalEquations(scores.information.rows);
  const [variances, freedom] = range(2).map(() => new Float64Array(squares.length));
  await run.inPieces(squares.length, 20 + scores.information.rows ** 3, (first, end) => {
    for (let i = first; i < end; i++) {
      let rank: number;
      let explained: number;
      if (scores.information.rows === 1) {
        rank = +(scores.informationOf(i) > 0);
        explained = scores.scoreOf(i) ** 2 / scores.informationOf(i) || 0;
      } else {
        equations.clear();
        scores.addTo(equations, i, 1);
        rank = equations.solve();
        explained = equations.explained;
      }
      freedom[i] = Math.max(0, scores.fit.freedom[i] - rank);
      const left = Math.max(0, squares[i] - explained);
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
