import { describe, expect, test } from "vitest";
import {
  globalLoadings,
  loadResult,
  mcia,
  predict,
  rmt,
  saveResult,
  tica,
} from "../../lib/index.js";
import { Matrix } from "../../lib/linalg.js";
import { scratch } from "../support/files.js";
import {
  analyze,
  counts,
  expectClose,
  expectColumnsClose,
  expectSameFit,
  mapBlocks,
  mapValues,
  pick,
  randomRows,
  range,
  shuffled,
  sparse,
  total,
} from "../support/matrices.js";

// More cells than the Krylov basis holds, and genes for several ranges.
const rna = counts({ features: 2500, samples: 130 });
const panel = mapValues(counts({ features: 12, samples: 130, seed: 2 }), (x) => x + 1);
const inputs = { rna, panel };
const gramOf = (matrix) => matrix.transposed().times(matrix);
const hasNoNaN = ({ scores, blocks, varianceExplained }) =>
  [scores, ...Object.values(blocks).flatMap((block) => [block.loadings, block.scores])].every(
    ({ data }) => data.every(Number.isFinite),
  ) && varianceExplained.every(Number.isFinite);

describe.each(["colprofile", "center", "standardize"])("normalize: %s", (normalize) => {
  // With gaps, negative values, an all-zero gene and an empty cell.
  const awkward = mapValues(rna, (x, i, j) => {
    if (i === 3 || j === 7) return 0;
    if (i === 9 || (i + 3 * j) % 997 === 0) return Number.NaN;
    return i === 20 && normalize !== "center" ? -0.5 * x : x;
  });

  test.each(["block", "global"])(
    "every solver and storage agrees, with %s deflation",
    async (deflation) => {
      const options = { normalize, deflation, components: 6 };
      const expected = await analyze(mcia, { rna: awkward, panel }, { ...options, solver: "gram" });
      expect(hasNoNaN(expected)).toBe(true);
      const mixed = pick(awkward, shuffled(2500, 1), shuffled(130, 2));
      for (const block of [awkward, sparse(awkward), sparse(mixed, "csc")]) {
        for (const solver of ["gram", "krylov"]) {
          const fit = await analyze(mcia, { panel, rna: block }, { ...options, solver });
          expectSameFit(fit, expected, 1e-6);
          expectClose(fit.varianceExplained, expected.varianceExplained, 1e-9);
          expect(fit.inputs[1]).toMatchObject({
            droppedFeatures: 1,
            imputedValues: expected.inputs[0].imputedValues,
          });
        }
      }
    },
  );
});

describe("what the components satisfy", () => {
  test.each(["center", "standardize"])(
    "with %s, an offset of 1e8 costs no more than rounding",
    async (normalize) => {
      const raised = mapBlocks(inputs, (block) => mapValues(block, (x) => x + 1e8));
      const options = { normalize, components: 4, solver: "krylov" };
      expectSameFit(
        await analyze(mcia, raised, options),
        await analyze(mcia, inputs, options),
        1e-6,
      );
    },
  );

  test("MCIA's block loadings are orthonormal, and CPCA's global scores orthogonal", async () => {
    const [block, global] = [
      await analyze(mcia, inputs),
      await analyze(mcia, inputs, { deflation: "global" }),
    ];
    for (const { loadings } of Object.values(block.blocks))
      expectClose(gramOf(loadings), Matrix.identity(10), 1e-10);
    const variances = Matrix.identity(10).map((x, k) => x * 129 * global.details.eigenvalues[k]);
    expectClose(gramOf(global.scores), variances, 1e-8);
  });

  test("global loadings have unit length, and the blocks' variances add up", async () => {
    const fit = await analyze(mcia, inputs, { blockScaling: "largest-singular-value" });
    const lengths = Matrix.sum(Object.values(globalLoadings(fit)).map(gramOf));
    expectClose(lengths.diagonal(), new Array(10).fill(1), 1e-10);
    const { blockVariances, eigenvalues } = fit.details;
    const summed = range(10).map((k) =>
      total(
        Object.entries(fit.blocks).map(
          ([name, block]) => block.varianceExplained[k] * blockVariances[name],
        ),
      ),
    );
    expectClose(summed, eigenvalues, 1e-10);
    expectClose(
      fit.varianceExplained,
      eigenvalues.map((x) => x / total(Object.values(blockVariances))),
      1e-12,
    );
  });

  test("any number of threads gives the same bits", async () => {
    const blocks = { rna: sparse(rna), panel };
    const fits = await Promise.all(
      [1, 2, 7].map((threads) => analyze(mcia, blocks, { solver: "krylov", threads })),
    );
    expect(fits[1]).toEqual(fits[0]);
    expect(fits[2]).toEqual(fits[0]);
  });

  test("samples that another block lacks are left out of a sparse one", async () => {
    const spoiled = mapValues(rna, (x, _, j) => (j === 129 ? Infinity : x));
    const fewer = pick(panel, range(12), range(120));
    const options = { solver: "krylov", components: 4 };
    const expected = await analyze(
      mcia,
      { rna: pick(rna, range(2500), range(120)), panel: fewer },
      options,
    );
    expectSameFit(
      await analyze(mcia, { rna: sparse(spoiled), panel: fewer }, options),
      expected,
      1e-7,
    );
  });

  test("the tensor methods take sparse blocks too", async () => {
    const pair = {
      a: rna,
      b: { ...counts({ features: 2500, samples: 130, seed: 3 }), featureIds: rna.featureIds },
    };
    const compressed = mapBlocks(pair, (block) => sparse(block));
    for (const normalize of ["none", "standardize"]) {
      const options = { normalize, components: 4 };
      expectSameFit(
        await analyze(tica, compressed, options),
        await analyze(tica, pair, options),
        1e-9,
      );
    }
    expectClose(
      (await analyze(rmt, compressed)).joint.eigenvalues,
      (await analyze(rmt, pair)).joint.eigenvalues,
      1e-12,
    );
  });

  test("a fit is saved and loaded whole", async () => {
    const [fit, out] = [
      await analyze(mcia, inputs, { normalize: "standardize" }),
      scratch()("out"),
    ];
    await saveResult(fit, out);
    expect(await loadResult(out)).toEqual(fit);
  });
});

