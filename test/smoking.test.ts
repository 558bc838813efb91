import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadResult, rmt, tica, topFeatures, tpca } from "../lib/index.js";
import { cli, describeWithShared, readJson, scratch, shared } from "./support/files.js";
import {
  aligned,
  analyze,
  expectClose,
  expectColumnsClose,
  transpose,
} from "./support/matrices.js";
import { expectReference } from "./support/reference.js";

const inputs = {
  buccal: shared("data/smoking/buccal.tsv.gz"),
  blood: shared("data/smoking/blood.tsv.gz"),
};
const expected = (method) => readJson(shared(`expected/${method}-smoking.json`));

function expectIca(fit, reference, tolerance, options) {
  const mixing = [reference.typeMixing, reference.sampleMixing];
  const sources = reference.sourcesOfFirst20Features.map(transpose);
  const components = expectReference(fit, { mixing, sources }, tolerance, options);

  const known = new Set(readFileSync(shared("data/smoking/smoking-cpgs.txt"), "utf8").split("\n"));
  for (const [name, block] of Object.entries(fit.blocks)) {
    const first = aligned(block.loadings, components).slice(0, 20);
    expectColumnsClose(first, reference.loadingsOfFirst20Features[name], tolerance);
    const hits = topFeatures(block, 62).map((top) => top.filter(({ id }) => known.has(id)).length);
    expect(components.map(({ index }) => hits[index])).toEqual(reference.smokingCpgsInTop62[name]);
  }
}

describeWithShared("the smoking study matches R", () => {
  test("RMT", async () => {
    const [result, reference] = [await analyze(rmt, inputs), expected("rmt")];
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
    const [fit, reference] = [await analyze(tpca, inputs), expected("tpca")];
    expectClose(fit.details.modes[0].eigenvalues, reference.typeEigenvalues, 1e-9);
    expectClose(fit.details.sampleEigenvalues, reference.sampleEigenvalues, 1e-9);
    const mixing = [reference.typeVectors, reference.sampleVectors];
    const sources = reference.sourcesOfFirst20Features.map(transpose);
    expectReference(fit, { mixing, sources }, 1e-7);
  });

  test("tWFOBI, from the command line", async () => {
    const out = scratch()("out");
    const run = cli("tica", `buccal=${inputs.buccal}`, `blood=${inputs.blood}`, "--out", out);
    expect([run.status, run.stderr]).toEqual([0, ""]);
    expectIca(await loadResult(out), expected("twfobi"), 1e-6);
  });

  test("tWJADE", async () => {
    const fit = await analyze(tica, inputs, { algorithm: "jade" });
    expect(fit.convergence.converged).toBe(true);
    expectIca(fit, expected("twjade"), 1e-3, { reorder: true });
  });
});
