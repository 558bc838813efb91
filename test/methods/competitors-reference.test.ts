import { describe, expect, test } from "vitest";
import { adjustedRand } from "../../bench/calibration/clusters.js";
import { Run } from "../../lib/core/run.js";
import { inverseOrder } from "../../lib/core/vector.js";
import { cca, icluster, jive, openDataset, parafac } from "../../lib/index.js";
import { matchedFeatures, matchedSamples } from "../../lib/methods/cca/orientations.js";
import { searchFor, tune } from "../../lib/methods/cca/permutations.js";
import { testSignificance } from "../../lib/methods/cca/significance.js";
import { startsOf } from "../../lib/methods/cca/vectors.js";
import { prepare } from "../../lib/prepare/pipeline.js";
import { idOrder } from "../../lib/stats/random.js";
import { describeWithShared, readJson, shared } from "../support/files.js";
import {
  aligned,
  alignment,
  analyze,
  expectClose,
  expectColumnsClose,
  mapBlocks,
  rowsOf,
  transpose,
} from "../support/matrices.js";

const flat = (x) => Array.from(rowsOf(x)).flat();
const worst = (actual, expected, error) => {
  const [a, b] = [flat(actual), flat(expected)];
  expect(a.length).toBe(b.length);
  return Math.max(...a.map((x, i) => Math.abs(error(x, b[i]))));
};
const expectWithin = (actual, expected, tolerance) =>
  expect(worst(actual, expected, (x, y) => x - y)).toBeLessThan(tolerance);
const expectRelative = (actual, expected, tolerance) =>
  expect(worst(actual, expected, (x, y) => x / y - 1)).toBeLessThan(tolerance);
const upToSign = (actual, expected) => aligned(actual, alignment(actual, expected));
const splitOf = (fit, part) => Object.values(fit.details.varianceSplit).map((own) => own[part]);
const columnsOf = (fit, owner) =>
  fit.scores.pickColumns(fit.details.owners.flatMap((own, k) => (own === owner ? [k] : [])));
const blockWeightsOf = (fit) => Object.values(fit.details.blockWeights);

/** Both vectors of a component may flip, but only together. */
function expectCanonical(fit, weights, tolerance) {
  const field = fit.options.match === "samples" ? "loadings" : "scores";
  const ours = Object.values(fit.blocks).map((block) => block[field]);
  const signs = alignment(ours[0], weights[0]);
  for (const [t, own] of ours.entries()) expectWithin(aligned(own, signs), weights[t], tolerance);
}

