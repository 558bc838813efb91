/* The best model of a rank, and the choice of the rank. */

import type { Run } from "../../core/run.js";
import { decreasingOrder, inverseOrder, range, sum } from "../../core/vector.js";
import { type Convergence, StepCounter } from "../../linalg/iteration.js";
import { Matrix, unitColumns } from "../../linalg/matrix.js";
import { idOrder, seededRandom } from "../../stats/random.js";
import { withSigns } from "../decomposition.js";
import type { PreparedBlocks } from "../method.js";
import { largestDimension, type RankEvidence } from "../rank/spectrum.js";
import type { Filling, Gaps } from "./gaps.js";
import type { ParafacSettings } from "./options.js";
import { degenerateOnes, descend, descendByFit, type Model, modelOf } from "./sweeps.js";
import type { Unfolded } from "./unfolded.js";

/** By here the starts' fits have the order that they will end in, or differ too little to matter. */
const SCREENING = { tolerance: 1e-4, maxIterations: 300 };

/** Filling the gaps takes a pass, so `maxIterations` allows one for so many sweeps. */
const SWEEPS_PER_FILLING = 50;

export interface Problem {
  readonly prepared: PreparedBlocks;
  /** With each missing value at its feature's mean. */
  readonly g: Unfolded;
  readonly gaps?: Gaps;
  readonly settings: ParafacSettings;
}

export interface RankFit extends Convergence {
  readonly model: Model;
  /** That of the data as the model has filled it. */
  readonly g: Unfolded;
  readonly filling?: Filling;
  /** What each start explained, when the best was chosen. */
  readonly starts: readonly number[];
}

/** The paper's Σ dI − dJ. Blocks that share little can bring that to 0; the largest dimension then stands in. */
export function papersRank(evidence: RankEvidence): number {
  const ofBlocks = sum(Object.values(evidence.rmt).map(({ dimension }) => dimension));
  const rank = ofBlocks - (evidence.jointRmt?.dimension ?? 0);
  return rank > 0 ? rank : largestDimension(evidence);
}

/** A sound fit whose next rank has none, or that of rank `most`. Fits cost too much to try every rank, so it bisects. */
export async function largestSound(problem: Problem, most: number, run: Run): Promise<RankFit> {
  let best: RankFit | undefined;
  for (let [sound, unsound, rank] = [0, most + 1, most]; ; rank = (sound + unsound) >> 1) {
    if (best && rank === sound) return best;
    const solution = await solve(problem, rank, run, `rank ${rank}: `);
    if (rank === 1 || isSound(solution)) [best, sound] = [solution, rank];
    else unsound = rank;
  }
}

export async function solve(
  problem: Problem,
  rank: number,
  run: Run,
  label = "",
): Promise<RankFit> {
  const { prepared, g, gaps, settings } = problem;
  const started = await fromRandomStarts(g, prepared, rank, settings, run.stage(`${label}starts`));
  const winner = started.reduce((best, other) => (other.explained > best.explained ? other : best));
  const rest = { ...settings, maxIterations: settings.maxIterations - winner.iterations };
  const { converged, iterations, ...found } =
    settings.minGain === undefined
      ? await descend(g, winner, rest, run.stage(`${label}sweeps`))
      : {
          ...(await modelOf(g, winner.a, winner.b, run.quiet())),
          converged: winner.converged,
          iterations: 0,
        };
  const solution = {
    model: await inStandardForm(g, found, run.quiet()),
    g,
    starts: started.map(({ explained }) => explained),
    converged,
    iterations: winner.iterations + iterations,
  };
  return gaps
    ? onObserved(solution, gaps, settings, run.stage(`${label}missing values`))
    : solution;
}

function isSound({ converged, model }: RankFit): boolean {
  return converged && degenerateOnes(model).length === 0;
}

/** Fills the gaps from the model and fits it again, in turn. At rest, they add nothing to the residual. */
async function onObserved(
  first: RankFit,
  gaps: Gaps,
  settings: ParafacSettings,
  run: Run,
): Promise<RankFit> {
  const { minGain, tolerance, maxIterations } = settings;
  const quiet = run.quiet();
  const rule = {
    tolerance: minGain ?? tolerance,
    maxIterations: maxIterations / SWEEPS_PER_FILLING,
  };
  const fillings = new StepCounter(rule, run);
  for (let solution = first, values = gaps.means; ; ) {
    const filling = await gaps.fill(values, solution.model, quiet);
    await fillings.step(filling.misfit / gaps.observedSquares);
    if (!fillings.goesOn || !isSound(solution))
      return {
        ...solution,
        filling,
        converged: solution.converged && fillings.convergence.converged,
      };

    const { g } = filling;
    const start = {
      a: unitColumns(solution.model.a.copy()),
      b: unitColumns(solution.model.b.copy()),
    };
    const { converged, iterations, ...found } = await (minGain === undefined
      ? descend(g, start, settings, quiet)
      : descendByFit(g, start, { tolerance: minGain, maxIterations }, quiet));
    const model = await inStandardForm(g, found, quiet);
    solution = { ...first, model, g, converged, iterations: solution.iterations + iterations };
    values = filling.values;
  }
}

function fromRandomStarts(
  g: Unfolded,
  { names, sampleIds }: PreparedBlocks,
  rank: number,
  settings: ParafacSettings,
  run: Run,
): Promise<(Pick<Model, "a" | "b" | "explained"> & Convergence)[]> {
  const { minGain, maxIterations } = settings;
  const { normal } = seededRandom(settings.seed);
  const [blockPlaces, samplePlaces] = [names, sampleIds].map((ids) => inverseOrder(idOrder(ids)));
  const draw = (places: Int32Array): Matrix =>
    unitColumns(Matrix.build(places.length, rank, normal).pickRows(places));
  const rule = {
    tolerance: Math.max(SCREENING.tolerance, settings.tolerance),
    maxIterations: Math.min(SCREENING.maxIterations, settings.maxIterations),
  };
  return run.mapSerial(range(settings.starts), async (_, part) => {
    const start = { a: draw(blockPlaces), b: draw(samplePlaces) };
    const { a, b, explained, converged, iterations } = await (minGain === undefined
      ? descend(g, start, rule, part)
      : descendByFit(g, start, { tolerance: minGain, maxIterations }, part));
    return { a, b, explained, converged, iterations };
  });
}

/** A and B with mean square 1 and our signs, so that C carries the scale. Largest first. */
function inStandardForm(g: Unfolded, { a, b, s }: Model, run: Run): Promise<Model> {
  const [ofBlocks, ofSamples] = [a.columnSquares(), b.columnSquares()];
  const order = decreasingOrder(s.diagonal().map((own, r) => own * ofBlocks[r] * ofSamples[r]));
  const standard = (factor: Matrix): Matrix =>
    withSigns(unitColumns(factor.pickColumns(order))).scaled(Math.sqrt(factor.rows));
  return modelOf(g, standard(a), standard(b), run);
}
