/* Which components covary more than mismatched blocks would. */

import type { Warning } from "../../core/errors.js";
import { warningOf } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { inverseRoot, sum } from "../../core/vector.js";
import { counted, optionName } from "../../core/words.js";
import type { Matrix } from "../../linalg/matrix.js";
import { multiply } from "../../linalg/multiply.js";
import { sharingPasses, type Task } from "../../prepare/shared-passes.js";
import type { CrossProducts } from "./matching.js";
import type { CcaOrientation } from "./orientations.js";
import { batchSize, type Draw, matchedFirst, pValueOf } from "./permutations.js";
import { canonicalVectors, type Search, singularValues, startsOf } from "./vectors.js";

export const LEVEL = 0.05;
/** The observed and the permuted fits of a test stop alike, so the test holds without convergence. */
const TEST_STEPS = 15;

export interface Significance {
  /** For each component: (1 + the permutations that reach its d) / (1 + permutations). */
  readonly pValues: readonly number[];
  readonly significant: readonly boolean[];
  /** Permutations × components. */
  readonly permutedCovariances: readonly (readonly number[])[];
}

export interface Test {
  readonly orientation: CcaOrientation;
  /** Of the blocks as they are matched. */
  readonly cross: CrossProducts;
  /** For each block, components × its variables. */
  readonly starts: readonly Matrix[];
  readonly search: Search;
  readonly draws: readonly Draw[];
  /** Whether each place keeps its noise. If not, a sample that is noisy in every block would pass for something shared. */
  readonly keepsNoise: boolean;
}

/**
 * The paper sets each component against the permutations' component of the same number, which gives
 * each a chance of its own to pass. Against their largest, all together have one.
 */
export async function testSignificance(
  test: Test,
  rule: "largest" | "paper",
  run: Run,
): Promise<Significance> {
  const { bounds } = test.search;
  const isPlainPair = bounds.length === 2 && bounds.every((bound) => bound === Infinity);
  const [observed, ...permutedCovariances] = await (isPlainPair ? closedForm : iterated)(test, run);
  if (rule === "paper") {
    const pValues = observed.map((d, k) =>
      pValueOf(
        d,
        permutedCovariances.map((own) => own[k]),
      ),
    );
    const significant = pValues.map((p) => p === 1 / (1 + test.draws.length));
    return { pValues, significant, permutedCovariances };
  }
  const largest = permutedCovariances.map((own) => Math.max(...own));
  const first = observed.map((d) => pValueOf(d, largest));
  const pValues = isPlainPair ? await steppedDown(test, observed, first, run.quiet()) : first;
  return { pValues, significant: pValues.map((p) => p <= LEVEL), permutedCovariances };
}

export function significanceWarnings(permutations: number, rule: "largest" | "paper"): Warning[] {
  const least = Math.ceil(1 / LEVEL) - 1;
  if (rule === "paper" || permutations === 0 || permutations >= least) return [];
  const problem = `No component can be significant by ${counted(permutations, "permutation")}.`;
  const remedy = `Set ${optionName("permutations")} to ${least} or more.`;
  return [warningOf("FEW_PERMUTATIONS", problem, remedy)];
}

function closedForm(test: Test, run: Run): Promise<number[][]> {
  return run.map(matchedFirst(test.draws), async (draw, part) => {
    const [[, c]] = await (
      await test.orientation.arrange(draw(), part, test.keepsNoise)
    ).crossProducts();
    return singularValues(c, test.starts[0].rows, part.quiet());
  });
}

/** Each permutation begins from a start of its own. */
function iterated(test: Test, run: Run): Promise<number[][]> {
  const { orientation, search } = test;
  const [all, components] = [matchedFirst(test.draws), test.starts[0].rows];
  const brief = { ...search, maxIterations: Math.min(search.maxIterations, TEST_STEPS) };
  const tasks = run.sideBySide(all.length).map(async function* (part, a): Task<number[]> {
    const { matching, crossProducts } = await orientation.arrange(
      all[a](),
      part.quiet(),
      test.keepsNoise,
    );
    const starts = await startsOf(await crossProducts(), components, part.quiet());
    const found = yield* canonicalVectors(matching, starts, brief, part);
    return found.map(({ covariance }) => covariance);
  });
  return sharingPasses(tasks, batchSize(orientation, search, components), run);
}

/** A strong source covaries much by chance, and would hide a weak one. So those that pass are damped, and the rest tested again. */
async function steppedDown(
  { orientation, cross, starts, draws, keepsNoise }: Test,
  observed: readonly number[],
  first: readonly number[],
  run: Run,
): Promise<readonly number[]> {
  for (let pValues = first, damped = 0; ; ) {
    const passed = pValues.filter((p) => p <= LEVEL).length;
    if (passed === damped || passed === observed.length) return pValues;
    damped = passed;
    const [left, right] = await run.mapSerial(starts, (own, _, t) =>
      dampingOf(own.rowRange(0, passed), cross[t][t], run),
    );
    const largest = await run.map(draws, async (draw) => {
      const [[, c]] = await (await orientation.arrange(draw(), run, keepsNoise)).crossProducts();
      const rest = c.without(left).transposed().without(right).transposed();
      // The matched blocks have that many fewer dimensions left to covary in.
      return (
        ((await singularValues(rest, 1, run))[0] * orientation.observations) /
        (orientation.observations - passed)
      );
    });
    const least = pValues[passed - 1];
    pValues = pValues.map((p, k) =>
      k < passed ? p : Math.max(least, pValueOf(observed[k], largest)),
    );
  }
}

/**
 * D such that I − DDᵀ brings the variance along these orthogonal weights down to the mean of the rest.
 * Down to 0, shuffled blocks would have fewer dimensions in common than matched ones.
 */
async function dampingOf(weights: Matrix, within: Matrix, run: Run): Promise<Matrix> {
  const unit = weights.copy().scaleRows(weights.rowProducts(weights).map(inverseRoot));
  const variances = (await multiply(unit, within, run)).rowProducts(unit);
  const rest = Math.max(0, within.trace() - sum(variances)) / (within.rows - unit.rows);
  const damping = variances.map((own) => Math.sqrt(1 - Math.sqrt(Math.min(1, rest / own))));
  return unit.scaleRows(damping).transposed();
}
