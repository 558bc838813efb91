import { describe, expect, test } from "vitest";
import { Run } from "../../lib/core/run.js";
import { dot, pairsOf } from "../../lib/core/vector.js";
import { cca, icluster, jive, Matrix, parafac } from "../../lib/index.js";
import { Thresholder } from "../../lib/methods/cca/threshold.js";
import { MomentumSchedule } from "../../lib/methods/jive/momentum-schedule.js";
import { DataMatrix } from "../../lib/prepare/data-matrix.js";
import { kmeans } from "../../lib/stats/kmeans.js";
import { permutation, seededRandom } from "../../lib/stats/random.js";
import {
  alignment,
  analyze,
  clustered,
  cosine,
  expectClose,
  mapBlocks,
  mapValues,
  multiply,
  randomRows,
  range,
  total,
  transpose,
  trilinear,
} from "../support/matrices.js";

const run = Run.start({});
const centred = (rows) =>
  Matrix.fromRows(rows.map((row) => row.map((x) => x - total(row) / row.length)));
const squares = ({ data }) => dot(data, data);
const codes = ({ warnings }) =>
  warnings.map(({ code }) => code).filter((code) => code !== "JOINED_BY_POSITION");

/** Synthetic: sources 0 and 1 are in every block, and source 2 + t in block t alone. */
function jointAndIndividual(count, features = 400, sources = randomRows(2 + count, 40, 5)) {
  const block = (t) => {
    const signal = multiply(randomRows(features, 3, 10 + t), [
      sources[0],
      sources[1],
      sources[2 + t],
    ]);
    const noise = randomRows(features, sources[0].length, 20 + t);
    return mapValues({ values: signal }, (x, i, j) => 10 ** t * (x + noise[i][j]));
  };
  return { sources, inputs: Object.fromEntries(range(count).map((t) => [`b${t}`, block(t)])) };
}

