/*
 * Differentially methylated regions, after dmrff (Suderman et al. 2018): runs of neighbours that point
 * the same way are cut down to their strongest stretches, whose tests allow for the features' correlation.
 */

import type { Run } from "../core/run.js";
import { mean, sum } from "../core/vector.js";
import type { Loci } from "../interpret/loci.js";
import type { Matrix } from "../linalg/matrix.js";
import { fUpperTail } from "../stats/distributions.js";
import { type Model, predictorsIn } from "./model.js";
import { BAND_VALUES, unitResiduals } from "./residuals.js";
import type { ContrastTests } from "./statistics.js";

/** In base pairs, between neighbours. */
const WIDEST_GAP = 500;
const MOST_FEATURES = 50;
const CANDIDATE_P = 0.05;
/** A stretch with less than this share of its best feature's t is that feature's finding alone. */
const LEAST_SHARE = 0.9;

export interface Region {
  readonly contrast: string;
  readonly chromosome: string;
  readonly start: number;
  readonly end: number;
  readonly size: number;
  /** The mean of its features'. */
  readonly effect: number;
  readonly betaDifference: number | null;
  readonly t: number;
  readonly pValue: number;
  /** By Bonferroni, over every stretch of neighbours that could have been a region. */
  readonly adjustedP: number;
  readonly genes: readonly string[];
  readonly features: readonly string[];
}

/** Those of two features or more whose adjusted p-value is under 1, the strongest first. */
export async function regionsOf(
  model: Model,
  tests: ContrastTests,
  freedom: Float64Array,
  loci: Loci,
  run: Run,
): Promise<Region[]> {
  const { candidates, stretches } = await candidatesOf(tests, loci, run);
  const batches: number[][][] = [[]];
  let held = 0;
  for (const rows of candidates) {
    held += rows.length * model.design.samples.length;
    if (held > BAND_VALUES * batches.length) batches.push([]);
    batches[batches.length - 1].push(rows);
  }
  const regions = await run.mapSerial(
    batches.filter(({ length }) => length > 0),
    async (batch, part) => {
      const correlations = await correlationsOf(model, batch, part.quiet());
      part.report(1);
      return batch.flatMap((rows, c) =>
        strongestStretches(
          rows.map((row) => tests.t[row]),
          correlations[c],
          0,
          rows.length,
        ).flatMap(({ first, end, t }): Region[] => {
          const own = rows.slice(first, end);
          const pValue = fUpperTail(t * t, 1, Math.min(...own.map((row) => freedom[row])));
          const best = Math.max(...own.map((row) => Math.abs(tests.t[row])));
          if (pValue * stretches >= 1 || Math.abs(t) < LEAST_SHARE * best) return [];
          const places = own.map((row) => loci.at(row));
          const meanOf = (values: Float64Array): number => mean(own.map((row) => values[row]));
          return [
            {
              contrast: tests.name,
              chromosome: places[0].chromosome as string,
              start: places[0].position as number,
              end: places[own.length - 1].position as number,
              size: own.length,
              effect: meanOf(tests.effect),
              betaDifference: tests.betaDifference ? meanOf(tests.betaDifference) : null,
              t,
              pValue,
              adjustedP: pValue * stretches,
              genes: [...new Set(places.flatMap(({ genes }) => genes))],
              features: own.map((row) => model.block.featureIds.at(row)),
            },
          ];
        }),
      );
    },
  );
  return regions.flat().sort((a, b) => a.pValue - b.pValue);
}

/** The runs of rows along the genome, and how many stretches of two neighbours or more there are at all. */
async function candidatesOf(
  { pValue, t }: ContrastTests,
  loci: Loci,
  run: Run,
): Promise<{ candidates: number[][]; stretches: number }> {
  const candidates: number[][] = [];
  let stretches = 0;
  for (const chromosome of loci.chromosomes()) {
    await run.checkpoint();
    const { rows, positions } = loci.along(chromosome);
    let [neighbours, before, current] = [0, -Infinity, [] as number[]];
    for (const [at, row] of rows.entries()) {
      if (Number.isNaN(pValue[row])) continue;
      neighbours = positions[at] - before <= WIDEST_GAP ? neighbours + 1 : 0;
      before = positions[at];
      stretches += Math.min(neighbours, MOST_FEATURES - 1);
      const goesOn = neighbours > 0 && t[row] * t[current[0]] > 0 && current.length < MOST_FEATURES;
      if (!goesOn || pValue[row] >= CANDIDATE_P) current = [];
      if (pValue[row] < CANDIDATE_P && current.push(row) === 2) candidates.push(current);
    }
  }
  return { candidates, stretches };
}

/** Of each run's residuals. With related samples, the larger of the two strata's. */
async function correlationsOf(
  model: Model,
  runs: readonly number[][],
  run: Run,
): Promise<Matrix[]> {
  const byStratum = await run.mapSerial(model.strata, async (stratum, part) => {
    const basis = stratum.basis.with(predictorsIn(stratum, model));
    const { x } = await unitResiduals(
      stratum.x.pickRows(Int32Array.from(runs.flat())),
      basis,
      part,
    );
    return (await x.read(part)).splitRows(runs.map(({ length }) => length));
  });
  return runs.map((_, c) => {
    const each = byStratum.map((parts) => parts[c].timesTransposed(parts[c]));
    // A few samples can make neighbours look opposed, which would understate the variance of their sum.
    return each[0].map((_, a, b) =>
      a === b ? 1 : Math.max(0, ...each.map((own) => own.get(a, b))),
    );
  });
}

interface Stretch {
  readonly first: number;
  readonly end: number;
  readonly t: number;
}

/** The stretch with the largest Σt / √(ΣΣρ), and then the same on either side of it. */
function strongestStretches(
  t: readonly number[],
  correlations: Matrix,
  from: number,
  to: number,
): Stretch[] {
  if (to - from < 2) return [];
  let best = { first: from, end: to, t: 0 };
  for (let first = from; first < to; first++) {
    let [total, variance] = [0, 0];
    for (let last = first; last < to; last++) {
      total += t[last];
      variance += 1 + 2 * sum(correlations.row(last).subarray(first, last));
      const own = total / Math.sqrt(variance);
      if (last > first && Math.abs(own) > Math.abs(best.t)) best = { first, end: last + 1, t: own };
    }
  }
  return [
    best,
    ...strongestStretches(t, correlations, from, best.first),
    ...strongestStretches(t, correlations, best.end, to),
  ];
}
