/* Each feature in several tissues of the same people: Hotelling's test of all its effects, and of their differences. */

import type { Run } from "../core/run.js";
import { allIndices, dot, pairsOf, range, sum } from "../core/vector.js";
import { joinIfShared } from "../dataset/join.js";
import { IdList } from "../formats/id-list.js";
import type { Matrix } from "../linalg/matrix.js";
import { FTails } from "../stats/f-tails.js";
import { NormalEquations } from "../stats/normal-equations.js";
import { type Model, predictorsIn } from "./model.js";
import { BAND_VALUES, unitResiduals } from "./residuals.js";
import { type FeatureTests, featureTests, type Statistics } from "./statistics.js";

/** Copies of a block must not make the equations singular. */
const MOST_CORRELATION = 0.995;

export interface AcrossTests {
  readonly blocks: readonly string[];
  /** Those that all of the blocks have. */
  readonly featureIds: IdList;
  /** For each block, its effects in that order, and its rows that hold them. */
  readonly effects: readonly Float64Array[];
  readonly rows: readonly Int32Array[];
  /** Whether there is an effect in any tissue. */
  readonly joint: FeatureTests & { readonly f: Float64Array };
  /** Whether it differs between them. */
  readonly heterogeneity: FeatureTests & { readonly f: Float64Array };
}

/** The largest group of one column's models whose blocks share most features of the smaller, and some subjects. */
export async function tissuesAmong(models: readonly Model[], run: Run): Promise<Model[]> {
  let largest: Model[] = [];
  for (const [t, first] of models.entries()) {
    const group = [first];
    for (const other of models.slice(t + 1)) {
      const sides = [first, other].map(featuresOf);
      const fewest = Math.min(...sides.map(({ ids }) => ids.length));
      if (sides.some(({ ids }) => ids.isPositional)) continue;
      const shared = (await joinIfShared(sides, "feature", run))?.ids.length ?? 0;
      const isAlike = other.evidence.contrasts[0].name === first.evidence.contrasts[0].name;
      if (2 * shared >= fewest && isAlike && (await commonSamples(first, other, run))[0].length > 0)
        group.push(other);
    }
    if (group.length > largest.length) largest = group;
  }
  return largest.length > 1 ? largest : [];
}

/** Of models with independent samples and one coefficient. */
export async function acrossTests(
  models: readonly Model[],
  statistics: readonly Statistics[],
  run: Run,
): Promise<AcrossTests | undefined> {
  const join = await joinIfShared(models.map(featuresOf), "feature", run);
  if (!join) return undefined;
  const count = join.ids.length;
  const rows = join.indices.map((index) => index ?? allIndices(count));
  const correlations = await effectCorrelations(models, rows, run);
  const tests = statistics.map(({ contrasts }) => contrasts[0]);
  const pairs = pairsOf(models.length);
  const residualFreedom = models.map(({ evidence }) => evidence.scores[0].fit.freedom);

  const [equations, tails] = [new NormalEquations(models.length), new FTails()];
  const [f, pValue, differing, differingP] = range(4).map(() =>
    new Float64Array(count).fill(Number.NaN),
  );
  const [t, precisions] = range(2).map(() => new Float64Array(models.length));
  await run.inPieces(count, 150 * models.length, (first, end) => {
    for (let i = first; i < end; i++) {
      let df = Infinity;
      equations.clear();
      for (let a = 0; a < models.length; a++) {
        const isTested = tests[a].pValue[rows[a][i]] >= 0;
        t[a] = isTested ? tests[a].t[rows[a][i]] : 0;
        precisions[a] = isTested ? 1 / tests[a].standardError[rows[a][i]] : 0;
        equations.addScore(a, t[a], 1e-6);
        equations.addInformation(a, a, +isTested);
        if (isTested) df = Math.min(df, residualFreedom[a][rows[a][i]] - 1);
      }
      for (let k = 0; k < pairs.length; k++) {
        const [a, b] = pairs[k];
        if (precisions[a] * precisions[b] > 0) equations.addInformation(a, b, correlations[k][i]);
      }
      const rank = equations.solve();
      if (rank === 0 || df < rank) continue;
      f[i] = hotelling(equations.explained, rank, df);
      pValue[i] = tails.upper(f[i], rank, df - rank + 1);
      if (rank === 1) continue;
      // What one effect for all tissues leaves of T².
      const common = equations.estimate(precisions) ** 2 / equations.variance(precisions);
      differing[i] = hotelling(Math.max(0, equations.explained - common), rank - 1, df);
      if (differing[i] >= 0) differingP[i] = tails.upper(differing[i], rank - 1, df - rank + 2);
    }
  });
  return {
    blocks: models.map(({ block }) => block.source.name),
    featureIds: join.ids,
    effects: tests.map(({ effect }, a) => Float64Array.from(rows[a], (row) => effect[row])),
    rows,
    joint: { f, ...(await featureTests(pValue, run)) },
    heterogeneity: { f: differing, ...(await featureTests(differingP, run)) },
  };
}

