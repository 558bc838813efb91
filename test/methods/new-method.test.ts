/* The least that a method has to be, and all that it gets from its registration. */

import { readFileSync } from "node:fs";
import * as v from "valibot";
import { expect, test } from "vitest";
import { described, wholeNumber } from "../../lib/core/options.js";
import { preparationOptions } from "../../lib/dataset/options.js";
import { drivers, loadResult, predict, saveResult, stability } from "../../lib/index.js";
import { Matrix } from "../../lib/linalg/matrix.js";
import { decompose } from "../../lib/methods/decompose.js";
import { componentNames, withSigns } from "../../lib/methods/decomposition.js";
import { seedAndControls } from "../../lib/methods/method.js";
import { methods } from "../../lib/methods/registry.js";
import { gramValues } from "../../lib/prepare/footprint.js";
import { Gram } from "../../lib/prepare/gram.js";
import { gramsOf } from "../../lib/prepare/pipeline.js";
import { scratch } from "../support/files.js";
import { analyze, expectClose, planted } from "../support/matrices.js";

const toyOptions = v.strictObject({
  components: described(v.optional(wholeNumber(1), 2), "how many to find"),
  ...preparationOptions.entries,
  ...seedAndControls,
});

const toyMethod = {
  name: "toy",
  summary: "PCA of the blocks, stacked",
  title: () => "stacked PCA",
  citations: ["Pearson K (1901)."],
  examples: ["--components 3"],
  options: toyOptions,
  details: v.object({}),
  plan: (settings) => ({
    settings,
    footprint: { name: "Toy", values: gramValues },
    solve: (data, run) => solve(data, settings, run),
  }),
};

const toy = (dataset, options) => decompose(toyMethod, dataset, options);

async function solve(prepared, settings, run) {
  const grams = await gramsOf(prepared, run);
  const { values, vectors } = await Gram.sum(grams).eigen(settings.components, run);
  const scores = withSigns(vectors);
  const toScores = Matrix.identity(scores.columns).map((one, k) => one / values[k]);
  const shares = await run.mapSerial(grams, async (gram) =>
    Array.from(
      scores.transposedTimes(await gram.times(scores, run)).diagonal(),
      (x) => x / gram.trace,
    ),
  );
  return {
    componentNames: componentNames("PC", scores.columns),
    scores,
    blocks: await run.mapSerial(prepared.blocks, async ({ x }, part, t) => ({
      loadings: await x.times(scores, part),
      varianceExplained: shares[t],
      toScores,
    })),
    varianceExplained: Array.from(
      values.subarray(0, scores.columns),
      (x) => x / Gram.sum(grams).trace,
    ),
    convergence: { converged: true, iterations: 0 },
    warnings: [],
    details: {},
  };
}

test("a method that is only registered is measured, saved, reported and predicted with", async () => {
  methods.toy = toyMethod;
  const [{ inputs }, path] = [planted(), scratch()];
  const fit = await analyze(
    async (dataset) => stability(await toy(dataset, {}), dataset, { splits: 2 }),
    inputs,
  );
  await saveResult(fit, path("out"));
  expect(await loadResult(path("out"))).toEqual(fit);
  expect((await drivers(path("out"))).counts).toHaveLength(2 * Object.keys(inputs).length);
  const prediction = await analyze((dataset) => predict(path("out"), dataset), inputs);
  expectClose(prediction.scores, fit.scores, 1e-10);

  const [page] = /<main>.*<\/main>/s.exec(readFileSync(path("out", "report.html"), "utf8"));
  expect(page).toContain("by stacked PCA [1]");
  expect(page).not.toMatch(/undefined|no spectrum/);
});
