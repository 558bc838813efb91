/* X ≈ J + A for each block X, on cores of unit norm (Lock et al. 2013). */

import type { Run } from "../../core/run.js";
import { eigen } from "../../linalg/eigen.js";
import { type Convergence, Countdown, type StoppingRule } from "../../linalg/iteration.js";
import { Matrix } from "../../linalg/matrix.js";
import { Momentum } from "../../linalg/momentum.js";
import { gram, multiply } from "../../linalg/multiply.js";
import { dot, sum } from "../../linalg/vector.js";

export interface Ranks {
  readonly joint: number;
  /** For each block. */
  readonly individual: readonly number[];
}

export interface Alternation extends StoppingRule {
  readonly orthogonal: boolean;
  readonly accelerate: boolean;
}

/** A block's joint or individual structure. */
export interface Structure {
  /** Samples × rank: orthonormal. */
  readonly basis: Matrix;
  /** Of the core's shape; its rows lie in the basis's span. */
  readonly part: Matrix;
}

/** For each block. */
export interface Split {
  readonly joint: readonly Structure[];
  readonly individual: readonly Structure[];
}

/**
 * With orthogonal individual spaces, the fixed points form a continuum, and the path decides which
 * is reached. So momentum waits until most fits have all but arrived.
 */
const PLAIN_ROUNDS = { orthogonal: 100, free: 5 };

export async function alternate(
  cores: readonly Matrix[],
  ranks: Ranks,
  { orthogonal, accelerate, tolerance, maxIterations }: Alternation,
  run: Run,
): Promise<Split & Convergence> {
  const quiet = run.quiet();
  const nothing = cores.map(({ rows, columns }) => new Matrix(rows, columns));
  let split = await round(cores, nothing, undefined, ranks, quiet);
  if (orthogonal) split = await separated(split, quiet);

  const stateOf = ({ individual }: Split): readonly Matrix[] => [
    ...individual.map(({ part }) => part),
    ...(orthogonal ? individual.map(({ basis }) => projectorOn(basis)) : []),
  ];
  const plainRounds = accelerate ? PLAIN_ROUNDS[orthogonal ? "orthogonal" : "free"] : Infinity;
  const momentum = new Momentum();
  const countdown = new Countdown({ tolerance, maxIterations }, run, 1);
  for (let state = stateOf(split); countdown.goesOn; ) {
    const projectors = orthogonal ? state.slice(cores.length) : undefined;
    split = await round(cores, state, projectors, ranks, quiet);
    const moves = split.individual.map(({ part }, t) => part.minus(state[t]).data);
    await countdown.step(Math.sqrt(sum(moves.map((move) => dot(move, move))) / cores.length));
    state = countdown.iterations < plainRounds ? stateOf(split) : momentum.ahead(stateOf(split));
  }
  return { ...split, ...countdown.convergence };
}

/** Given `projectors` on the individual spaces so far, each new one avoids the others. */
async function round(
  cores: readonly Matrix[],
  individualParts: readonly Matrix[],
  projectors: Matrix[] | undefined,
  ranks: Ranks,
  run: Run,
): Promise<Split> {
  const shared = cores.map((core, t) => core.minus(individualParts[t]));
  const jointBasis = await leadingBasis(shared, ranks.joint, run);
  const joint = shared.map((rest) => within(jointBasis, rest));

  const individual: Structure[] = [];
  for (const [t, core] of cores.entries()) {
    let own = without(jointBasis, core);
    for (const [u, projector] of projectors?.entries() ?? []) {
      if (u < t) own = without(individual[u].basis, own);
      if (u > t) own = own.minus(await multiply(own, projector, run));
    }
    individual.push(within(await leadingBasis([own], ranks.individual[t], run), own));
  }
  return { joint, individual };
}

/** After the first round, takes from each individual structure what it shares with the others. */
async function separated({ joint, individual }: Split, run: Run): Promise<Split> {
  const apart = await run.map(individual, async ({ basis, part }, _, t) => {
    const others = individual.filter((_, u) => u !== t);
    const own = others.reduce((rest, other) => without(other.basis, rest), part);
    return { part: own, basis: await leadingBasis([own], basis.columns, run) };
  });
  return { joint, individual: apart };
}

/** The leading right singular vectors of the matrices, stacked. */
async function leadingBasis(matrices: readonly Matrix[], rank: number, run: Run): Promise<Matrix> {
  if (rank === 0) return new Matrix(matrices[0].columns, 0);
  const grams = await run.inTurn(matrices, (matrix) => gram(matrix, run));
  return (await eigen(Matrix.sum(grams), run, rank)).vectors;
}

function within(basis: Matrix, matrix: Matrix): Structure {
  return { basis, part: matrix.times(basis).timesTransposed(basis) };
}

/** The matrix's rows, less their share in the basis's span. */
export function without(basis: Matrix, matrix: Matrix): Matrix {
  return matrix.copy().addProduct(matrix.times(basis), basis.transposed(), -1);
}

function projectorOn(basis: Matrix): Matrix {
  return basis.timesTransposed(basis);
}