/** The F of T² in so many dimensions. */
function hotelling(squares: number, dimensions: number, df: number): number {
  return (squares * (df - dimensions + 1)) / (df * dimensions);
}

function featuresOf({ block }: Model): { name: string; ids: IdList } {
  return { name: block.source.name, ids: block.featureIds };
}

/** Their places in each of the two. */
async function commonSamples(a: Model, b: Model, run: Run): Promise<Int32Array[]> {
  const sides = [a, b].map(({ block, design }) => ({
    name: block.source.name,
    ids: IdList.of(design.sampleIds),
  }));
  const join = await joinIfShared(sides, "sample", run);
  return range(2).map((side) => join?.indices[side] ?? allIndices(join?.ids.length ?? 0));
}

/** For each pair of blocks and each feature: that of its residuals, times that of the two designs' x̂. */
async function effectCorrelations(
  models: readonly Model[],
  rows: readonly Int32Array[],
  run: Run,
): Promise<Float64Array[]> {
  const parts = models.map((model) => {
    const [{ x, basis }] = model.strata;
    const predictors = predictorsIn(model.strata[0], model);
    const whole = basis.with(predictors);
    return {
      x,
      whole,
      tested: basis.beyond(predictors).transposed(),
      q: whole.withIntercept().transposed(),
    };
  });
  const pairs = await run.quiet().mapSerial(pairsOf(models.length), async ([a, b], quiet) => {
    const [inA, inB] = await commonSamples(models[a], models[b], quiet);
    const [qa, qb] = [parts[a].q.pickRows(inA), parts[b].q.pickRows(inB)];
    // The dimensions that the two sets of residuals share, and that each has.
    const shared =
      inA.length - qa.sumOfSquares() - qb.sumOfSquares() + qa.transposedTimes(qb).sumOfSquares();
    const [dfA, dfB] = [a, b].map((t) => parts[t].q.rows - parts[t].q.columns);
    const overlap = dot(parts[a].tested.pickRows(inA).data, parts[b].tested.pickRows(inB).data);
    const factor = shared > 0.5 ? (overlap * Math.sqrt(dfA * dfB)) / shared : 0;
    return { a, b, inA, inB, factor, correlations: new Float64Array(rows[0].length) };
  });

  const height = Math.ceil(BAND_VALUES / sum(parts.map(({ x }) => x.columns)));
  await run
    .stage("across tissues")
    .map(range(Math.ceil(rows[0].length / height)), async (band, part) => {
      const residuals: Matrix[] = [];
      for (const [t, { x, whole }] of parts.entries()) {
        const own = x.pickRows(rows[t].subarray(band * height, (band + 1) * height));
        residuals.push(await (await unitResiduals(own, whole, part.quiet())).x.read(part.quiet()));
      }
      for (const { a, b, inA, inB, factor, correlations } of pairs) {
        for (let i = 0; i < residuals[a].rows; i++) {
          const [left, right] = [residuals[a].row(i), residuals[b].row(i)];
          let product = 0;
          for (let j = 0; j < inA.length; j++) product += left[inA[j]] * right[inB[j]];
          correlations[band * height + i] = Math.max(
            -MOST_CORRELATION,
            Math.min(MOST_CORRELATION, factor * product),
          );
        }
      }
    });
  return pairs.map(({ correlations }) => correlations);
}
