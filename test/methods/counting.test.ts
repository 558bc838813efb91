import { describe, expect, test } from "vitest";
import {
  cca,
  cluster,
  icluster,
  jive,
  Matrix,
  mcia,
  predict,
  rmt,
  tica,
  tpca,
} from "../../lib/index.js";
import { correlation } from "../../lib/stats/correlation.js";
import {
  analyze,
  clustered,
  expectClose,
  ids,
  mapBlocks,
  mapValues,
  multiply,
  planted,
  randomRows,
  range,
  sparse,
  total,
  transpose,
} from "../support/matrices.js";

const countOf = async (values, options) => (await analyze(rmt, { a: values }, options)).dimension;
const entrywise = (rows, change) => rows.map((row, i) => row.map((x, j) => change(x, i, j)));
const codes = ({ warnings }) => warnings.map(({ code }) => code);

/** Synthetic: so many sources in every feature, each with this variance, over noise of variance 1. */
function withSources(features, samples, count, variance = 1, seed = 1) {
  const scores = randomRows(count, samples, 2);
  const signal = multiply(randomRows(features, count, 10 + seed), scores);
  const values = entrywise(
    randomRows(features, samples, 20 + seed),
    (x, i, j) => x + Math.sqrt(variance) * signal[i][j],
  );
  return { values, scores, featureIds: ids("f", features), sampleIds: ids("s", samples) };
}

describe("the bulk rule", () => {
  test("finds nothing where the paper's counts noise", async () => {
    const noise = randomRows(20_000, 12);
    expect([await countOf(noise), await countOf(noise, { rankRule: "paper" })]).toEqual([0, 11]);
  });

  test("counts data without noise exactly", async () => {
    expect(await countOf(multiply(randomRows(200, 3), randomRows(3, 30, 2)))).toBe(3);
  });

  test("takes no feature that the sources leave alone for a component", async () => {
    const { values } = withSources(150, 400, 2, 9);
    expect(await countOf([...values, ...randomRows(15, 400, 7)])).toBe(2);
  });

  test("allows for batches that were regressed out, a duplicate and an empty sample", async () => {
    const { values } = withSources(8000, 48, 2, 0.1);
    const uneven = entrywise(values, (x, _, j) => x * (1 + (j % 3) / 4));
    const batchOf = (j) => Math.floor(Math.sqrt(j));
    const members = range(7)
      .map((batch) => range(48).filter((j) => batchOf(j) === batch))
      .with(0, [0, 1, 2, 3])
      .with(1, [0, 1, 2, 3]);
    const adjusted = entrywise(uneven, (x, i, j) => {
      const own = members[batchOf(j)];
      return x - total(own.map((k) => uneven[i][k])) / own.length;
    });
    const duplicated = values.map((row) => row.with(1, row[0]));
    const emptied = values.map((row) => row.with(0, Number.NaN));
    for (const own of [adjusted, duplicated, emptied]) expect(await countOf(own)).toBe(2);
  });

  test("does not take noise whose samples all come twice for data without noise", async () => {
    expect(await countOf(randomRows(500, 20).map((row) => [...row, ...row]))).toBe(0);
  });

  test("is the same for sparse storage, and whatever a method has done to the features", async () => {
    const { values, featureIds, sampleIds } = withSources(500, 80, 3, 4);
    const a = {
      values: entrywise(values, (x, i) => (x < 0 ? 0 : x * (1 + (i % 7)))),
      featureIds,
      sampleIds,
    };
    const { blocks } = await analyze(rmt, { a });
    const others = [
      (await analyze(rmt, { a: sparse(a) })).blocks,
      (await analyze(mcia, { a })).details.rmt,
      (await analyze(tpca, { a }, { normalize: "center" })).details.rmt,
    ];
    for (const own of others) {
      expect(own.a.dimension).toBe(blocks.a.dimension);
      expectClose(own.a.eigenvalues, blocks.a.eigenvalues, 1e-9);
    }
  });

  test("takes a part of a large block where only a figure needs it", async () => {
    const { values } = withSources(30_000, 20, 2);
    const { details } = await analyze(tpca, { a: values }, { components: 3, normalize: "none" });
    expect(details.rmt.a).toMatchObject({ dimension: 2, sampledFeatures: 20_480 });
  });

  test("leaves a shift of all features out of a tensor's count, as the fit does", async () => {
    const [shifts] = randomRows(1, 40, 3);
    const a = entrywise(randomRows(3000, 40), (x, _, j) => x + 0.3 * shifts[j]);
    expect(await countOf(a)).toBe(1);
    await expect(analyze(tpca, { a })).rejects.toMatchObject({ code: "NO_COMPONENTS" });
  });
});