describe("JIVE", () => {
  const { sources, inputs } = jointAndIndividual(4);

  test("labels the planted sources, and its split is that of the dense residual", async () => {
    const fit = await analyze(jive, inputs, { components: 2, individual: 1, orthogonal: false });
    expect(fit.componentNames).toEqual([
      "Joint1",
      "Joint2",
      ...range(4).map((t) => `Individual1.b${t}`),
    ]);
    const inSpan = (source, columns) => {
      const target = centred([source]);
      return squares(target.times(fit.scores.pickColumns(columns))) / squares(target);
    };
    expect(Math.min(inSpan(sources[0], [0, 1]), inSpan(sources[1], [0, 1]))).toBeGreaterThan(0.99);
    for (const [t, [name, { values }]] of Object.entries(inputs).entries()) {
      expect(inSpan(sources[2 + t], [0, 1, 2 + t])).toBeGreaterThan(0.99);
      const x = centred(values);
      const left = x.minus(fit.blocks[name].loadings.timesTransposed(fit.scores));
      const { joint, individual, residual } = fit.details.varianceSplit[name];
      expectClose([residual, joint + individual + residual], [squares(left) / squares(x), 1], 1e-8);
    }
  });

  test.each([2, 3, 4, 6])(
    "as published %i blocks converge, with orthonormal scores",
    async (count) => {
      const { scores, convergence } = await analyze(jive, jointAndIndividual(count).inputs, {
        rankRule: "paper",
      });
      expect(convergence.converged).toBe(true);
      expectClose(scores.transposedTimes(scores), Matrix.identity(scores.columns), 1e-7);
    },
  );

  test.each([2, 4])("by default finds the ranks of %i blocks, in any order", async (count) => {
    const blocks = jointAndIndividual(count).inputs;
    const fit = await analyze(jive, blocks);
    expect(fit.details.owners).toEqual([null, null, ...Object.keys(blocks)]);
    const reversed = await analyze(jive, Object.fromEntries(Object.entries(blocks).reverse()));
    expectClose(reversed.scores.pickColumns([0, 1]), fit.scores.pickColumns([0, 1]), 1e-7);
  });

  test("a source that one block lacks is not joint, and stays in the others", async () => {
    const [a, b, c] = randomRows(3, 40, 5);
    const { inputs: partly } = jointAndIndividual(3, 400, [a, b, c, c, randomRows(1, 40, 6)[0]]);
    const { details } = await analyze(jive, partly);
    expect(details.owners).toEqual([null, null, "b0", "b1", "b2"]);
    const left = Object.values(details.varianceSplit).map(({ residual }) => residual);
    expect(Math.max(...left) / Math.min(...left)).toBeLessThan(1.3);
  });

  test("a block without individual structure is fitted at 1,400 samples", async () => {
    const many = jointAndIndividual(2, 30, randomRows(4, 1400, 5)).inputs;
    const options = { components: 2, individual: { b0: 1, b1: 0 }, maxIterations: 2 };
    expect((await analyze(jive, many, options)).details.owners).toEqual([null, null, "b0"]);
  });

  test("momentum reaches the plain result in a fraction of the rounds", async () => {
    const options = { components: 3, individual: 3, orthogonal: false };
    const [fast, plain] = [
      await analyze(jive, inputs, options),
      await analyze(jive, inputs, { ...options, accelerate: false }),
    ];
    expectClose(fast.varianceExplained, plain.varianceExplained, 1e-6);
    expect(fast.convergence.iterations).toBeLessThan(plain.convergence.iterations / 2);
  });

  test("momentum that runs away is given up, from where it began", async () => {
    const pace = new MomentumSchedule(false, 2);
    const at = (x) => [Matrix.fromRows([[x]])];
    const points = [];
    for (const x of [1, 2, 3, 4, 5, 6, 7, 8])
      points.push(pace.ahead(at(x), 0.5, () => (x === 7 ? 0.9 : 0.3))[0].data[0]);
    expect(points).toEqual([1, 2, 3, 4, 5, 6.25, 5, 8]);
  });

  test("permutation finds the planted ranks, however many features there are", async () => {
    const waves = range(4).map((k) => range(24).map((j) => Math.cos((Math.PI * (k + 1) * j) / 12)));
    const wide = jointAndIndividual(2, 20_000, waves).inputs;
    const { options } = await analyze(jive, wide, { ranksBy: "permutation" });
    expect(options).toMatchObject({ components: 2, individual: { b0: 1, b1: 1 } });
  });

  test("either rank may be 0, and estimates give way to what is given", async () => {
    expect(
      (await analyze(jive, inputs, { components: 0, individual: { b1: 0 } })).details.owners,
    ).not.toContain("b1");
    expect((await analyze(jive, inputs, { components: 2, individual: 0 })).details.owners).toEqual([
      null,
      null,
    ]);
    const crowded = await analyze(jive, inputs, {
      components: 35,
      maxIterations: 3,
      rankRule: "paper",
    });
    expect(crowded.options.individual).toEqual({ b0: 1, b1: 1, b2: 1, b3: 1 });
    expect(codes(crowded)).toEqual(["RANKS_LOWERED", "NOT_CONVERGED"]);
  });
});

