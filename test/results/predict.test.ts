import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { mcia, predict, saveResult, tica, tpca } from "../../lib/index.js";
import { cellsOf, cliPath, node, scratch, tableText, write } from "../support/files.js";
import {
  analyze as analyzeOpened,
  counts,
  expectClose,
  expectColumnsClose,
  mapBlocks,
  mapValues,
  pick,
  range,
  shuffled,
  sparse,
  total,
} from "../support/matrices.js";

const analyze = (method, blocks, options) =>
  analyzeOpened(method, blocks, options, { transform: "none" });
const a = mapValues(counts({ samples: 40 }), (x, i, j) => (i === 0 && j < 3 ? -0.5 : x));
const all = { a, b: { ...counts({ samples: 40, seed: 2 }), featureIds: a.featureIds } };
const samples = (columns, rows = range(300)) =>
  mapBlocks(all, (block) => pick(block, rows, columns));
const training = samples(range(30));
const later = range(40).slice(30);
const scored = (fit, blocks, options) =>
  analyze((dataset) => predict(fit, dataset, options), blocks);

describe.each([
  ["MCIA", mcia, {}],
  [
    "CPCA",
    mcia,
    { deflation: "global", normalize: "standardize", blockScaling: "largest-singular-value" },
  ],
  ["centred MCIA", mcia, { normalize: "center", blockScaling: "feature-count" }],
  ["tPCA", tpca, {}],
  ["tICA", tica, {}],
  ["standardised tICA of one mode's rank", tica, { normalize: "standardize", ranks: { block: 1 } }],
])("%s", (_, method, more) => {
  const options = { components: 4, ...more };
  const fitted = (blocks = training) => analyze(method, blocks, options);

  test("training samples get their scores back, also with gaps or a large offset", async () => {
    const gappy = mapBlocks(training, (block) =>
      mapValues(block, (x, i, j) => (i === 5 || (i + j) % 53 === 0 ? Number.NaN : x)),
    );
    const raised = mapBlocks(training, (block) => mapValues(block, (x) => x + 1e6));
    for (const [blocks, tolerance] of [
      [training, 1e-10],
      [gappy, 1e-10],
      [raised, 1e-7],
    ]) {
      const fit = await fitted(blocks);
      expectColumnsClose((await scored(fit, blocks)).scores, fit.scores, tolerance);
    }
  });

  test("a sample scores the same alone, in a batch, shuffled, sparse, or from a folder", async () => {
    const [fit, folder] = [await fitted(), scratch()("fit")];
    await saveResult(fit, folder);
    const { scores } = await scored(fit, samples(later));
    expectClose((await scored(fit, samples([33]))).scores, [scores.row(3)], 1e-12);
    const mixed = mapBlocks(samples(later, shuffled(300, 1)), (block) => sparse(block, "csc"));
    expectClose((await scored(fit, mixed)).scores, scores, 1e-12);
    expect((await scored(folder, samples(later))).scores).toEqual(scores);
  });

  test("blocks without IDs are matched by position, also past a dropped feature", async () => {
    const bare = mapBlocks(
      training,
      (block) => mapValues(block, (x, i) => (i === 5 ? Number.NaN : x)).values,
    );
    const [fit, folder] = [await fitted(bare), scratch()("fit")];
    await saveResult(fit, folder);
    expectColumnsClose((await scored(folder, bare)).scores, fit.scores, 1e-10);
    await expect(
      scored(
        folder,
        mapBlocks(bare, (rows) => rows.slice(1)),
      ),
    ).rejects.toThrow(/by equal size/);
  });

  test("absent features count as their training means, and unknown ones not at all", async () => {
    const fit = await fitted();
    const filled = mapBlocks(samples(later), (block, name) =>
      mapValues(block, (x, i) => (i < 30 ? total(training[name].values[i]) / 30 : x)),
    );
    const renamed = mapBlocks(samples(later), (block) => ({
      ...block,
      featureIds: block.featureIds.map((id, i) => (i < 30 ? `other${i}` : id)),
    }));
    const prediction = await scored(fit, renamed);
    expectClose(prediction.scores, (await scored(fit, filled)).scores, 1e-12);
    expect(prediction.inputs).toMatchObject([{ absentFeatures: 30, unmatchedFeatures: 30 }, {}]);
    expect(prediction.warnings.map(({ code }) => code)).toEqual([
      "FEATURES_ABSENT",
      "FEATURES_ABSENT",
    ]);
  });
});

