import { expect, test } from "vitest";
import { Run } from "../../lib/core/run.js";
import {
  cca,
  icluster,
  jive,
  Matrix,
  mcia,
  parafac,
  predict,
  rmt,
  tica,
  tpca,
} from "../../lib/index.js";
import { eigen } from "../../lib/linalg/eigen.js";
import { lanczos } from "../../lib/linalg/lanczos.js";
import { decompose } from "../../lib/methods/decompose.js";
import { methods } from "../../lib/methods/registry.js";
import { correlation } from "../../lib/stats/correlation.js";
import { seededRandom } from "../../lib/stats/random.js";
import {
  aligned,
  alignment,
  analyze,
  expectClose,
  expectColumnsClose,
  mapBlocks,
  mapValues,
  planted,
  range,
  trilinear,
} from "../support/matrices.js";

const run = Run.start({});

/** The same method, on the Gram matrices of the samples. */
const overSamples = (name) => (dataset, options) =>
  decompose(
    {
      ...methods[name],
      plan: (...given) => ({ ...methods[name].plan(...given), needsGram: true }),
    },
    dataset,
    options,
  );

const few = planted({ features: 24, samples: 1001, sources: 3 }).inputs;
const withGaps = mapBlocks(
  trilinear({ blocks: 2, rank: 2, features: 12, samples: 1001 }).inputs,
  (block, _, t) => mapValues(block, (x, i, j) => ((i + j + t) % 29 === 0 ? Number.NaN : x)),
);
const common = { rankRule: "paper", normalize: "center" };

test.each([
  [tica, { components: 3 }, few],
  [jive, { components: 2, individual: 1, orthogonal: false, maxIterations: 3 }, few],
  [cca, { components: 2, permutations: 2 }, few],
  [cca, { components: 2, permutations: 0, penalty: 0.5 }, few],
  [parafac, { components: 2, starts: 1, minGain: 1e-6 }, withGaps],
  [icluster, { clusters: 3, lambda: 0.05, starts: 1 }, few],
])(
  "%o gives from the features' side what it gives from the samples'",
  async (method, more, blocks) => {
    const options = { ...common, ...more };
    const [fit, expected] = [
      await analyze(method, blocks, options),
      await analyze(overSamples(method.name), blocks, options),
    ];
    expectColumnsClose(fit.scores, expected.scores, 1e-6);
    expectClose(fit.varianceExplained, expected.varianceExplained, 1e-6);
    expectClose(fit.blocks.b2.loadings, expected.blocks.b2.loadings, 1e-6);
    const [ours, theirs] = [fit, expected].map(({ details }) => details.rmt.b1);
    expectClose(
      [ours.upperEdge, ...ours.eigenvalues.slice(0, 10)],
      [theirs.upperEdge, ...theirs.eigenvalues.slice(0, 10)],
      1e-9,
    );
  },
);

/** Two synthetic blocks with one shared factor, in the first fifth of their features. */
function sharing(features, samples) {
  const { normal, uniform } = seededRandom(5);
  const factor = Float64Array.from(range(samples), normal);
  const block = () => ({
    values: Matrix.build(
      features,
      samples,
      (i, j) => 8 + 3 * uniform() + (5 * i < features ? factor[j] : 0),
    ).data,
    shape: [features, samples],
  });
  return { factor, blocks: { a: block(), b: block() } };
}

const wide = sharing(20, 40_000);

test.each([
  [tpca],
  [tica],
  [jive],
  [cca],
  [parafac],
  [icluster, { clusters: 2, starts: 5 }],
  [mcia, { components: 1 }],
])("%o fits 40,000 samples in 300 MB, and finds their one factor", async (method, options = {}) => {
  const fit = await analyze(method, wide.blocks, { ...options, maxMemory: 300e6 });
  expect(fit.scores.columns).toBe(1);
  expect(Math.abs(correlation(fit.scores.column(0), wide.factor))).toBeGreaterThan(0.9);
});

test("one very noisy sample among many is no component", async () => {
  const { blocks } = sharing(200, 1200);
  for (let i = 0; i < 200; i++) blocks.a.values[1200 * i] = 20 * Math.sin(i * i);
  expect((await analyze(rmt, blocks)).blocks.a.dimension).toBe(1);
});

test("CCA of matched features, where the samples are the variables, keeps its limit", async () => {
  await expect(analyze(cca, wide.blocks, { match: "features" })).rejects.toThrow(/at most 32,766/);
});

test.each([
  [tpca, {}],
  [jive, { individual: 0 }],
  [cca, { permutations: 0 }],
])("%o fits where both sides are large, and predicts its own scores", async (method, more) => {
  const { blocks, factor } = sharing(3001, 3001);
  const fitted = async (dataset) => {
    const fit = await method(dataset, { components: 1, rankRule: "paper", ...more });
    return [fit, await predict(fit, dataset)];
  };
  const [fit, prediction] = await analyze(fitted, blocks);
  expect(Math.abs(correlation(fit.scores.column(0), factor))).toBeGreaterThan(0.999);
  expectColumnsClose(prediction.scores, fit.scores, 1e-6);
  expect(fit.details.rmt.a.sampledSamples).toBe(1000);
});

test.each([300, 7])(
  "block Lanczos finds LAPACK's leading pairs, of a matrix of rank %i",
  async (rank) => {
    const { normal } = seededRandom(2);
    const root = Matrix.build(rank, 300, (i) => normal() / (1 + i / 20));
    const k = root.transposedTimes(root);
    const expected = await eigen(k, run, 5);
    const found = await lanczos(async (b) => k.times(b), Matrix.build(300, 16, normal), 5, run);
    expect(found.resolved).toBeGreaterThanOrEqual(5);
    expectClose(found.values.subarray(0, 5), expected.values.subarray(0, 5), 1e-12);
    const leading = found.vectors.pickColumns(range(5));
    expectColumnsClose(
      aligned(leading, alignment(leading, expected.vectors)),
      expected.vectors,
      1e-6,
    );
  },
);