describe("PARAFAC", () => {
  test.each(["none", "center", "standardize"])(
    "under %s fits the observed cells alone",
    async (normalize) => {
      const { inputs } = trilinear({ blocks: 3, rank: 2 });
      const isGap = (i, j, t) => (7 * i + 3 * j + t) % 10 === 0 && i % 4 > 0;
      const gappy = mapBlocks(inputs, (block, _, t) =>
        mapValues(block, (x, i, j) => (isGap(i, j, t) ? Number.NaN : x)),
      );
      const fit = await analyze(parafac, gappy, { components: 2, normalize });
      let [residual, whole] = [0, 0];
      for (const [name, { values }] of Object.entries(gappy)) {
        const { loadings, predictor } = fit.blocks[name];
        const fitted = loadings.timesTransposed(fit.scores);
        for (const [i, row] of values.entries()) {
          const seen = range(30).filter((j) => !Number.isNaN(row[j]));
          const [level, center] =
            normalize === "none"
              ? [0, 0]
              : [total(seen.map((j) => row[j])) / seen.length, predictor.means[i]];
          const unit = normalize === "standardize" ? Math.sqrt(predictor.squares[i] / 29) : 1;
          residual += total(seen.map((j) => ((row[j] - center) / unit - fitted.get(i, j)) ** 2));
          whole += total(seen.map((j) => ((row[j] - level) / unit) ** 2));
        }
      }
      expect(fit.convergence.converged).toBe(true);
      expectClose(
        [fit.details.residualSquares, fit.details.rSquared],
        [residual, 1 - residual / whole],
        1e-8,
      );
      const complete = await analyze(parafac, inputs, { components: 2, normalize });
      expect(fit.details.rSquared).toBeCloseTo(
        complete.details.rSquared,
        normalize === "standardize" ? 1 : 3,
      );
    },
  );

  test("recovers planted factors, with a consistent core only at their rank", async () => {
    const { inputs, scores } = trilinear({ blocks: 4, rank: 3 });
    const fit = await analyze(parafac, inputs, { components: 3, normalize: "none" });
    for (const [r, { index }] of alignment(fit.scores, scores, { reorder: true }).entries()) {
      expect(Math.abs(cosine(fit.scores.column(index), transpose(scores)[r]))).toBeGreaterThan(
        0.999,
      );
    }
    const left = Object.entries(inputs).map(([name, { values }]) =>
      Matrix.fromRows(values).minus(fit.blocks[name].loadings.timesTransposed(fit.scores)),
    );
    expectClose([fit.details.residualSquares], [total(left.map(squares))], 1e-9);
    expect(fit.details.coreConsistency).toBeGreaterThan(99.9);
    const overfitted = await analyze(parafac, inputs, { components: 5, normalize: "none" });
    expect(overfitted.details.coreConsistency).toBeLessThan(90);
  });

  test("warns of a tensor that has no best fit of rank 2", async () => {
    // x∘x∘y + x∘y∘x + y∘x∘x has rank 3, and is a limit of tensors of rank 2.
    const [samples, features] = [randomRows(2, 12, 1), randomRows(20, 2, 2)];
    const slab = (core) => ({ values: multiply(multiply(features, core), samples) });
    const inputs = {
      a: slab([
        [0, 1],
        [1, 0],
      ]),
      b: slab([
        [1, 0],
        [0, 0],
      ]),
    };
    const fit = await analyze(parafac, inputs, { components: 2 });
    expect(fit.details.degenerate).toEqual(["Component1", "Component2"]);
    expect(codes(fit)).toEqual(["DEGENERATE_COMPONENTS"]);
  });
});

describe("iCluster", () => {
  test.each([
    ["log ratios", [1, 1]],
    ["beta values", [0.02, 0.02]],
    ["one of each", [1, 0.02]],
    ["one block", [1]],
    ["intensities", [1e3, 1e3]],
    ["very small units", [1e-6, 1e-6]],
  ])("its defaults find the clusters in %s", async (_, scales) => {
    for (const sizes of [
      [25, 15],
      [25, 20, 12],
      [22, 18, 14, 10],
    ]) {
      const { inputs, labels } = clustered({ sizes, features: scales.map(() => 400) });
      const fit = await analyze(
        icluster,
        mapBlocks(inputs, (block, _, t) => mapValues(block, (x) => 0.5 + scales[t] * x)),
      );
      expect(fit.clustering.labels).toEqual(labels);
      expect(Math.min(...fit.varianceExplained)).toBeGreaterThan(0.03);
      for (const counts of Object.values(fit.details.nonZero))
        expect(total(counts)).toBeGreaterThan(20);
      expect(
        Object.values(fit.blocks).every(({ predictor }) => predictor.noise.every((psi) => psi > 0)),
      ).toBe(true);
    }
  });

  test("a grid is decided by POD", async () => {
    const { inputs } = clustered({ sizes: [20, 20, 20, 20] });
    const { details } = await analyze(icluster, inputs, {
      clusters: [3, 4, 5],
      lambda: [0.01, 0.03],
    });
    const [least] = details.grid.toSorted((a, b) => a.pod - b.pod);
    expect(details.grid).toHaveLength(6);
    expect(details).toMatchObject({ clusters: 4, lambda: least.lambda });
  });

  test("k-means finds the best of all partitions of a few points", async () => {
    for (const seed of range(10)) {
      const points = randomRows(8, 2, seed);
      const cost = (code) =>
        total(
          range(3).map((c) => {
            const members = points.filter((_, i) => Math.floor(code / 3 ** i) % 3 === c);
            return members.length > 0 ? squares(centred(transpose(members))) : 0;
          }),
        );
      const found = await kmeans(Matrix.fromRows(points), 3, 20, seededRandom(seed), run);
      expectClose([found.squares], [Math.min(...range(3 ** 7).map(cost))], 1e-12);
    }
    const twins = await kmeans(Matrix.fromRows([[2], [1], [1]]), 3, 5, seededRandom(1), run);
    expect([...twins.labels]).toEqual([1, 0, 0]);
  });
});

