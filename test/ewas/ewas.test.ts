import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ewas, mcia, openDataset, tica } from "../../lib/index.js";
import { correlation } from "../../lib/stats/correlation.js";
import { blockOf, contrastOf, hitsOf, normals, sheetOf, tested } from "../support/ewas.js";
import { describeWithShared, scratch, shared, tableText, write } from "../support/files.js";
import {
  analyze,
  expectClose,
  ids,
  mapValues,
  pick,
  range,
  sparse,
  total,
} from "../support/matrices.js";

const PLAIN = { test: "x", surrogates: 0 };

/** A hidden shift correlates with x and moves every feature. The first 30 features respond to x itself. */
function confounded(seed = 1, [features, samples] = [1500, 60]) {
  const normal = normals(seed);
  const x = range(samples).map(normal);
  const shift = x.map((own) => 0.6 * own + 0.8 * normal());
  const loadings = range(features).map(normal);
  const block = blockOf(
    features,
    samples,
    (i, j) => loadings[i] * shift[j] + (i < 30) * 1.2 * x[j] + normal(),
  );
  return { block, x, shift };
}

describe("hidden variables", () => {
  const { block, x, shift } = confounded();

  test("remove a confounder, and are matched to the sheet", async () => {
    expect(hitsOf(await contrastOf(tested({ block }, { x }, PLAIN))).length).toBeGreaterThan(400);
    const result = await tested({ block }, { x, shift }, { test: "x" });
    const hits = hitsOf(await contrastOf(result));
    expect(hits.slice(0, 30)).toEqual(range(30));
    expect(hits.length).toBeLessThan(36);
    const [{ hidden, hiddenAssociations }] = result.tests;
    expect(hidden.columns).toBe(1);
    expect(Math.abs(correlation(hidden.column(0), Float64Array.from(shift)))).toBeGreaterThan(0.99);
    expect(hiddenAssociations[0]).toMatchObject({ component: "Hidden1", phenotype: "shift" });
  });

  test("are ordinary covariates once found, also with gaps and in a given number", async () => {
    const gapped = mapValues(block, (value, i, j) =>
      (7 * i + 3 * j) % 41 === 0 ? Number.NaN : value,
    );
    const result = await tested({ gapped }, { x }, { test: "x", surrogates: 2 });
    const [a, b] = [0, 1].map((k) => result.tests[0].hidden.column(k));
    const again = tested({ gapped }, { x, a, b }, { ...PLAIN, covariates: ["a", "b"] });
    expectClose((await contrastOf(again)).t, (await contrastOf(result)).t, 1e-9);
    expect(hitsOf(await contrastOf(result)).length).toBeLessThan(38);
  });

  test("do not overshoot where a quarter of the cells are missing", async () => {
    const [study, normal] = [confounded(11, [1500, 160]), normals(12)];
    const gapped = mapValues(study.block, (value) => (normal() > 0.67 ? Number.NaN : value));
    expect(
      hitsOf(await contrastOf(tested({ gapped }, { x: study.x }, { test: "x" }))).length,
    ).toBeLessThan(36);
  });

  test("do not depend on the order of rows or columns", async () => {
    const turned = pick(block, range(1500).reverse(), range(60).reverse());
    const samples = sheetOf(block.sampleIds, { x });
    const [a, b] = await Promise.all(
      [block, turned].map((own) => contrastOf(analyze(ewas, { own }, { test: "x" }, { samples }))),
    );
    expectClose(b.t.toReversed(), a.t, 1e-8);
  });

  test("leave an effect on most features in place, and say so", async () => {
    const normal = normals(2);
    const purity = range(60).map((j) => (j % 2) * (0.6 + 0.15 * normal()));
    const effects = range(1000).map(() => 8 * normal());
    const tumours = blockOf(1000, 60, (i, j) => effects[i] * purity[j] + normal());
    const result = await tested({ tumours }, { x: range(60).map((j) => j % 2) }, { test: "x" });
    expect(hitsOf(await contrastOf(result)).length).toBeGreaterThan(800);
    expect(result.warnings.map(({ code }) => code)).toEqual(["PERVASIVE_EFFECT"]);
  });

  test("a fit's components serve as covariates, joined by ID", async () => {
    const fit = await analyze(
      mcia,
      { a: pick(block, range(1500), range(60).reverse()), b: pick(block, range(700)) },
      { components: 2 },
    );
    const score = block.sampleIds.map((id) => fit.scores.get(fit.sampleIds.indexOf(id), 0));
    const from = tested(
      { block },
      { x },
      { ...PLAIN, covariatesFrom: fit, covariateComponents: "1" },
    );
    const named = tested({ block }, { x, score }, { ...PLAIN, covariates: ["score"] });
    expectClose((await contrastOf(from)).t, (await contrastOf(named)).t, 1e-9);
  });
});