describe.each(["gram", "krylov", "nipals"])("at the edges, with solver %s", (solver) => {
  const thin = pick(panel, [0, 1, 2]);

  test("a block of low rank drops out", async () => {
    const fit = await analyze(mcia, { rna, thin }, { solver, normalize: "center", components: 5 });
    expect(hasNoNaN(fit)).toBe(true);
    expect(fit.details.blockWeights.thin.map((weight) => weight > 0)).toEqual([
      true,
      true,
      true,
      false,
      false,
    ]);
    expect(fit.blocks.thin.loadings.column(4).every((x) => x === 0)).toBe(true);
    expect(fit.warnings).toMatchObject([{ code: "BLOCK_EXHAUSTED" }]);
  });

  test("the default stops at the data's rank, and a request past it is refused", async () => {
    const options = { solver, normalize: "center" };
    const fit = await analyze(mcia, { thin }, options);
    expect([fit.options.components, total(fit.varianceExplained)]).toEqual([
      3,
      expect.closeTo(1, 9),
    ]);
    await expect(analyze(mcia, { thin }, { ...options, components: 4 })).rejects.toThrow(
      /at most 3/,
    );
  });

  test.each([
    ["zeros", sparse(mapValues(rna, () => 0))],
    ["a constant", mapValues(panel, () => 0.1)],
    ["proportional features", mapValues(panel, (_, i, j) => 0.1 * (i + 1) * (j + 1))],
    [
      "proportional features, sparse",
      sparse(mapValues(panel, (_, i, j) => 0.1 * (i + 1) * (j % 3))),
    ],
  ])("a block of %s has no variance", async (_, flat) => {
    await expect(analyze(mcia, { panel, flat }, { solver })).rejects.toMatchObject({
      code: "NO_VARIANCE",
      place: { block: "flat" },
    });
  });

  test("a fit that has not converged says so, with its history", async () => {
    const fit = await analyze(mcia, inputs, { solver, components: 2, maxIterations: 2 });
    expect(fit.convergence).toEqual({ converged: false, iterations: 4 });
    expect(fit.details.history[0][1]).toBeLessThan(fit.details.history[0][0]);
    expect(fit.warnings).toMatchObject([{ code: "NOT_CONVERGED" }]);
  });
});

describe.each([90, 150, 700])("degenerate spectra, with %i samples", (samples) => {
  const unscaled = { normalize: "center", blockScaling: "none" };

  test("an eigenvalue is found as often as it is repeated", async () => {
    // Thirty groups of equal size, each marked by a feature of its own: 29 equal eigenvalues.
    const size = Math.floor(samples / 30);
    const marks = range(30).map((i) => range(30 * size).map((j) => (j % 30 === i ? 1 : 0)));
    const { eigenvalues } = (await analyze(mcia, { marks }, { ...unscaled, components: 29 }))
      .details;
    expectClose(eigenvalues, new Array(29).fill(size / (30 * size - 1)), 1e-9);
  });

  test("once a far larger block is spent, the other is resolved in full", async () => {
    const [few, many] = [randomRows(3, samples, 1), randomRows(100, samples, 2)];
    const at = (scale) =>
      analyze(mcia, { few: few.map((row) => row.map((x) => scale * x)), many }, unscaled);
    const [moderate, extreme] = [await at(1e4), await at(1e8)];
    expectClose(extreme.blocks.many.scores, moderate.blocks.many.scores, 1e-5);
    expect(extreme.convergence.converged).toBe(true);
  });

  test("CPCA gives its training scores back after a block drops out", async () => {
    const blocks = {
      few: randomRows(3, samples, 1).map((row) => row.map((x) => 1e3 * x)),
      many: randomRows(100, samples, 2),
    };
    const fit = await analyze(mcia, blocks, { ...unscaled, deflation: "global" });
    expectColumnsClose(
      (await analyze((dataset) => predict(fit, dataset), blocks)).scores,
      fit.scores,
      1e-6,
    );
  });

  test("a sparse block of low rank and high level ends at its rank", async () => {
    const block = sparse({ values: randomRows(4, samples).map((row) => row.map((x) => x + 1e4)) });
    const fit = await analyze(mcia, { block }, { normalize: "center" });
    expect(fit.componentNames).toHaveLength(4);
    expect(fit.warnings).toMatchObject([{ code: "RANK_REACHED" }]);
  });
});
