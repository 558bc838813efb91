/* The rotations that make a whitened tensor's entries independent. One for each mode, in columns. */

import { InputError } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { decreasingOrder, range } from "../../core/vector.js";
import { optionName } from "../../core/words.js";
import { eigen } from "../../linalg/eigen.js";
import type { Convergence, StoppingRule } from "../../linalg/iteration.js";
import { jointlyDiagonalize, upperEntries } from "../../linalg/joint-diagonalization.js";
import { Matrix } from "../../linalg/matrix.js";
import {
  modeFourthMoments,
  modeFourthPowers,
  modePairMoments,
  type PairMoments,
  type Tensor,
  unfoldedWidth,
} from "../../linalg/mode-moments.js";
import type { FitSize, Footprint } from "../../prepare/footprint.js";
import { tensorFootprint } from "./plan.js";

interface Rotations extends Convergence {
  readonly rotations: readonly Matrix[];
}

interface JadeSettings extends StoppingRule {
  readonly band?: number;
}

/** Full JADE's cumulants grow as the fourth power of a mode's rank. Here each copy takes 200 MB. */
const LARGEST_JADE_RANK = 100;
/** Beyond this, the full cumulants cost several times the rest of the fit. */
const LARGEST_FULL_RANK = 40;
/** Beyond this, even one diagonal's sweeps take minutes. */
export const LARGEST_DEFAULT_JADE_RANK = 200;

/** The eigenvectors of each mode's fourth moments, by decreasing eigenvalue. */
export async function fobi(whitened: Tensor, normed: boolean, run: Run): Promise<Rotations> {
  const moments = await modeFourthMoments(whitened, normed, run.stage("fourth moments"));
  const rotations = (await run.map(moments, (moment, quiet) => eigen(moment, quiet))).map(
    ({ vectors }) => vectors,
  );
  return { rotations, converged: true, iterations: 0 };
}

/** Diagonalises each mode's cumulant matrices; with a band, those near FOBI's diagonal. */
export async function jade(whitened: Tensor, settings: JadeSettings, run: Run): Promise<Rotations> {
  const { band } = settings;
  const starts = band === undefined ? undefined : (await fobi(whitened, false, run)).rotations;
  const tensor = starts ? rotated(whitened, starts) : whitened;

  const counts = tensor.factors.map(({ rows }) => pairCount(rows, band ?? rows));
  const moments = await modePairMoments(tensor, counts, run.stage("cumulants"));

  const sweeping = run.stage("joint diagonalisation");
  const fits = await sweeping.part(0, 2).map(moments, async (own, quiet, m) => {
    const stack = cumulants(own, unfoldedWidth(tensor, m), counts[m]);
    return jointlyDiagonalize(stack, own.covariance.rows, settings, quiet);
  });
  const covariances = moments.map(({ covariance }) => covariance);
  const turns = fits.map(({ rotation }) => rotation);
  const sorted = await byDecreasingKurtosis(tensor, turns, covariances, sweeping.part(1, 2));
  return {
    rotations: sorted.map((turn, m) => starts?.[m].times(turn) ?? turn),
    converged: fits.every(({ converged }) => converged),
    iterations: Math.max(...fits.map(({ iterations }) => iterations)),
  };
}

/** The band that was asked for, or else the widest that costs no more than the largest full form. Undefined is the full form. */
export function bandFor(rank: number, asked?: number | "full"): number | undefined {
  if (asked !== undefined) return asked === "full" ? undefined : asked;
  if (rank <= LARGEST_FULL_RANK) return undefined;
  const affordable = cumulantCount(LARGEST_FULL_RANK) / cumulantCount(rank, 1);
  return Math.max(1, Math.floor(affordable));
}

export function jadeFootprint(band?: number | "full"): Footprint {
  const cumulantsOf = ({ components: d }: FitSize): number =>
    Math.min(cumulantCount(d, bandFor(d, band)), cumulantCount(LARGEST_JADE_RANK));
  return {
    name: "JADE",
    values: (shape) => tensorFootprint.values(shape) + 4 * cumulantsOf(shape),
  };
}

export function assertJadeFits(rank: number, option: string, band = rank): void {
  const limit = cumulantCount(LARGEST_JADE_RANK);
  if (cumulantCount(rank, band) <= limit) return;
  const widest = range(rank).findLast((k) => cumulantCount(rank, k) <= limit);
  const narrow = widest ? `set ${optionName("band")} to ${widest} or less, ` : "";
  throw new InputError(
    "LIMIT_EXCEEDED",
    `JADE on a mode of ${rank} components needs more cumulants than its limit, those of ${LARGEST_JADE_RANK}.`,
    `Lower ${optionName(option)}, ${narrow}or use FOBI.`,
  );
}

function cumulantCount(rank: number, band = rank): number {
  return pairCount(rank, band) * pairCount(rank, rank);
}

/** How many pairs a ≤ b have b − a < band. */
function pairCount(size: number, band: number): number {
  const diagonals = Math.min(band, size);
  return diagonals * size - (diagonals * (diagonals - 1)) / 2;
}

function rotated({ blocks, factors }: Tensor, rotations: readonly Matrix[]): Tensor {
  return { blocks, factors: factors.map((factor, m) => rotations[m].transposed().times(factor)) };
}

/** C_ab = E[M_ab·M]/ρ − Σ(E_ab + E_ba + δ_ab·ρ·I)Σ, where a < b also stands for its mirror image. */
function cumulants(
  { covariance: sigma, product }: PairMoments,
  rho: number,
  count: number,
): Matrix {
  const sigmaSquared = sigma.times(sigma);
  const entries = upperEntries(sigma.rows);
  return Matrix.build(entries.length, count, (entry, matrix) => {
    const [i, j] = entries[entry];
    const [a, b] = entries[matrix];
    const gaussian = sigma.get(i, a) * sigma.get(b, j) + sigma.get(i, b) * sigma.get(a, j);
    const excess = product(matrix, entry) - gaussian;
    return a === b ? excess - rho * sigmaSquared.get(i, j) : excess * Math.SQRT2;
  });
}

/** Sorts each rotation's columns by the kurtosis of their sources, pooled over the other modes. */
async function byDecreasingKurtosis(
  tensor: Tensor,
  rotations: readonly Matrix[],
  covariances: readonly Matrix[],
  run: Run,
): Promise<Matrix[]> {
  const fourthPowers = await modeFourthPowers(rotated(tensor, rotations), run);
  return rotations.map((rotation, m) => {
    const variances = rotation.transposed().times(covariances[m]).times(rotation).diagonal();
    const kurtosis = variances.map((variance, k) => fourthPowers[m].get(0, k) / variance ** 2);
    return rotation.pickColumns(decreasingOrder(kurtosis));
  });
}