describe("CCA", () => {
  test.each([1, 0.3])(
    "at penalty %d the planted component is significant, and noise seldom is",
    async (penalty) => {
      const { b1, b2 } = clustered({ sizes: [30, 30] }).inputs;
      const fit = await analyze(cca, { b1, b2 }, { components: 1, penalty });
      expect(fit.details.significance).toMatchObject({ pValues: [1 / 26], significant: [true] });
      const pValues = [];
      for (const seed of range(60)) {
        const noise = {
          a: { values: randomRows(30, 20, seed) },
          b: { values: randomRows(30, 20, 100 + seed) },
        };
        pValues.push(
          (await analyze(cca, noise, { components: 1, penalty, seed })).details.significance
            .pValues[0],
        );
      }
      expect(Math.abs(total(pValues) / 60 - 0.52)).toBeLessThan(0.12);
    },
  );

  test("three blocks give no component twice", async () => {
    const { scores, details } = await analyze(cca, jointAndIndividual(3).inputs, {
      components: 8,
      permutations: 0,
    });
    const cosines = pairsOf(8).map(([k, l]) =>
      Math.abs(cosine(scores.column(k), scores.column(l))),
    );
    expect(Math.max(...cosines)).toBeLessThan(0.99);
    expect(Math.min(...details.covariances)).toBeGreaterThan(0);
  });

  test("the threshold is that of a bisection", async () => {
    const thresholder = new Thresholder(200);
    for (const seed of range(200)) {
      const a = randomRows(1, 2 + (seed % 199), seed)[0].map((x) => x ** (1 + 2 * (seed % 2)));
      const bound = 1.01 + (seed % 11);
      const unitAt = (delta) => {
        const soft = a.map((x) => Math.sign(x) * Math.max(Math.abs(x) - delta, 0));
        return soft.map((x) => x / Math.hypot(...soft));
      };
      let [low, high] = [0, Math.max(...a.map(Math.abs))];
      for (const _ of range(60)) {
        const middle = (low + high) / 2;
        [low, high] = total(unitAt(middle).map(Math.abs)) > bound ? [middle, high] : [low, middle];
      }
      // A guess, good or bad, changes nothing.
      for (const guess of [0, 0.9 * high, 1.1 * high, 100]) {
        const actual = Float64Array.from(a);
        await thresholder.apply(actual, bound, guess, Run.start({}));
        expectClose(actual, unitAt(high), 1e-10);
      }
    }
  });

  test.each([
    [[3, -5, 4, 0], 0.5, [0, -1, 0, 0]],
    [[2, -2, 1, 2, 2], 1.2, [0.5, -0.5, 0, 0.5, 0.5]],
    [[0, 0], 1.2, [0, 0]],
  ])("it takes %j under %d to %j", async (a, bound, expected) => {
    const actual = Float64Array.from(a);
    const { rows } = await new Thresholder(5).apply(actual, bound, 0, Run.start({}));
    expect([...actual]).toEqual(expected.map((x) => expect.closeTo(x, 14)));
    expect(rows.length).toBe(expected.filter(Boolean).length);
  });
});

describe("passes and draws", () => {
  test("cross products are those of dense algebra", async () => {
    const blocks = [1, 2].map((seed) => Matrix.fromRows(randomRows(2500, 13, seed)));
    const [x, y] = blocks;
    expectClose(await DataMatrix.of(x).cross(DataMatrix.of(y), run), x.transposedTimes(y), 1e-13);
  });

  test("shuffling keeps each row's values, and favours no place", async () => {
    const [rows, size] = [30_000, 5];
    const marked = DataMatrix.of(Matrix.build(rows, size, (_, j) => [1, 0, 0, 2, 0][j]));
    const grams = await marked.shuffledGrams(Matrix.identity(size), 3, 1, run);
    expect(new Set(grams.map(({ data }) => data.join())).size).toBe(3);
    for (const gram of grams) {
      expect([total([...gram.diagonal()]), total([...gram.data])]).toEqual([5 * rows, 9 * rows]);
      expectClose(
        gram,
        Matrix.build(size, size, (i, j) => (i === j ? rows : rows / 5)),
        0.04,
      );
    }
  });

  test("every permutation is as likely", () => {
    const random = seededRandom(1);
    const seen = {};
    for (const _ of range(6000)) {
      const drawn = permutation(Int32Array.of(2, 0, 1), random).join();
      seen[drawn] = (seen[drawn] ?? 0) + 1;
    }
    expectClose(Object.values(seen), range(6).fill(1000), 0.1);
  });
});
