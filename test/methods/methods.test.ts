import { describe, expect, test } from "vitest";
import { rmt, tensorSources, tica, tpca } from "../../lib/index.js";
import { centred } from "../../lib/stats/descriptive.js";
import {
  alignment,
  analyze,
  cosine,
  expectClose,
  expectSameFit,
  mapBlocks,
  mapValues,
  multiply,
  pick,
  planted,
  randomRows,
  range,
  total,
  transpose,
} from "../support/matrices.js";

const { inputs } = planted();
const squares = (rows) => total(rows.flat().map((x) => x * x));
const centered = (rows) =>
  transpose(transpose(rows).map((column) => column.map((x) => x - total(column) / rows.length)));

describe("planted sources", () => {
  test.each([
    [1, { algorithm: "jade" }, 0.99],
    [2, { algorithm: "jade" }, 0.99],
    [4, { algorithm: "jade", band: 1 }, 0.99],
    [1, { algorithm: "fobi" }, 0.95],
    [2, { algorithm: "fobi" }, 0.95],
    [2, { algorithm: "fobi", normed: true }, 0.95],
  ])("are recovered from %i block(s) with %o", async (blocks, options, least) => {
    const study = planted({ blocks, features: 20_000, samples: 60 });
    const fit = await analyze(tica, study.inputs, options);
    expect(fit.componentNames).toEqual(["IC1", "IC2", "IC3", "IC4"]);
    const matches = alignment(fit.scores, study.mixing, { reorder: true });
    for (const [k, { index }] of matches.entries()) {
      expect(
        Math.abs(cosine(fit.scores.column(index), centred(study.mixing).column(k))),
      ).toBeGreaterThan(least);
    }
  });

  test("JADE orders its components by decreasing kurtosis", async () => {
    const fit = await analyze(tica, inputs, { algorithm: "jade", components: 8 });
    const kurtosis = range(8).map((k) => {
      const values = tensorSources(fit).flatMap((slice) => [...slice.column(k)]);
      return total(values.map((x) => x ** 4)) / total(values.map((x) => x * x)) ** 2;
    });
    expect(kurtosis).toEqual(kurtosis.toSorted((a, b) => b - a));
  });
});

describe("against dense algebra", () => {
  test("one block alone is ordinary PCA", async () => {
    const fit = await analyze(tpca, { b1: inputs.b1 }, { components: 3, normalize: "none" });
    const x = centered(inputs.b1.values);
    const scores = fit.scores.toRows();
    const stretched = scores.map((row) =>
      row.map((u, k) => u * fit.details.sampleEigenvalues[k] * 600),
    );
    expectClose(multiply(multiply(transpose(x), x), scores), stretched, 1e-12);
    expectClose(fit.blocks.b1.loadings, multiply(x, scores), 1e-12);
  });

  test("one block alone gives white independent components", async () => {
    const { loadings } = (await analyze(tica, { b1: inputs.b1 }, { components: 3 })).blocks.b1;
    const scatter = multiply(transpose(loadings.toRows()), loadings.toRows());
    expectClose(
      scatter,
      range(3).map((a) => range(3).map((b) => (a === b ? 600 : 0))),
      1e-12,
    );
  });

  test.each([
    ["tPCA", tpca],
    ["tICA", tica],
  ])("%s: with every component, loadings × scores is the data", async (_, method) => {
    const fit = await analyze(method, inputs, { components: 21, normalize: "none" });
    const data = mapBlocks(inputs, (block) => centered(block.values));
    const scores = transpose(fit.scores.toRows());
    for (const [name, { loadings, varianceExplained }] of Object.entries(fit.blocks)) {
      expectClose(multiply(loadings.toRows(), scores), data[name], 1e-11);
      const shares = scores.map(
        (score, k) => (squares([score]) * squares([[...loadings.column(k)]])) / squares(data[name]),
      );
      expectClose(varianceExplained, shares, 1e-11);
    }
    expect(total(fit.varianceExplained)).toBeCloseTo(1, 11);
    for (const score of scores) expect(Math.max(...score)).toBeGreaterThan(-Math.min(...score));
  });

  test.each(["center", "standardize"])("normalize: %s", async (normalize) => {
    const byHand = mapBlocks(inputs, (block) => {
      const rows = transpose(centered(transpose(block.values)));
      const spread = (row) => (normalize === "center" ? 1 : Math.sqrt(squares([row]) / 20));
      return { ...block, values: rows.map((row) => row.map((x) => x / spread(row))) };
    });
    expectSameFit(
      await analyze(tica, inputs, { normalize }),
      await analyze(tica, byHand, { normalize: "none" }),
      1e-10,
    );
  });

  test("a constant feature counts as all zeros once standardised", async () => {
    const level = (value) =>
      mapBlocks(inputs, (block) => mapValues(block, (x, i) => (i % 9 === 0 ? value : x)));
    const options = { normalize: "standardize", algorithm: "jade" };
    expectSameFit(
      await analyze(tica, level(0.1), options),
      await analyze(tica, level(0), options),
      1e-13,
    );
    expect((await analyze(rmt, level(0.1))).joint.eigenvalues.every(Number.isFinite)).toBe(true);
  });
});