describe("against R on synthetic blocks", () => {
  const fixture = readJson(new URL("../fixtures/competitors.json", import.meta.url));
  const blocks = mapBlocks(fixture.blocks, (values) => ({ values }));
  const jiveAs = ({ blocks: names, rank, ranks }, options) =>
    analyze(jive, Object.fromEntries(names.map((name) => [name, blocks[name]])), {
      components: rank,
      individual: Object.fromEntries(names.map((name, t) => [name, ranks[t]])),
      ...options,
    });

  test.each(fixture.jive.free)("JIVE of $blocks", async (expected) => {
    const fit = await jiveAs(expected, { orthogonal: false });
    for (const part of ["joint", "individual"])
      expectWithin(splitOf(fit, part), expected[part], 1e-8);
    const bases = [expected.jointBasis, ...expected.individualBases];
    for (const [i, owner] of [null, ...expected.blocks].entries()) {
      expectWithin(upToSign(columnsOf(fit, owner), bases[i]), bases[i], 1e-7);
    }
  });

  test("orthogonal JIVE of three blocks, as far as R's other start allows", async () => {
    const { orthogonal: expected } = fixture.jive;
    const fit = await jiveAs(expected);
    for (const part of ["joint", "individual"])
      expectWithin(splitOf(fit, part), expected[part], 0.02);
  });

  test("JIVE's ranks by permutation", async () => {
    const { options } = await analyze(jive, blocks, { ranksBy: "permutation" });
    expect({ rank: options.components, ranks: Object.values(options.individual) }).toEqual(
      fixture.jive.permutation,
    );
  });

  test.each(fixture.parafac)(
    "PARAFAC of $values.length blocks",
    async ({ values, A, B, C, SSE, corcondia }) => {
      const inputs = Object.fromEntries(values.map((own, t) => [`t${t}`, { values: own }]));
      const fit = await analyze(parafac, inputs, { components: 3, normalize: "none" });
      expectRelative([fit.details.residualSquares], [SSE], 1e-10);
      expectWithin([fit.details.coreConsistency], [corcondia], 1e-4);
      expectWithin(upToSign(blockWeightsOf(fit), A), A, 1e-5);
      const signs = alignment(fit.scores, B);
      expectWithin(aligned(fit.scores, signs), B, 1e-5);
      for (const [t, { loadings }] of Object.values(fit.blocks).entries()) {
        expectColumnsClose(
          aligned(loadings, signs),
          C.map((row) => row.map((x, r) => x * A[t][r])),
          1e-4,
        );
      }
    },
  );

  const expectPair = async (inputs, { penalties: [a, b], weights, d, cors }, match) => {
    const fit = await analyze(cca, inputs, { components: 3, penalty: { a, b }, match });
    expectCanonical(fit, weights, 1e-5);
    expectRelative(fit.details.covariances, d, 1e-6);
    expectWithin(fit.details.correlations, cors, 1e-6);
  };

  test.each(fixture.cca.samples)("CCA with penalties $penalties", (expected) =>
    expectPair({ a: blocks.a, b: blocks.b }, expected, "samples"),
  );

  test("sparse CCA of matched features", () =>
    expectPair(
      { a: { values: blocks.a.values.slice(0, 35) }, b: blocks.b },
      fixture.cca.features,
      "features",
    ));

  test.each(fixture.cca.multiple)(
    "multiple CCA with penalty $penalty",
    async ({ penalty, weights, cors }) => {
      const fit = await analyze(cca, blocks, { components: 2, penalty });
      expectCanonical(fit, weights, 1e-5);
      // PMA adds up the three pairs' correlations.
      expectWithin(
        fit.details.correlations.map((mean) => 3 * mean),
        cors,
        1e-5,
      );
    },
  );
});

