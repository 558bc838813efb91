import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { rmt, tica, tpca } from "../../lib/index.js";
import { readJson, root } from "../support/files.js";
import { analyze, expectClose, ids } from "../support/matrices.js";
import { expectReference, PUBLISHED } from "../support/reference.js";

const fixtures = readJson(join(root, "test/fixtures/tensor.json"));

describe.each(["threeBlocks", "threeModes", "reducedMode"])("%s, against R", (name) => {
  const fixture = fixtures[name];
  const modes = ["tissue", "time"].slice(0, fixture.sizes.length);
  const names = modes
    .map((mode, m) => ids(mode, fixture.sizes[m]))
    .reduce((outer, inner) => outer.flatMap((a) => inner.map((b) => `${a}.${b}`)));
  const inputs = Object.fromEntries(names.map((block, t) => [block, fixture.blocks[t]]));
  const options = {
    ...PUBLISHED,
    modes,
    ranks: Object.fromEntries(modes.map((mode, m) => [mode, fixture.ranks[m]])),
    components: fixture.ranks.at(-1),
  };

  test("RMT", async () => {
    const { blocks, joint } = await analyze(rmt, inputs, PUBLISHED);
    const { details } = await analyze(tpca, inputs, options);
    const pairs = names.flatMap((block, t) => [
      [blocks[block], fixture.rmt[t]],
      [details.rmt[block], fixture.rmt[t]],
    ]);
    for (const [own, reference] of [...pairs, [joint, fixture.joint]]) {
      expect(own.dimension).toBe(reference.dimension);
      expectClose(own.eigenvalues, reference.eigenvalues, 1e-11);
    }
  });

  test("tPCA", async () => {
    const fit = await analyze(tpca, inputs, options);
    const { modes: found, sampleEigenvalues } = fit.details;
    for (const [m, own] of [
      ...found.map((mode) => mode.eigenvalues),
      sampleEigenvalues,
    ].entries()) {
      expectClose(own, fixture.tpca.eigenvalues[m], 1e-11);
    }
    expectReference(fit, fixture.tpca, 1e-9);
  });

  test.each([
    ["fobi", { algorithm: "fobi" }],
    ["normedFobi", { algorithm: "fobi", normed: true }],
  ])("%s", async (variant, more) => {
    expectReference(await analyze(tica, inputs, { ...options, ...more }), fixture[variant], 1e-9);
  });

  test.each([
    ["jade", {}],
    ["band1", { band: 1 }],
    ["band2", { band: 2 }],
  ])("%s", async (variant, more) => {
    const fit = await analyze(tica, inputs, { ...options, algorithm: "jade", ...more });
    expectReference(fit, fixture[variant], 1e-6, { reorder: true });
  });
});