describe("dimensions and convergence", () => {
  test("RMT takes blocks with different features", async () => {
    const other = { ...pick(inputs.b2, range(300)), featureIds: undefined };
    const result = await analyze(rmt, { b1: inputs.b1, other });
    expect(result.blocks.b1).toEqual((await analyze(rmt, { b1: inputs.b1 })).blocks.b1);
    expect(result.inputs.map(({ features }) => features)).toEqual([600, 300]);
  });

  test("pure noise has no components, and the error asks for a number", async () => {
    const noise = { noise: randomRows(300, 100, 1) };
    expect((await analyze(rmt, noise)).dimension).toBe(0);
    await expect(analyze(tica, noise)).rejects.toMatchObject({
      code: "NO_COMPONENTS",
      remedy: expect.stringContaining("--components"),
    });
    expect((await analyze(tica, noise, { components: 2 })).scores.columns).toBe(2);
  });

  test("a feature of vanishing variance can be standardised", async () => {
    const faint = mapValues(inputs.b1, (x, i, j) => (i > 0 ? x : j === 0 ? 1e-158 : 0));
    expect((await analyze(rmt, { faint })).joint.eigenvalues.every(Number.isFinite)).toBe(true);
  });

  test("a fit that has not converged says so", async () => {
    const fit = await analyze(tica, inputs, { algorithm: "jade", maxIterations: 1 });
    expect(fit.convergence).toEqual({ converged: false, iterations: 1 });
    expect(fit.warnings.map(({ code }) => code)).toEqual(["NOT_CONVERGED"]);
  });

  test("the resolved options repeat the fit", async () => {
    const fit = await analyze(tica, inputs, { algorithm: "jade", threads: 1 });
    expect(fit.options).toMatchObject({ components: fit.scores.columns, normalize: "standardize" });
    expect(await analyze(tica, inputs, fit.options)).toEqual(fit);
  });

  test("blocks take their place in a grid by name, in whatever order they come", async () => {
    const [a, b, c, d] = Object.values(planted({ blocks: 4 }).inputs);
    const options = { modes: ["tissue", "time"], ranks: { time: 1 }, components: 3 };
    const ordered = await analyze(tica, { "x.1": a, "x.2": b, "y.1": c, "y.2": d }, options);
    const mixed = await analyze(tica, { "y.2": d, "x.1": a, "x.2": b, "y.1": c }, options);
    expectSameFit(mixed, ordered, 1e-10);
  });

  test("a block that outweighs the others is pointed out", async () => {
    const fit = await analyze(
      tica,
      { ...inputs, b2: mapValues(inputs.b2, (x) => 100 * x) },
      { normalize: "center" },
    );
    expect(fit.warnings).toMatchObject([{ code: "UNEQUAL_SCALES" }]);
  });
});