describe("samples and features", () => {
  const { block, x } = confounded(3, [40, 24]);

  test("a sample without a value is left out and counted", async () => {
    const result = await tested({ block }, { x: x.with(2, "NA") }, PLAIN);
    expect(result.tests[0].samplesLeftOut).toBe(1);
    expect(result.warnings[0].message).toContain('1 sample of "block" ("s3")');
    const fewer = pick(block, range(40), range(24).toSpliced(2, 1));
    expectClose(
      (await contrastOf(result)).t,
      (await contrastOf(tested({ fewer }, { x: x.toSpliced(2, 1) }, PLAIN))).t,
      1e-12,
    );
  });

  test("so is a sample in which every feature is missing", async () => {
    const padded = mapValues(block, (value, _, j) => (j === 4 ? Number.NaN : value));
    const { tests, warnings } = await tested({ padded }, { x }, PLAIN);
    expect([tests[0].sampleIds.length, warnings[0].message]).toEqual([
      23,
      expect.stringContaining('("s5"), in which'),
    ]);
  });

  test("a constant or empty feature has no p-value, and changes no other", async () => {
    const more = {
      ...block,
      featureIds: [...block.featureIds, "flat", "empty"],
      values: [...block.values, x.map(() => 0.1), x.map(() => Number.NaN)],
    };
    const { pValue, qValue, tested: count } = await contrastOf(tested({ more }, { x }, PLAIN));
    expect([...pValue.slice(40), count]).toEqual([Number.NaN, Number.NaN, 40]);
    expectClose(
      qValue.slice(0, 40),
      (await contrastOf(tested({ block }, { x }, PLAIN))).qValue,
      1e-12,
    );
  });

  test("blocks need share no sample, though a decomposition still refuses them", async () => {
    const [a, b] = [range(12), range(24).slice(12)].map((own) => pick(block, range(40), own));
    const samples = sheetOf(block.sampleIds, { x });
    const both = await analyze(ewas, { a, b }, PLAIN, { samples });
    expectClose(
      (await contrastOf(both, 1)).t,
      (await contrastOf(analyze(ewas, { b }, PLAIN, { samples }))).t,
      1e-12,
    );
    expect(both.across).toEqual([]);
    await expect(analyze(tica, { a, b }, {}, { samples })).rejects.toThrow("subjects");
  });

  test("a sparse block gives what its dense form does", async () => {
    const dense = mapValues(confounded(4, [300, 24]).block, (value) => Math.max(0, value));
    const [a, b] = await Promise.all(
      [dense, sparse(dense)].map((own) => contrastOf(tested({ own }, { x }, { test: "x" }))),
    );
    expectClose(b.t, a.t, 1e-8);
  });

  test("M-values give the difference of the betas too", async () => {
    const betas = mapValues(block, (value) => 1 / (1 + Math.exp(-value)));
    const columns = { x: range(24).map((j) => (j < 10 ? "never" : "smoker")) };
    const { betaDifference, meaning } = await contrastOf(
      tested({ betas }, columns, PLAIN, { transform: "m-values" }),
    );
    expect(meaning).toBe("smoker less never");
    expectClose(
      betaDifference,
      betas.values.map((row) => total(row.slice(10)) / 14 - total(row.slice(0, 10)) / 10),
      1e-12,
    );
    expect((await contrastOf(tested({ block }, columns, PLAIN))).betaDifference).toBeUndefined();
  });
});

