import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  associate,
  cca,
  convert,
  icluster,
  jive,
  loadResult,
  mcia,
  parafac,
  predict,
  rmt,
  saveResult,
  stability,
  tica,
  tpca,
} from "../../lib/index.js";
import { correlation } from "../../lib/stats/correlation.js";
import { cellsOf, cli, readJson, root, scratch, tableText, write } from "../support/files.js";
import {
  analyze,
  counts,
  expectClose,
  expectColumnsClose,
  ids,
  mapBlocks,
  mapValues,
  pick,
  randomRows,
  range,
  sparse,
} from "../support/matrices.js";

const reference = readJson(join(root, "test/fixtures/preparing.json"));

const sheetOf = (sampleIds, columns) =>
  write(
    scratch()("samples.tsv"),
    tableText([
      ["sample", ...Object.keys(columns)],
      ...sampleIds.map((id, j) => [id, ...Object.values(columns).map((own) => own(j))]).reverse(),
    ]),
  );

async function converted(block, options) {
  const path = scratch();
  await convert(write(path("in.tsv"), tableText(cellsOf(block))), path("out.tsv"), options);
  const rows = readFileSync(path("out.tsv"), "utf8").trimEnd().split("\n").slice(1);
  return { ...block, values: rows.map((row) => row.split("\t").slice(1).map(Number)) };
}

test.each([
  ["plate", { adjust: ["plate"] }],
  ["protected", { adjust: ["Plate"], protect: ["group"] }],
  ["all", { adjust: ["plate", "scanner", "age"], protect: ["group"] }],
])("the values are removeBatchEffect's, also with gaps: %s", async (name, options) => {
  const { sheet } = reference;
  const columns = ["plate", "scanner", "age", "group"].map((own) => [own, (j) => sheet[j][own]]);
  const block = {
    values: reference.values.map((row) => row.map((x) => x ?? Number.NaN)),
    featureIds: ids("f", 20),
    sampleIds: ids("s", 24),
  };
  const { values } = await converted(block, {
    samples: sheetOf(block.sampleIds, Object.fromEntries(columns)),
    ...options,
  });
  const marked = (rows) => rows.map((row) => row.map((x) => x || -1));
  expectClose(marked(values), marked(reference.adjusted[name]), 1e-12);
});

// Synthetic: six plates each shift every feature, over a weaker difference between two groups.
const sampleIds = ids("s", 48);
const [shifts, ages] = [randomRows(400, 6, 9), randomRows(1, 48, 8)[0]];
const columns = {
  plate: (j) => `p${j >> 3}`,
  group: (j) => j % 2,
  age: (j) => 50 + 9 * ages[j],
  half: (j) => (j < 24 ? "early" : "late"),
};
const study = mapBlocks({ a: 1, b: 2 }, (seed) => ({
  values: randomRows(400, 48, seed).map((row, i) =>
    row.map((x, j) => 10 + x + shifts[i][j >> 3] + (i < 60 ? 1.5 * (-1) ** i * (j % 2) : 0)),
  ),
  featureIds: ids("f", 400),
  sampleIds,
}));
const opening = (more = {}) => ({ samples: sheetOf(sampleIds, { ...columns, ...more }) });
const adjust = ["plate", "age"];
const scored = (fit, blocks, options = opening()) =>
  analyze((dataset) => predict(fit, dataset), blocks, {}, options);

describe.each([tpca, tica, mcia, jive, parafac, icluster, cca])("%o", (method) => {
  test("finds the groups beneath the plates, and scores its samples again from a folder", async () => {
    const fit = await analyze(method, study, { adjust }, opening());
    expect(
      Math.abs(correlation(fit.scores.column(0), Float64Array.from(range(48), columns.group))),
    ).toBeGreaterThan(0.95);
    if (method !== mcia) expect(fit.scores.columns).toBe(1);
    const folder = scratch()("fit");
    await saveResult(fit, folder, { report: false });
    expect((await loadResult(folder)).blocks.a.predictor).toEqual(fit.blocks.a.predictor);
    const few = mapBlocks(study, (block) => pick(block, range(400), [40, 3]));
    const tolerance = method === icluster ? 1e-2 : 1e-7;
    expectColumnsClose((await scored(folder, few)).scores, fit.scores.pickRows([40, 3]), tolerance);
  });
});

test.each([{}, { protect: ["group"] }])(
  "a fit is that of the adjusted values, with gaps at their means: %o",
  async (more) => {
    const a = mapValues(study.a, (x, i, j) => ((7 * i + j) % 41 === 0 ? Number.NaN : x));
    const written = await converted(a, { ...opening(), adjust, ...more });
    const options = { components: 3, mostVariable: 300 };
    const fit = await analyze(mcia, { a }, { ...options, adjust, ...more }, opening());
    expectColumnsClose(fit.scores, (await analyze(mcia, { a: written }, options)).scores, 1e-8);
  },
);

test.each([
  [mcia, { solver: "krylov" }],
  [tica, {}],
])("a sparse block gives what a dense one does: %o", async (method, more) => {
  const a = {
    ...mapValues(counts({ samples: 48 }), (x, i, j) => ((i + 3 * j) % 97 === 0 ? Number.NaN : x)),
    sampleIds,
  };
  const [dense, thin] = [a, sparse(a)].map((block) =>
    analyze(
      method,
      { a: block },
      { components: 3, adjust, ...more },
      { ...opening(), transform: "log1p" },
    ),
  );
  expectColumnsClose((await thin).scores, (await dense).scores, 1e-7);
  expectColumnsClose((await thin).blocks.a.loadings, (await dense).blocks.a.loadings, 1e-7);
});

