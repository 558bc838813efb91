/* X ≈ J + A for each block X, on cores of unit norm (Lock et al. 2013). */

import type { Run } from "../../core/run.js";
import { mean, squaredDistance, sum } from "../../core/vector.js";
import { type Convergence, StepCounter, type StoppingRule } from "../../linalg/iteration.js";
import { Matrix } from "../../linalg/matrix.js";
import { multiply } from "../../linalg/multiply.js";
import { SubspaceTracker } from "../../linalg/subspace-tracker.js";
import { scoreSpace } from "./angles.js";
import { MomentumSchedule } from "./momentum-schedule.js";

export interface Ranks {
  readonly joint: number;
  /** For each block. */
  readonly individual: readonly number[];
}

export interface Alternation extends StoppingRule {
  readonly orthogonal: boolean;
  readonly accelerate: boolean;
  readonly start: "shared" | "zero";
}

/** A block's joint or individual structure. */
interface Structure {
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
  { orthogonal, accelerate, start, tolerance, maxIterations }: Alternation,
  run: Run,
): Promise<Split & Convergence> {
  const quiet = run.quiet();
  const newTrackers = (): SubspaceTracker[] =>
    [ranks.joint, ...ranks.individual].map((rank) => new SubspaceTracker(rank));
  const trackers = newTrackers();
  const schedule = accelerate ? new MomentumSchedule(orthogonal, cores.length) : undefined;
  const steps = new StepCounter({ tolerance, maxIterations }, run);

  let state: State = {
    parts:
      start === "shared"
        ? await besideShared(cores, ranks, quiet)
        : cores.map(({ rows, columns }) => new Matrix(rows, columns)),
  };
  do {
    let { jointBasis, individual } = await round(cores, state, trackers, quiet);
    if (orthogonal && !state.projectors) individual = await separated(individual, quiet);
    const moved = sum(
      individual.map(({ part }, t) => squaredDistance(part.data, state.parts[t].data)),
    );
    const change = Math.sqrt(moved / cores.length);
    await steps.step(change);

    const later = orthogonal ? individual.slice(1) : [];
    const projectors = later.map(({ basis }) => basis.timesTransposed(basis));
    const latest = [...individual.map(({ part }) => part), ...projectors];
    const residual = (): number =>
      mean(
        cores.map((core, t) => core.minus(individual[t].part).without(jointBasis).sumOfSquares()),
      );
    await quiet.checkpoint();
    const next = schedule?.ahead(latest, change, residual) ?? latest;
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

/**
 * From A = 0 the joint structure takes the strongest directions, shared or not, and may keep them.
 * These A leave it the directions in which the blocks' score spaces come closest.
 */
async function besideShared(cores: readonly Matrix[], ranks: Ranks, run: Run): Promise<Matrix[]> {
  const spaces = cores.map((core, t) => scoreSpace(core, ranks.joint + ranks.individual[t]));
  const shared = await new SubspaceTracker(ranks.joint).basisOf(spaces, run);
  return run.map(cores, async (core, _, t) => {
    const own = core.without(shared);
    return within(await new SubspaceTracker(ranks.individual[t]).basisOf([own], run), own).part;
  });
}

/** J is the leading part of X − A, and each A the leading part of what J's space leaves of X. */
async function round(
  cores: readonly Matrix[],
  { parts, projectors }: State,
  [ofJoint, ...ofBlocks]: readonly SubspaceTracker[],
  run: Run,
): Promise<{ jointBasis: Matrix; individual: Structure[] }> {
  const lessIndividual = cores.map((core, t) => core.minus(parts[t]));
  const jointBasis = await ofJoint.basisOf(lessIndividual, run);
  const individual: Structure[] = [];
  for (const [t, core] of cores.entries()) {
    await run.checkpoint();
    let own = core.without(jointBasis);
    if (projectors) {
      for (const { basis } of individual) own = own.without(basis);
      for (const later of projectors.slice(t)) own = own.minus(await multiply(own, later, run));
    }
    individual.push(within(await ofBlocks[t].basisOf([own], run), own));
  }
  return { jointBasis, individual };
}

/** After the first round, takes from each individual structure what it shares with the others. */
function separated(individual: readonly Structure[], run: Run): Promise<Structure[]> {
  return run.map(individual, async ({ basis, part }, _, t) => {
    const own = individual.reduce(
      (rest, other, u) => (u === t ? rest : rest.without(other.basis)),
      part,
    );
    return { part: own, basis: await new SubspaceTracker(basis.columns).basisOf([own], run) };
  });
}

function within(basis: Matrix, matrix: Matrix): Structure {
  return { basis, part: matrix.times(basis).timesTransposed(basis) };
}
