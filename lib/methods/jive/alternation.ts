/* X ≈ J + A for each block X, on cores of unit norm (Lock et al. 2013). */

import type { Run } from "../../core/run.js";
import { type Convergence, StepCounter, type StoppingRule } from "../../linalg/iteration.js";
import { Matrix } from "../../linalg/matrix.js";
import { multiply } from "../../linalg/multiply.js";
import { SubspaceTracker } from "../../linalg/subspace-tracker.js";
import { dot, mean, squaredDistance, sum } from "../../linalg/vector.js";
import { Pace } from "./pace.js";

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

/** Where a round starts from. */
interface State {
  /** For each block, A. */
  readonly parts: readonly Matrix[];
  /** On the individual spaces of all blocks but the first. Given these, each new space avoids the others. */
  readonly projectors?: readonly Matrix[];
}

export async function alternate(
  cores: readonly Matrix[],
  ranks: Ranks,
  { orthogonal, accelerate, tolerance, maxIterations }: Alternation,
  run: Run,
): Promise<Split & Convergence> {
  const quiet = run.quiet();
  const newTrackers = (): SubspaceTracker[] =>
    [ranks.joint, ...ranks.individual].map((rank) => new SubspaceTracker(rank));
  const trackers = newTrackers();
  const pace = accelerate ? new Pace(orthogonal, cores.length) : undefined;
  const steps = new StepCounter({ tolerance, maxIterations }, run);

  let state: State = { parts: cores.map(({ rows, columns }) => new Matrix(rows, columns)) };
  do {
    let { jointBasis, individual } = await round(cores, state, trackers, quiet);
    if (orthogonal && !state.projectors) individual = await separated(individual, quiet);
    const moved = sum(
      individual.map(({ part }, t) => squaredDistance(part.data, state.parts[t].data)),
    );
    const change = Math.sqrt(moved / cores.length);
    await steps.step(change);

    const projectors = orthogonal
      ? individual.slice(1).map(({ basis }) => basis.timesTransposed(basis))
      : [];
    const latest = [...individual.map(({ part }) => part), ...projectors];
    const residual = (): number =>
      mean(
        cores
          .map((core, t) => without(jointBasis, core.minus(individual[t].part)))
          .map(({ data }) => dot(data, data)),
      );
    const next = pace?.ahead(latest, change, residual) ?? latest;
    state = {
      parts: next.slice(0, cores.length),
      ...(orthogonal && { projectors: next.slice(cores.length) }),
    };
  } while (steps.goesOn);

  // New trackers, so that the bases come out as singular vectors.
  const { jointBasis, individual } = await round(cores, state, newTrackers(), quiet);
  const joint = cores.map((core, t) => within(jointBasis, core.minus(state.parts[t])));
  return { joint, individual, ...steps.convergence };
}

async function round(
  cores: readonly Matrix[],
  { parts, projectors }: State,
  [ofJoint, ...ofBlocks]: readonly SubspaceTracker[],
  run: Run,
): Promise<{ jointBasis: Matrix; individual: Structure[] }> {
  const jointBasis = await ofJoint.basisOf(
    cores.map((core, t) => core.minus(parts[t])),
    run,
  );
  const individual: Structure[] = [];
  for (const [t, core] of cores.entries()) {
    let own = without(jointBasis, core);
    if (projectors) {
      for (const { basis } of individual) own = without(basis, own);
      for (const later of projectors.slice(t)) own = own.minus(await multiply(own, later, run));
    }
    individual.push(within(await ofBlocks[t].basisOf([own], run), own));
  }
  return { jointBasis, individual };
}

/** After the first round, takes from each individual structure what it shares with the others. */
function separated(individual: readonly Structure[], run: Run): Promise<Structure[]> {
  return run.map(individual, async ({ basis, part }, _, t) => {
    const others = individual.filter((_, u) => u !== t);
    const own = others.reduce((rest, other) => without(other.basis, rest), part);
    return { part: own, basis: await new SubspaceTracker(basis.columns).basisOf([own], run) };
  });
}

function within(basis: Matrix, matrix: Matrix): Structure {
  return { basis, part: matrix.times(basis).timesTransposed(basis) };
}

/** The matrix's rows, less their share in the basis's span. */
export function without(basis: Matrix, matrix: Matrix): Matrix {
  return matrix.copy().addProduct(matrix.times(basis), basis.transposed(), -1);
}