describe("requests that cannot be met", () => {
  const mixture = mapValues(inputs.b1, (x, i, j) => x + inputs.b2.values[i][j]);
  const wide = { a: randomRows(300, 130) };
  test.each([
    ["RANK_EXCEEDED", /rank, which is 21/, inputs, { components: 22, normalize: "none" }],
    ["RANK_EXCEEDED", /rank, which is 20/, inputs, { components: 21, normalize: "center" }],
    ["RANK_EXCEEDED", /"block" has rank 2, not 3/, { ...inputs, mixture }, { normalize: "none" }],
    ["RANK_EXCEEDED", /has 2 levels/, inputs, { ranks: { block: 3 } }],
    ["DUPLICATE_BLOCK", /"b1" and "copy"/, { ...inputs, copy: { ...inputs.b1 } }, {}],
    ["NO_VARIANCE", /"flat"/, { ...inputs, flat: mapValues(inputs.b1, () => 0.1) }, {}],
    ["INFINITE_VALUE", /overflow/, { b1: mapValues(inputs.b1, (x) => x * 1e200) }, {}],
    ["LIMIT_EXCEEDED", /--band/, wide, { band: "full", components: 120 }],
    ["UNKNOWN_OPTION", /"component".*components/, inputs, { component: 3 }],
    ["INVALID_OPTION", /cannot be 2.5.*whole number/, inputs, { components: 2.5 }],
    ["INVALID_OPTION", /"jade", "fobi"/, inputs, { algorithm: "fastica" }],
    ["INVALID_OPTION", /--band.*fobi/, inputs, { algorithm: "fobi", band: 2 }],
    ["INVALID_OPTION", /--normed.*jade/, inputs, { algorithm: "jade", normed: true }],
    ["INVALID_OPTION", /"time", which is not/, inputs, { ranks: { time: 1 } }],
    ["INVALID_OPTION", /2 parts/, inputs, { modes: ["tissue", "time"] }],
    ["INVALID_OPTION", /"a.2"/, { "a.1": inputs.b1, "b.2": inputs.b2 }, { modes: ["x", "y"] }],
  ])("%s: %s", async (code, message, blocks, options) => {
    await expect(analyze(tica, blocks, options)).rejects.toMatchObject({
      name: "InputError",
      code,
      message: expect.stringMatching(message),
    });
  });
});

test("without centring, the mean profile takes no source's place", async () => {
  const levels = randomRows(600, 1);
  const raised = mapBlocks(inputs, (block) => mapValues(block, (x, i) => x + 100 * levels[i][0]));
  const countWith = async (normalize) =>
    (await analyze(tpca, raised, { normalize })).scores.columns;
  expect([await countWith("center"), await countWith("none")]).toEqual([4, 5]);
});

test("JADE takes its banded form for many components, and gives way to FOBI for more", async () => {
  const a = randomRows(400, 210);
  const chosenFor = async (components) => {
    const { options } = await analyze(tica, { a }, { components, maxIterations: 1 });
    return [options.algorithm, options.band];
  };
  expect([await chosenFor(40), await chosenFor(60), await chosenFor(201)]).toEqual([
    ["jade", undefined],
    ["jade", 6],
    ["fobi", undefined],
  ]);
});

describe.each([1e-120, 1e-80, 1e40, 1e120])("data times %d", (factor) => {
  test.each(["standardize", "center", "none"])(
    "give the same components, under %s",
    async (normalize) => {
      const scaled = mapBlocks(inputs, (block) => mapValues(block, (x) => x * factor));
      for (const algorithm of ["jade", "fobi"]) {
        const [own, usual] = [
          await analyze(tica, scaled, { normalize, algorithm }),
          await analyze(tica, inputs, { normalize, algorithm }),
        ];
        const unit = normalize === "standardize" ? 1 : 1 / factor;
        expectSameFit({ ...own, scores: own.scores.scaled(unit) }, usual, 1e-7);
        expectClose(own.varianceExplained, usual.varianceExplained, 1e-7);
      }
    },
  );
});
