/* X ≈ J + A for each block X, on cores of unit norm (Lock et al. 2013). */

import type { Run } from "../../core/run.js";
import { mean, squaredDistance, sum } from "../../core/vector.js";
import { type Convergence, StepCounter, type StoppingRule } from "../../linalg/iteration.js";
import { byBands, difference, squaredNorm } from "../../linalg/large.js";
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

    const projectors = orthogonal
      ? await quiet.mapSerial(individual.slice(1), ({ basis }) =>
          multiply(basis, basis, quiet, { transposeB: true }),
        )
      : [];
    const latest = [...individual.map(({ part }) => part), ...projectors];
    const residual = async (): Promise<number> =>
      mean(
        await quiet.mapSerial(cores, (core, _, t) =>
          squaredNorm(core, quiet, (rowsOf) =>
            outside(jointBasis, rowsOf(core).minus(rowsOf(individual[t].part))),
          ),
        ),
      );
    await quiet.checkpoint();
    const next = (await schedule?.ahead(latest, change, residual)) ?? latest;
    state = {
      parts: next.slice(0, cores.length),
      ...(orthogonal && { projectors: next.slice(cores.length) }),
    };
  } while (steps.goesOn);

  // New trackers, so that the bases come out as singular vectors.
  const { jointBasis, individual } = await round(cores, state, newTrackers(), quiet);
  const joint = await quiet.mapSerial(cores, async (core, _, t) =>
    within(jointBasis, await difference(core, state.parts[t], quiet), quiet),
  );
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
    const own = await without(shared, core, run);
    const basis = await new SubspaceTracker(ranks.individual[t]).basisOf([own], run);
    return (await within(basis, own, run)).part;
  });
}

async function round(
  cores: readonly Matrix[],
  { parts, projectors }: State,
  [ofJoint, ...ofBlocks]: readonly SubspaceTracker[],
  run: Run,
): Promise<{ jointBasis: Matrix; individual: Structure[] }> {
  const jointBasis = await ofJoint.basisOf(
    await run.mapSerial(cores, (core, _, t) => difference(core, parts[t], run)),
    run,
  );
  const individual: Structure[] = [];
  for (const [t, core] of cores.entries()) {
    let own = await without(jointBasis, core, run);
    if (projectors) {
      for (const { basis } of individual) own = await without(basis, own, run);
      for (const later of projectors.slice(t))
        own = await difference(own, await multiply(own, later, run), run);
    }
    individual.push(await within(await ofBlocks[t].basisOf([own], run), own, run));
  }
  return { jointBasis, individual };
}

/** After the first round, takes from each individual structure what it shares with the others. */
function separated(individual: readonly Structure[], run: Run): Promise<Structure[]> {
  return run.map(individual, async ({ basis, part }, _, t) => {
    const others = individual.filter((_, u) => u !== t);
    const own = await byBands(part, run, (rowsOf) =>
      others.reduce((rest, other) => outside(other.basis, rest), rowsOf(part)),
    );
    return { part: own, basis: await new SubspaceTracker(basis.columns).basisOf([own], run) };
  });
}

async function within(basis: Matrix, matrix: Matrix, run: Run): Promise<Structure> {
  return {
    basis,
    part: await byBands(matrix, run, (rowsOf) =>
      rowsOf(matrix).times(basis).timesTransposed(basis),
    ),
  };
}

/** The matrix's rows, less their share in the basis's span. */
export function without(basis: Matrix, matrix: Matrix, run: Run): Promise<Matrix> {
  return byBands(matrix, run, (rowsOf) => outside(basis, rowsOf(matrix)));
}

function outside(basis: Matrix, rows: Matrix): Matrix {
  return rows.copy().addProduct(rows.times(basis), basis.transposed(), -1);
}