describe("related samples", () => {
  const { block, x } = confounded(5, [200, 40]);
  const subject = range(40).map((j) => `p${j >> 1}`);
  const ofPairs = (combine) =>
    blockOf(200, 20, (i, s) => combine(block.values[i][2 * s], block.values[i][2 * s + 1]));

  test("a trait of the subjects is tested on their means", async () => {
    const result = await tested({ block }, { x: range(40).map((j) => x[j >> 1]), subject }, PLAIN);
    expect(result.tests[0]).toMatchObject({ subjects: 20, relatedBy: ["subject"] });
    const means = tested({ means: ofPairs((a, b) => (a + b) / 2) }, { x: x.slice(0, 20) }, PLAIN);
    expectClose((await contrastOf(result)).pValue, (await contrastOf(means)).pValue, 1e-9);
  });

  test("a visit that one group lacks does not pass its effect to the group", async () => {
    const normal = normals(13);
    const columns = {
      x: range(40).map((j) => +(j < 20)),
      visit: range(40).map((j) => j % 2),
      subject,
    };
    const gapped = blockOf(400, 40, (i, j) =>
      i < 200 && j < 16 && j % 2 ? Number.NaN : normal() + 6 * (j % 2),
    );
    const result = tested({ gapped }, columns, { ...PLAIN, covariates: ["visit"] });
    expect(hitsOf(await contrastOf(result)).length).toBeLessThan(3);
  });

  test("before against after is the paired test", async () => {
    const columns = { x: range(40).map((j) => j % 2), subject };
    const paired = tested({ block }, columns, {
      ...PLAIN,
      related: "none",
      covariates: ["subject"],
    });
    expectClose(
      (await contrastOf(tested({ block }, columns, PLAIN))).pValue,
      (await contrastOf(paired)).pValue,
      1e-9,
    );
  });
});

test("across tissues, a shared effect gains and one of a single tissue differs", async () => {
  const normal = normals(6);
  const x = range(80).map(normal);
  const common = blockOf(600, 80, normal).values;
  const tissue = (responds) =>
    blockOf(600, 80, (i, j) => 0.6 * common[i][j] + 0.8 * normal() + responds(i) * x[j]);
  const [a, b] = [tissue((i) => (i < 20) * 1), tissue((i) => (i < 10) * 1)];
  const { across } = await tested(
    { a, b: pick(b, range(600).reverse(), range(75).reverse()) },
    { x },
    PLAIN,
  );
  expect(hitsOf(across[0].joint).slice(0, 20)).toEqual(range(20));
  expect(across[0].joint.significant).toBeLessThan(24);
  expect(hitsOf(across[0].heterogeneity).filter((i) => i < 20)).toEqual(range(20).slice(10));
  expect(across[0].joint.inflation).toBeCloseTo(1, 0);
});

test("regions and sets are found where they were planted", async () => {
  const normal = normals(7);
  const x = range(60).map(normal);
  const responds = (i) => (i >= 12 && i < 18) || (i >= 200 && i < 260 && i % 10 === 0);
  const block = blockOf(1000, 60, (i, j) => normal() + responds(i) * 0.9 * x[j]);
  const rows = range(1000).map((i) => [
    `f${i + 1}`,
    2,
    9000 * Math.floor(i / 10) + 50 * (i % 10) + 1,
    `G${Math.floor(i / 10)}`,
  ]);
  const manifest = write(
    scratch()("manifest.tsv"),
    tableText([["probe", "chr", "pos", "gene"], ...rows.reverse()]),
  );
  const sets = [20, 60].map((first) => ({
    name: `from${first}`,
    members: range(8).map((g) => `G${first + g}`),
  }));
  const [{ regions, enrichment }] = (await tested({ block }, { x }, { ...PLAIN, manifest, sets }))
    .tests;
  expect(regions.filter(({ adjustedP }) => adjustedP <= 0.05)).toMatchObject([
    { chromosome: "2", start: 9101, end: 9351, genes: ["G1"], features: ids("f", 18).slice(12) },
  ]);
  expect(enrichment[0]).toMatchObject({ set: "from20", overlap: 6, unit: "gene" });
  expect(enrichment.map(({ qValue }) => qValue < 0.05)).toEqual([true, false]);
});

