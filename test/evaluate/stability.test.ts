import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  cca,
  icluster,
  jive,
  loadResult,
  mcia,
  parafac,
  simulate,
  stability,
  tica,
  tpca,
} from "../../lib/index.js";
import { positiveInverse } from "../../lib/linalg/inverse.js";
import { describeWithBrowser, drawAll, openPage } from "../support/browser.js";
import { cellsOf, cli, scratch, tableText, write } from "../support/files.js";
import {
  analyze,
  cosine,
  expectClose,
  mapBlocks,
  mapValues,
  pick,
  planted,
  randomRows,
  range,
  shuffled,
} from "../support/matrices.js";

const { inputs, mixing } = planted({ features: 2000, samples: 60, sources: 3 });
const measure = (method, options, more, blocks = inputs) =>
  analyze(
    async (dataset) => stability(await method(dataset, options), dataset, { splits: 4, ...more }),
    blocks,
  );

/** Whether each component's scores lie in the span of the planted ones. */
function arePlanted({ scores }) {
  const inverse = positiveInverse(mixing.transposedTimes(mixing));
  const inSpan = mixing.times(inverse).times(mixing.transposedTimes(scores));
  return range(scores.columns).map((k) => cosine(scores.column(k), inSpan.column(k)) > 0.9);
}

describe.each(["features", "samples"])("in halves of the %s", (resample) => {
  test("tensor ICA's planted components score high, and its noise low", async () => {
    const fit = await measure(tica, { normalize: "none", components: 7 }, { resample });
    const isPlanted = arePlanted(fit);
    expect(isPlanted.filter(Boolean)).toHaveLength(3);
    for (const [k, score] of fit.stability.scores.entries()) {
      if (isPlanted[k]) expect(score).toBeGreaterThan(0.9);
      else expect(score).toBeLessThan(0.5);
    }
  });

  test.each([
    ["tpca", tpca, { components: 4 }],
    ["mcia", mcia, { components: 4, normalize: "center" }],
    ["jive", jive, { components: 2, individual: 1 }],
    ["parafac", parafac, { components: 2, minGain: 1e-4 }],
    ["icluster", icluster, { clusters: 3 }],
    ["cca", cca, { components: 4 }],
  ])("nothing that %s finds in pure noise scores high", async (_, method, options) => {
    const noise = mapBlocks(inputs, (block, _name, t) => ({
      ...block,
      values: randomRows(2000, 60, t + 1),
    }));
    expect(
      Math.max(
        ...(await measure(method, options, { resample, splits: 3 }, noise)).stability.scores,
      ),
    ).toBeLessThan(0.5);
  });

  test("the files' order and a few missing values change little", async () => {
    const options = [tica, { algorithm: "jade", components: 3 }, { resample }];
    const { scores } = (await measure(...options)).stability;
    const moved = mapBlocks(inputs, (block, _, t) =>
      pick(block, shuffled(2000, t + 1), shuffled(60, t + 5)),
    );
    expectClose((await measure(...options, moved)).stability.scores, scores, 1e-6);
    const gappy = mapBlocks(inputs, (block) =>
      mapValues(block, (x, i, j) => (i % 100 === 0 && j % 6 === 0 ? Number.NaN : x)),
    );
    expectClose((await measure(...options, gappy)).stability.scores, scores, 0.02);
  });
});

test("a planted source scores high where the rank leaves out its equal", async () => {
  const { blocks } = await simulate({ noise: 1 });
  const measure = async (dataset) =>
    stability(await tica(dataset, { normalize: "none", components: 2 }), dataset);
  expect(Math.min(...(await analyze(measure, blocks)).stability.scores)).toBeGreaterThan(0.8);
});

test("a fit of other data is refused", async () => {
  const fit = await analyze(tpca, inputs);
  const fewer = mapBlocks(inputs, (block) => pick(block, range(1000)));
  await expect(analyze((dataset) => stability(fit, dataset), fewer)).rejects.toMatchObject({
    code: "BLOCK_MISMATCH",
  });
});

describeWithBrowser("a method's command", () => {
  const operands = (path) => [
    ...Object.entries(inputs).map(
      ([name, block]) => `${name}=${write(path(name), tableText(cellsOf(block)))}`,
    ),
    "--out",
    path("out"),
  ];

  test("puts stability into the result and the report", async () => {
    const path = scratch();
    const { stdout } = cli(
      "tica",
      ...operands(path),
      "--algorithm",
      "jade",
      "--components",
      "5",
      "--stability",
      "3",
    );
    expect(stdout).toMatch(/stability.*\n +IC1 .* (0\.9\d|1\.00) /);
    const { stability: stored } = await loadResult(path("out"));
    expect(stored).toEqual(
      (await measure(tica, { algorithm: "jade", components: 5 }, { splits: 3 })).stability,
    );
    expect(readFileSync(path("out/report.html"), "utf8")).toContain(
      "3 of the 5 components return well",
    );
    expect(await drawAll(await openPage(path("out/report.html")))).toContain("stability");
  });

  test("keeps the fit where half of the samples are too few", () => {
    const { status, stderr } = cli(
      "tpca",
      ...operands(scratch()),
      "--components",
      "40",
      "--stability",
      "2",
      "--resample",
      "samples",
    );
    expect([status, stderr]).toEqual([
      0,
      expect.stringMatching(
        /Stability was not measured. Half of the samples cannot be fitted: 40 components/,
      ),
    ]);
  });
});
