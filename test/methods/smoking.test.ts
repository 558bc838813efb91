import { expect, test } from "vitest";
import {
  associate,
  enrich,
  jive,
  loadResult,
  openDataset,
  parafac,
  rmt,
  saveResult,
  tica,
  tpca,
} from "../../lib/index.js";
import { cli, describeWithShared, readJson, scratch, shared } from "../support/files.js";
import {
  aligned,
  analyze,
  expectClose,
  expectColumnsClose,
  transpose,
} from "../support/matrices.js";
import { expectReference, PUBLISHED } from "../support/reference.js";

const inputs = {
  buccal: shared("data/smoking/buccal.tsv.gz"),
  blood: shared("data/smoking/blood.tsv.gz"),
};
const expected = (method) => readJson(shared(`expected/${method}-smoking.json`));

const [samples, known] = ["samples.tsv", "smoking-cpgs.txt"].map((file) =>
  shared("data/smoking", file),
);

async function expectIca(fit, reference, tolerance, options) {
  const mixing = [reference.typeMixing, reference.sampleMixing];
  const sources = reference.sourcesOfFirst20Features.map(transpose);
  const components = expectReference(fit, { mixing, sources }, tolerance, options);

  for (const [name, block] of Object.entries(fit.blocks)) {
    const first = aligned(block.loadings, components).slice(0, 20);
    expectColumnsClose(first, reference.loadingsOfFirst20Features[name], tolerance);
  }

  const inOrder = (rows, field) =>
    components.map(
      ({ index }) => rows.find(({ component }) => component === fit.componentNames[index])[field],
    );
  const counts = async (block, sources) =>
    inOrder(
      (await enrich(fit, { sets: known, top: 62, sources, blocks: [block] })).rows,
      "overlap",
    );
  const { sources: ofSources, ...ofBlocks } = reference.smokingCpgsInTop62;
  for (const [name, hits] of Object.entries(ofBlocks))
    expect(await counts(name, false)).toEqual(hits);
  expect([await counts("source1", true), await counts("source2", true)].sort()).toEqual(
    ofSources.toSorted(),
  );

  for (const [name, pValues] of [
    ["pack_years", reference.packYearsRegressionP],
    ["smoking", reference.smokingKruskalP],
  ]) {
    const { rows } = await associate(fit, { phenotypes: [name], testRule: "paper" });
    const gaps = inOrder(rows, "pValue").map((p, k) => Math.abs(Math.log(p / pValues[k])));
    expect(Math.max(...gaps)).toBeLessThan(10 * tolerance);
  }
  const path = scratch();
  const { findings } = await saveResult(fit, path("out"), { testRule: "paper" });
  const best = reference.packYearsRegressionP.indexOf(Math.min(...reference.packYearsRegressionP));
  expect(findings[0].text).toMatch(
    new RegExp(
      `^IC${components[best].index + 1} (rises|falls) with pack_years.*differs by smoking`,
    ),
  );
}

describeWithShared("the smoking study matches R", () => {
  test("RMT", async () => {
    const [result, reference] = [
      await analyze(rmt, inputs, { rankRule: "paper" }),
      expected("rmt"),
    ];
    for (const [name, spectrum] of Object.entries(reference.blocks)) {
      const own = result.blocks[name];
      expect(own.dimension).toBe(spectrum.dimension);
      const gaps = own.eigenvalues.map((value, k) => value - spectrum.eigenvalues[k]);
      gaps.push(own.upperEdge - spectrum.upperEdge);
      expect(Math.max(...gaps.map(Math.abs))).toBeLessThan(1e-9);
    }
    expect([result.joint.dimension, result.dimension]).toEqual([reference.joint, 14]);
  });

  test("tPCA", async () => {
    const [fit, reference] = [await analyze(tpca, inputs, PUBLISHED), expected("tpca")];
    expectClose(fit.details.modes[0].eigenvalues, reference.typeEigenvalues, 1e-9);
    expectClose(fit.details.sampleEigenvalues, reference.sampleEigenvalues, 1e-9);
    const mixing = [reference.typeVectors, reference.sampleVectors];
    const sources = reference.sourcesOfFirst20Features.map(transpose);
    expectReference(fit, { mixing, sources }, 1e-7);
  });

  test("tWFOBI, from the command line", async () => {
    const out = scratch()("out");
    const run = cli(
      "tica",
      `buccal=${inputs.buccal}`,
      `blood=${inputs.blood}`,
      "--samples",
      samples,
      ..."--algorithm fobi --normalize none --rank-rule paper".split(" "),
      "--out",
      out,
    );
    expect([run.status, run.stderr]).toEqual([0, ""]);
    await expectIca(await loadResult(out), expected("twfobi"), 1e-6);
  });

  test("tWJADE", async () => {
    const dataset = await openDataset(inputs, { samples });
    const fit = await tica(dataset, PUBLISHED).finally(() => dataset.close());
    expect(fit.convergence.converged).toBe(true);
    await expectIca(fit, expected("twjade"), 1e-3, { reorder: true });
  });
});

describeWithShared("the smoking study, with no options", () => {
  const mostKnown = async (fit, only) =>
    Math.max(...(await enrich(fit, { sets: known, top: 62, only })).rows.map((row) => row.overlap));

  test("tica puts 55 of the 62 CpGs in one component", async () => {
    const out = scratch()("out");
    const run = cli("tica", `buccal=${inputs.buccal}`, `blood=${inputs.blood}`, "--out", out);
    expect([run.status, run.stderr]).toEqual([0, ""]);
    expect(await mostKnown(out)).toBeGreaterThanOrEqual(55);
  });

  test("JIVE finds smoking to be what the tissues share", async () => {
    const fit = await analyze(jive, inputs);
    expect(fit.options.components).toBe(1);
    expect(await mostKnown(fit, ["Joint1"])).toBeGreaterThanOrEqual(55);
  });

  test("PARAFAC converges, and is not degenerate", async () => {
    const { convergence, warnings, scores } = await analyze(parafac, inputs);
    expect([convergence.converged, warnings]).toEqual([true, []]);
    expect(scores.columns).toBeGreaterThan(3);
  });
});