describe.each([4, 30])("a sample that is %i times as noisy", (times) => {
  const clean = [1, 2].map((seed) => withSources(3000, 50, 3, 0.03, seed));
  const inputs = Object.fromEntries(
    clean.map(({ scores: _, ...block }, t) => {
      const extra = randomRows(3000, 1, 40 + t);
      return [`b${t}`, mapValues(block, (x, i, j) => (j === 7 ? x + times * extra[i][0] : x))];
    }),
  );

  /** The least correlation, in the other samples, of a source with its projection on the scores. */
  const recovery = ({ scores }) => {
    const others = range(50).filter((j) => j !== 7);
    const basis = [range(49).fill(1 / 7)];
    for (const column of transpose(scores.pickRows(others).toRows())) {
      const rest = basis.reduce((own, unit) => {
        const share = total(unit.map((x, j) => x * own[j]));
        return own.map((x, j) => x - share * unit[j]);
      }, column);
      basis.push(rest.map((x) => x / Math.hypot(...rest)));
    }
    const sources = clean[0].scores.map((row) => others.map((j) => row[j]));
    const projected = multiply(multiply(sources, transpose(basis)), basis);
    return Math.min(...sources.map((own, k) => correlation(own, projected[k])));
  };

  test.each([tpca, tica, jive])(
    "costs %o no source, and is scored again as it was",
    async (method) => {
      const fit = await analyze(method, inputs);
      expect(fit.scores.columns).toBe(3);
      expect(recovery(fit)).toBeGreaterThan(0.98);
      expect(fit.details.sampleWeights[7] * (1 + times ** 2)).toBeCloseTo(1, 0);
      expectClose((await analyze((data) => predict(fit, data), inputs)).scores, fit.scores, 1e-7);
      const { scores, blocks } = await analyze(method, inputs, fit.options);
      expect({ scores, blocks }).toEqual({ scores: fit.scores, blocks: fit.blocks });
    },
  );

  test("takes a component without weights, and with them leaves tPCA's scores orthonormal", async () => {
    expect(recovery(await analyze(tpca, inputs, { weighSamples: false }))).toBeLessThan(0.9);
    const { scores } = await analyze(tpca, inputs);
    expectClose(scores.transposedTimes(scores), Matrix.identity(3), 1e-10);
  });

  test("is no canonical pair", async () => {
    const noise = mapBlocks(inputs, (block, _, t) => ({
      ...block,
      values: entrywise(randomRows(3000, 50, 60 + t), (x, _i, j) => (j === 7 ? times * x : x)),
    }));
    const passes = async (options) =>
      (await analyze(cca, noise, options)).details.significance.significant;
    expect([await passes({}), await passes({ significanceRule: "paper" })]).toEqual([
      [false],
      [true],
    ]);
  });
});

test("CCA finds a shared difference of a group that is also noisier", async () => {
  const block = (seed) => {
    const shifts = randomRows(2000, 1, seed);
    return entrywise(randomRows(2000, 60, seed + 1), (x, i, j) =>
      j < 12 ? (1.3 + j / 11) * x + shifts[i][0] : x,
    );
  };
  const { details } = await analyze(cca, { a: block(1), b: block(3) });
  expect(details.significance.significant).toEqual([true]);
  expect(codes(await analyze(cca, { a: block(1), b: block(3) }, { permutations: 10 }))).toContain(
    "FEW_PERMUTATIONS",
  );
});

test("JIVE says when a given rank leaves a block's own source to the joint part", async () => {
  const { values } = withSources(400, 50, 1);
  const own = multiply(randomRows(400, 1, 8), randomRows(1, 50, 9));
  const inputs = {
    a: entrywise(values, (x, i, j) => x + 3 * own[i][j]),
    b: withSources(400, 50, 1, 1, 2).values,
  };
  expect(codes(await analyze(jive, inputs))).not.toContain("INDIVIDUAL_RANK_LOW");
  expect(codes(await analyze(jive, inputs, { individual: 0 }))).toContain("INDIVIDUAL_RANK_LOW");
});

test("a feature that is most of a centred block is named", async () => {
  const { inputs } = clustered({ sizes: [16, 12] });
  const b1 = mapValues(inputs.b1, (x, i, j) => (i === 4 && j === 0 ? 1e6 : x));
  const { warnings } = await analyze(icluster, { ...inputs, b1 }, { maxIterations: 2 });
  expect(warnings[0]).toMatchObject({
    code: "DOMINANT_FEATURE",
    message: expect.stringContaining('"f0.5"'),
  });
});

test("equally noisy samples get no weights", async () => {
  expect((await analyze(tica, planted().inputs)).details.sampleWeights).toBeUndefined();
});

describe("clusters", () => {
  test("are said to be unsupported in one cloud", async () => {
    const { scores: _, ...a } = withSources(400, 90, 3);
    const found = await cluster(await analyze(tpca, { a }));
    expect([codes(found), found.pValue > 0.05]).toEqual([["NO_CLUSTERS"], true]);
    expect(codes(await analyze(icluster, { a }))).toEqual(["NO_CLUSTERS"]);
    await expect(analyze(icluster, { a: randomRows(400, 40) })).rejects.toMatchObject({
      code: "NO_COMPONENTS",
    });
  });

  test("are said to be the most that were tried, unless their number was given", async () => {
    const { inputs } = clustered({ sizes: range(13).fill(8), features: [1000] });
    const fit = await analyze(tpca, inputs, { components: 12, normalize: "center" });
    expect([codes(await cluster(fit)), codes(await cluster(fit, { clusters: 10 }))]).toEqual([
      ["MOST_CLUSTERS"],
      [],
    ]);
  });
});