test.each(["bulk", "paper"])("the %s rule counts nothing in adjusted noise", async (rankRule) => {
  const a = { values: randomRows(5000, 48), sampleIds };
  const found = await analyze(
    rmt,
    { a },
    { adjust: ["chip"], rankRule },
    opening({ chip: (j) => `c${j >> 2}` }),
  );
  expect(found.dimension).toBe(0);
});

test("a feature that the plates wholly explain gets no loading", async () => {
  const a = mapValues(study.a, (x, i, j) => (i === 0 ? 0.1 * (j >> 3) : x));
  const fit = await analyze(tpca, { a }, { adjust: ["plate"], components: 2 }, opening());
  expect(Math.abs(fit.blocks.a.loadings.get(0, 0))).toBeLessThan(0.1);
  expect(fit.blocks.a.predictor.squares[0]).toBe(0);
});

test("the tests of phenotypes, and stability, allow for the adjustment", async () => {
  const measured = async (dataset) =>
    stability(await tica(dataset, { adjust }), dataset, { resample: "samples", splits: 2 });
  const fit = await analyze(measured, study, {}, opening());
  expect(fit.stability.scores[0]).toBeGreaterThan(0.3);
  const { rows, untested } = await associate(fit);
  expect(rows).toMatchObject([
    { phenotype: "group", adjustedFor: ["plate (as 6 groups)", "age (as a number)"] },
  ]);
  expect(untested.map(({ phenotype }) => phenotype)).toEqual(["half"]);
});

test("each block can have a preparation of its own", async () => {
  const gappy = mapBlocks(study, (block) =>
    mapValues(block, (x, i, j) => (i < 5 && j % 3 === 0 ? Number.NaN : x)),
  );
  const options = {
    adjust: { a: ["plate"] },
    maxMissing: { b: 0.5 },
    mostVariable: { a: 100 },
    normalize: { b: "center" },
  };
  const fit = await analyze(mcia, gappy, options, opening());
  expect(fit.inputs).toMatchObject([
    { droppedFeatures: 5, adjustedFor: ["plate (as 6 groups)"] },
    { droppedFeatures: 0, imputedValues: 80 },
  ]);
  expect(
    Object.values(fit.blocks).map(({ loadings, predictor }) => [
      loadings.rows,
      predictor.normalize,
      "adjustment" in predictor,
    ]),
  ).toEqual([
    [100, "colprofile", true],
    [400, "center", false],
  ]);
  expect((await analyze(mcia, gappy, fit.options, opening())).scores).toEqual(fit.scores);
  await expect(analyze(mcia, gappy, { missing: { b: "fail" } })).rejects.toThrow(
    /block "b".*first of 80/,
  );
  await expect(analyze(mcia, gappy, { maxMissing: { c: 1 } })).rejects.toThrow(
    /"c", which is no block/,
  );
});

test.each([
  [
    { adjust: ["plate", "age"], protect: ["group", "half"] },
    {},
    "CONFOUNDED",
    /difference in "half" is wholly confounded with "plate",/,
  ],
  [{ adjust: ["plat"] }, {}, "INVALID_OPTION", /"plat", which is no column.*"plate"/],
  [{ protect: ["group"] }, {}, "INVALID_OPTION", /does nothing by itself/],
  [{ adjust: ["site"] }, { site: () => "x" }, "INVALID_OPTION", /same "site"/],
  [
    { adjust: ["site"] },
    { site: (j) => (j === 4 ? "NA" : `x${j % 3}`) },
    "MISSING_VALUES",
    /no "site" for 1 sample \("s5"\)/,
  ],
  [{ adjust: ["sample"] }, {}, "RANK_EXCEEDED", /leaves nothing of 48 samples/],
])("%o is refused", async (options, more, code, message) => {
  await expect(analyze(tpca, study, options, opening(more))).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

test("an infinite value is named, and not taken for a gap", async () => {
  const a = mapValues(study.a, (x, i, j) => (i === 7 && j === 2 ? Infinity : x));
  await expect(analyze(tpca, { a }, { adjust }, opening())).rejects.toThrow(
    /"f8", sample "s3".*infinite/,
  );
});

test("new samples need a sheet, and batches that the fit saw", async () => {
  const fit = await analyze(tpca, study, { adjust }, opening());
  await expect(scored(fit, study, {})).rejects.toThrow(/adjusted for "plate", and no sample sheet/);
  await expect(
    scored(fit, study, opening({ plate: (j) => (j > 0 ? "P1" : "p9") })),
  ).rejects.toMatchObject({
    code: "UNSEEN_LEVEL",
    message: expect.stringMatching(/"plate" has the level "p9"/),
  });
});

test("the command takes columns for all blocks, or by block", () => {
  const path = scratch();
  const blocks = ["a", "b"].map(
    (name) => `${name}=${write(path(`${name}.tsv`), tableText(cellsOf(study[name])))}`,
  );
  const flags = ["--samples", opening().samples, "--adjust", "a=plate,age,b=plate", "--no-report"];
  expect(cli("tica", ...blocks, ...flags, "--out", path("out")).stdout).toMatch(
    /of b were adjusted for plate \(as 6 groups\)\./,
  );
  expect(readJson(path("out/result.json"))).toMatchObject({
    formatVersion: 2,
    options: { adjust: { a: ["plate", "age"], b: ["plate"] } },
  });
});