describe("bad input", () => {
  const { block, x, shift } = confounded(8, [20, 12]);
  const columns = {
    x,
    shift,
    twice: x.map((own) => 2 * own + 1),
    flat: x.map(() => 3),
    lone: range(12).map((j) => (j === 4 ? "rare" : "usual")),
    plate: range(12).map((j) => `p${j >> 2}`),
    site: range(12).map((j) => (j < 4 ? "north" : "south")),
    few: x.map((own, j) => (j < 3 ? own : "NA")),
    pair: range(12).map((j) => `k${j % 2}`),
  };

  test.for([
    [{}, "INVALID_OPTION", /needs a column/],
    [{ test: "y" }, "INVALID_OPTION", /"y", which is no column/],
    [{ test: "flat" }, "NO_VARIANCE", /"flat"/],
    [{ test: "x", covariates: ["flat"] }, "NO_VARIANCE", /"flat"/],
    [{ test: "lone" }, "TOO_FEW_SAMPLES", /"rare" of "lone" has one sample, "s5"/],
    [{ test: "x", covariates: ["shift", "twice"] }, "CONFOUNDED", /"x" is collinear with "twice",/],
    [
      { test: "plate", covariates: ["x", "site"] },
      "CONFOUNDED",
      /"plate" is collinear with "site",/,
    ],
    [
      { test: "shift", covariates: ["x", "plate", "twice"] },
      "CONFOUNDED",
      /"twice" is collinear with "x",/,
    ],
    [{ test: "few", covariates: ["shift"] }, "TOO_FEW_SAMPLES", /"few" and "shift".* 3 samples/],
    [{ test: "site", related: "site" }, "TOO_FEW_SAMPLES", /2 subjects/],
    [{ test: "plate", reference: "p9" }, "INVALID_OPTION", /"p9"/],
    [{ test: "plate", contrasts: "p1-p7" }, "INVALID_OPTION", /"p1-p7"/],
    [{ test: "x", surrogates: 11 }, "RANK_EXCEEDED", /11 hidden/],
    [{ test: "x", covariateComponents: "1" }, "INVALID_OPTION", /covariatesFrom/],
  ])("%j", async ([options, code, message]) => {
    const error = await tested({ block }, columns, { related: "none", ...options }).catch(
      (own) => own,
    );
    expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  });

  test.for([0, "auto"])(
    "an infinite value is placed, with %s hidden variables",
    async (surrogates) => {
      const large = mapValues(confounded(9, [300, 12]).block, (value, i, j) =>
        i === 5 && j === 7 ? Infinity : value,
      );
      await expect(tested({ large }, { x }, { test: "x", surrogates })).rejects.toMatchObject({
        code: "INFINITE_VALUE",
        place: { feature: "f6", sample: "s8" },
      });
    },
  );

  test("the budget and the signal are honoured, and progress is told", async () => {
    const many = blockOf(20_000, 12, (i, j) => Math.sin(i * j));
    const dataset = await openDataset({ many }, { samples: sheetOf(many.sampleIds, { x }) });
    await expect(ewas(dataset, { ...PLAIN, maxMemory: 1e6 })).rejects.toMatchObject({
      code: "LIMIT_EXCEEDED",
    });
    const controller = new AbortController();
    const options = { ...PLAIN, signal: controller.signal, onProgress: () => controller.abort() };
    await expect(ewas(dataset, options)).rejects.toMatchObject({ name: "AbortError" });
    dataset.close();
  });
});

describeWithShared("real data", () => {
  test("IGHV status keeps its effect on a small panel of drugs", async () => {
    const [drugs, samples] = ["drugs.tsv.gz", "samples.tsv"].map((name) =>
      shared("data/cll", name),
    );
    const result = analyze(ewas, { drugs }, { test: "IGHV" }, { samples });
    expect((await contrastOf(result)).significant).toBeGreaterThan(100);
  });

  test("the defaults find the known smoking CpGs in both tissues", async () => {
    const file = (name) => shared("data/smoking", name);
    const known = new Set(readFileSync(file("smoking-cpgs.txt"), "utf8").split("\n"));
    const blocks = { blood: file("blood.tsv.gz"), buccal: file("buccal.tsv.gz") };
    const opening = { samples: file("samples.tsv"), transform: "m-values" };
    const result = await analyze(ewas, blocks, { test: "pack_years" }, opening);
    for (const [t, least] of [55, 22].entries()) {
      const hits = hitsOf(await contrastOf(result, t)).map((i) => result.tests[t].featureIds[i]);
      expect(hits.filter((id) => known.has(id)).length).toBeGreaterThanOrEqual(least);
    }
  });
});