describeWithShared("against R on public data", () => {
  const reference = (name) => readJson(shared(`expected/${name}.json`));
  const smoking = {
    buccal: shared("data/smoking/buccal.tsv.gz"),
    blood: shared("data/smoking/blood.tsv.gz"),
  };

  test.each([
    ["orthogonalZeroStart", {}],
    ["orthogonalZeroStart", { accelerate: false }],
    ["nonOrthogonal", { orthogonal: false }],
  ])("JIVE: %s %j", async (name, options) => {
    const { blockScale, [name]: expected } = reference("jive-smoking");
    const fit = await analyze(jive, smoking, { components: 3, individual: 4, ...options });
    for (const [part, shares] of Object.entries(expected.varianceExplained))
      expectWithin(splitOf(fit, part), shares, 1e-8);
    expectRelative(
      fit.details.singularValues,
      [expected.jointSingularValues, ...expected.individualSingularValues],
      1e-8,
    );
    const basis = transpose(expected.jointBasis);
    expectWithin(upToSign(columnsOf(fit, null), basis), basis, 1e-7);
    expectRelative(Object.values(fit.details.blockScales), blockScale, 1e-12);
  });

  test("JIVE is near the unmodified package's result", async () => {
    const { packageStart: expected } = reference("jive-smoking");
    const fit = await analyze(jive, smoking, { components: 3, individual: 4 });
    for (const [part, shares] of Object.entries(expected.varianceExplained))
      expectWithin(splitOf(fit, part), shares, 0.02);
    expectRelative(fit.details.singularValues.slice(0, 3), expected.jointSingularValues, 0.03);
  });

  test.each([1, 2, 3])("PARAFAC at the default tolerance, seed %i", async (seed) => {
    const expected = reference("parafac-smoking");
    const fit = await analyze(parafac, smoking, { components: 4, seed });
    const { residualSquares, rSquared, featureNorms, coreConsistency } = fit.details;
    expectRelative([residualSquares, rSquared], [expected.SSE, expected.Rsq], 1e-10);
    const [types, samples] = [expected.typeFactors, expected.sampleFactors].map(transpose);
    expectWithin(upToSign(blockWeightsOf(fit), types), types, 1e-4);
    expectWithin(upToSign(fit.scores, samples), samples, 2e-3);
    expectRelative(featureNorms, expected.featureFactorNorms, 1e-3);
    expectWithin([coreConsistency], [expected.corcondia], 1e-6);
    expect(fit.warnings).toEqual([]);
  });

  test("the paper's ranks on the smoking data", async () => {
    const brief = { maxIterations: 2, rankRule: "paper" };
    expect((await analyze(jive, smoking, brief)).options).toMatchObject({
      components: 11,
      individual: { buccal: 9, blood: 14 },
    });
    expect((await analyze(parafac, smoking, brief)).options.components).toBe(9 + 14 - 11);
    expect((await analyze(cca, smoking, brief)).options.components).toBe(11);
  });

  test("iCluster", async () => {
    const expected = reference("icluster-breast");
    const breast = {
      mrna: shared("data/breast-chr17/mrna.tsv.gz"),
      dna: shared("data/breast-chr17/dna.tsv.gz"),
    };
    const fit = await analyze(icluster, breast, { clusters: 4, lambda: 0.2 });
    expect(fit.convergence).toEqual({ converged: true, iterations: expected.steps });
    const [z, w] = [expected.expZ, expected.W].map(transpose);
    const signs = alignment(fit.scores, z);
    const blocks = Object.values(fit.blocks);
    const loadings = blocks.flatMap((block) => aligned(block.loadings, signs));
    expectWithin(aligned(fit.scores, signs), z, 1e-8);
    expectWithin(loadings, w, 1e-8);
    expect(transpose(loadings).map((own) => own.filter((x) => x !== 0).length)).toEqual(
      expected.nonzeroW,
    );
    expectRelative(
      blocks.flatMap(({ predictor }) => [...predictor.noise]),
      expected.PSI,
      1e-8,
    );
    expect(
      new Set(fit.clustering.labels.map((label, j) => `${label} ${expected.clusters[j]}`)).size,
    ).toBe(4);
    expectWithin([fit.details.pod], [expected.POD], 1e-10);
  });

  test("iCluster's default fills its factors on beta values, where λ = 0.2 does not", async () => {
    const sizes = ({ details }) =>
      details.nonZero.buccal.map((count, j) => count + details.nonZero.blood[j]);
    const fit = await analyze(icluster, smoking);
    expect(Math.min(...sizes(fit))).toBeGreaterThanOrEqual(5);
    const fixed = await analyze(icluster, smoking, { clusters: 6, lambda: 0.2 });
    expect(Math.min(...sizes(fixed))).toBe(0);
    expect(fixed.warnings).toMatchObject([{ code: "EMPTY_FACTORS" }]);
  });

  test("iCluster's default finds the breast cancer subtypes", async () => {
    const file = (name) => shared(`data/tcga-breast/train-${name}`);
    const dataset = await openDataset(
      Object.fromEntries(
        ["mrna", "mirna", "protein"].map((name) => [name, file(`${name}.tsv.gz`)]),
      ),
      { samples: file("samples.tsv") },
    );
    const { clustering, phenotypes, warnings } = await icluster(dataset);
    dataset.close();
    expect(adjustedRand(clustering.labels, phenotypes.at(-1).values)).toBeGreaterThan(0.9);
    expect(warnings).toEqual([]);
  });

  describe.each(["samples", "features"])("CCA of matched %s", (match) => {
    const expectedFor = () => reference("cca-smoking")[`${match}Matched`];
    const withOrientation = async (isPenalized, use) => {
      const [dataset, run] = [await openDataset(smoking), Run.start({})];
      const preparation = {
        normalize: match === "samples" ? "standardize" : "none",
        missing: "fail",
        maxMissing: 0,
      };
      const footprint = { name: "CCA", values: () => 0 };
      const prepared = await prepare(
        dataset,
        preparation,
        { footprint, sharesFeatures: match === "features" },
        run,
      );
      await use(
        await (match === "samples"
          ? matchedSamples(prepared, isPenalized, 3, undefined, run)
          : matchedFeatures(prepared, run)),
        run,
        match === "samples"
          ? idOrder(prepared.sampleIds)
          : await prepared.blocks[0].featureIds.order(run),
      );
      dataset.close();
    };

    test.each([
      ["dense", 1e-10, 1e-10],
      ["sparse", 1e-6, 1e-5],
    ])("%s", async (kind, tolerance, ofWeights) => {
      const { penalty, u, v, d, cors, nonzeroU, nonzeroV } = expectedFor()[kind];
      const fit = await analyze(cca, smoking, { components: 3, penalty: penalty[0], match });
      expectCanonical(fit, [u, v].map(transpose), ofWeights);
      expectRelative(fit.details.covariances, d, tolerance);
      expectWithin(fit.details.correlations, cors, tolerance);
      if (kind === "sparse")
        expect(fit.details.nonZero).toEqual({ buccal: nonzeroU, blood: nonzeroV });
    });

    const kinds = [
      ["dDense", 1, 1e-10],
      ["dSparse", 0.3, 1e-6],
    ].slice(0, match === "samples" ? 2 : 1);
    test.each(kinds)("R's permutations give its %s", (kind, penalty, tolerance) =>
      withOrientation(penalty < 1, async (orientation, run, sorted) => {
        const { permuted } = expectedFor();
        const draws = permuted.order.map((order) => drawOf(order, sorted));
        const search = searchFor(orientation, [penalty, penalty], {
          tolerance: 1e-6,
          maxIterations: 1000,
        });
        const cross = await (await orientation.arrange(undefined, run)).crossProducts();
        const test = { orientation, cross, starts: await startsOf(cross, 3, run), search, draws };
        const { permutedCovariances } = await testSignificance(test, "paper", run);
        expectRelative(permutedCovariances, permuted[kind], tolerance);
      }),
    );

    if (match === "features") return;
    test("R's permutations give its tuning", () =>
      withOrientation(true, async (orientation, run, sorted) => {
        const { zRow, penalties, cors, zstats } = expectedFor().tuning;
        const starts = await startsOf(
          await (await orientation.arrange(undefined, run)).crossProducts(),
          1,
          run,
        );
        const draws = zRow.map((order) => drawOf(inverseOrder(Int32Array.from(order)), sorted));
        const trials = await tune(orientation, starts, draws, 1e-6, run);
        expectClose(
          trials.map(({ penalty }) => penalty),
          penalties,
          1e-12,
        );
        expectWithin(
          trials.map(({ correlation }) => correlation),
          cors,
          1e-6,
        );
        expectWithin(
          trials.map(({ z }) => z),
          zstats,
          1e-6,
        );
        const tuned = await analyze(cca, smoking, { components: 1, penalty: "auto" });
        expect(tuned.options.penalty).toBe(expectedFor().tuning.bestPenalty);
      }));
  });
});

/** The random numbers with which our shuffle of IDs that are `sorted` so gives this permutation. */
function drawOf(wanted, sorted) {
  const places = inverseOrder(sorted);
  const left = Array.from(sorted, (j) => places[wanted[j]]);
  const choices = [];
  for (let i = left.length - 1; i >= 0; i--) {
    choices[i] = left.indexOf(i);
    left[choices[i]] = left[i];
    left.pop();
  }
  return () => ({ below: (count) => choices[count - 1] });
}