test("a new sample's tensor scores are its least squares on the loadings, once centred", async () => {
  const fit = await analyze(tica, training, { components: 4, normalize: "none" });
  const { scores } = await scored(fit, samples([35]));
  const gradient = range(4).map((k) =>
    total(
      Object.entries(fit.blocks).flatMap(([name, { loadings }]) => {
        const column = all[name].values.map((row) => row[35]);
        const fitted = loadings.times(scores.transposed()).data;
        return column.map((x, i) => (x - total(column) / 300 - fitted[i]) * loadings.get(i, k));
      }),
    ),
  );
  expect(Math.max(...gradient.map(Math.abs))).toBeLessThan(1e-9);
});

test("a new sample's column profile takes only its own sum from itself", async () => {
  const fit = await analyze(mcia, training, { blockScaling: "none", components: 3 });
  const expected = range(3).map((k) =>
    total(
      Object.entries(fit.blocks).flatMap(([name, { loadings }]) => {
        const floor = name === "a" ? -1 : 0;
        const sums = training[name].values.map((row) => total(row) - 30 * floor);
        const sample = all[name].values.map((row) => row[35] - floor);
        const [grand, own] = [total(sums), total(sample)];
        const profile = sums.map((c, i) =>
          c > 0 ? (sample[i] / c - own / grand) * Math.sqrt(c / grand) : 0,
        );
        return profile.map((z, i) => z * loadings.get(i, k) * fit.details.blockWeights[name][k]);
      }),
    ),
  );
  expectClose((await scored(fit, samples([35]))).scores, expected, 1e-12);
});

test.each([
  ["FEATURES_ABSENT", samples(later, range(200)), {}],
  ["FEATURES_ABSENT", samples(later, range(299)), { maxAbsent: 0 }],
  ["BLOCK_MISMATCH", { a }, {}],
  ["BLOCK_MISMATCH", { a, c: all.b }, {}],
  ["NO_COMMON_FEATURES", mapBlocks(all, ({ values }) => values), {}],
  [
    "MISSING_VALUES",
    { ...all, a: mapValues(a, (x, i) => (i ? x : Number.NaN)) },
    { missing: "fail" },
  ],
  ["INFINITE_VALUE", { ...all, a: mapValues(a, (x, i) => (i ? x : Infinity)) }, {}],
])("%s (case %#)", async (code, blocks, options) => {
  await expect(scored(await analyze(mcia, training), blocks, options)).rejects.toMatchObject({
    name: "InputError",
    code,
  });
});

test("the command writes scores.tsv as a fit does, and never over a fit", () => {
  const path = scratch();
  for (const [name, block] of Object.entries(training)) {
    write(path(`${name}.tsv`), tableText(cellsOf(block)));
    write(path(`${name}1.tsv`), tableText(cellsOf(pick(block, range(300), [0]))));
  }
  const run = (line) => node([cliPath, ...line.split(" ")], { cwd: path() });
  const table = (file) =>
    readFileSync(path(file), "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => line.split("\t"));
  expect(run("mcia a=a.tsv b=b.tsv --out fit --deflation global --block-scaling none").status).toBe(
    0,
  );
  expect(run("predict fit a=a.tsv b=b.tsv --out new").status).toBe(0);
  expect(run("predict fit a=a1.tsv b=b1.tsv --out new").status).toBe(2);
  expect(
    JSON.parse(run("predict fit a=a1.tsv b=b1.tsv --out new --force --json").stdout).samples,
  ).toBe(1);

  const [[header, [id, ...values]], [expectedHeader, [, ...expected]]] = [
    table("new/scores.tsv"),
    table("fit/scores.tsv"),
  ];
  expect([header, id]).toEqual([expectedHeader, "cell1"]);
  expectClose(values.map(Number), expected.map(Number), 1e-10);
  expect(readdirSync(path("new")).sort()).toEqual(["prediction.json", "scores.tsv"]);
  expect(run("predict fit a=a.tsv b=b.tsv --out fit --force").stderr).toMatch(/never replaced/);
});
