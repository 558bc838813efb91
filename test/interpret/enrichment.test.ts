import { describe, expect, test } from "vitest";
import { enrich, enrichChromosomes, gsea } from "../../lib/index.js";
import { scratch, write } from "../support/files.js";
import { ids, randomRows, range, shuffled, total } from "../support/matrices.js";
import { fitOf, gmtText, manifestText } from "../support/study.js";

const logChoose = (n, k) => total(range(k).map((i) => Math.log((n - i) / (k - i))));
const upperTail = (from, to, logTerm) =>
  total(range(to - from + 1).map((i) => Math.exp(logTerm(from + i))));
const hypergeometric = (overlap, top, size, universe) =>
  upperTail(
    overlap,
    Math.min(top, size),
    (x) => logChoose(size, x) + logChoose(universe - size, top - x) - logChoose(universe, top),
  );

const PLAIN = { testRule: "paper" };
const featureIds = ids("f", 1000);
/** The first 30 features lead C1 and, negatively, features 501 to 530 lead C2. */
const columns = randomRows(2, 1000).map((row, k) =>
  row.map((x, i) => (i >= 500 * k && i < 500 * k + 30 ? (8 + x) * (1 - 2 * k) : x)),
);
const fit = fitOf({ a: columns });
const first = { name: "first", members: [...featureIds.slice(10, 50), "absent", "f11"] };
const second = { name: "second", members: featureIds.slice(500, 520) };

describe("Fisher's test of the leading features", () => {
  test("counts within the features analysed", async () => {
    const { rows, selectivity } = await enrich(fit, { sets: [first, second], top: 30, ...PLAIN });
    expect(rows).toHaveLength(4);
    const own = rows.find(({ component, set }) => component === "C1" && set === "first");
    expect(own).toMatchObject({ overlap: 20, top: 30, size: 40, universe: 1000, expected: 1.2 });
    expect(own.features.toSorted()).toEqual(featureIds.slice(10, 30));
    expect(own.pValue / hypergeometric(20, 30, 40, 1000)).toBeCloseTo(1, 9);
    expect(own.qValue / own.pValue).toBeCloseTo(4 / 2, 9);
    expect(selectivity).toBe(1);
  });

  test("is less selective where two components share their sets", async () => {
    const twins = fitOf({ a: [columns[0], columns[0]] });
    const sets = [first, { ...first, name: "again" }];
    expect((await enrich(twins, { sets, top: 30, ...PLAIN })).selectivity).toBe((2 + 2) / (2 * 4));
  });

  test("takes a tenth of a small block, either sign, and a bound on q", async () => {
    expect((await enrich(fit, { sets: first })).rows[0].top).toBe(100);
    const { rows } = await enrich(fit, {
      sets: [first, second],
      top: 30,
      sign: "negative",
      maxQ: 0.05,
    });
    expect(rows).toMatchObject([
      { component: "C2", set: "second", overlap: 20, oddsRatio: Infinity },
    ]);
  });

  test("reads lists and GMT, whatever the IDs' letter case", async () => {
    const path = scratch();
    const { rows } = await enrich(fit, { sets: [first, second] });
    const upper = first.members.map((id) => id.toUpperCase());
    const gmt = gmtText({ first: upper, second: second.members });
    const lists = [
      write(path("first.txt"), `probe\r\n${upper.join("\r\n")}`),
      write(path("second.csv"), second.members.join(",")),
    ];
    for (const sets of [write(path("a.gmt"), gmt), lists])
      expect((await enrich(fit, { sets })).rows).toEqual(rows);
  });

  test.each([
    ["snp\tp\tsite\nrs1\t0.1\tf1\nrs2\t0.2\tf2\n"],
    ["a,f1\na,f2\nb,f3\nb,f4\n"],
    [gmtText({ a: ["f1"], b: ["f2"] })],
  ])("takes no table for a list: %j", (text) =>
    expect(enrich(fit, { sets: write(scratch()("t.txt"), text) })).rejects.toThrow(
      /not a list.*\.gmt/,
    ),
  );

  test("never takes row numbers for numeric IDs", async () => {
    const unnamed = fitOf({ a: columns }, { featureIds: { a: ids("", 1000) } });
    await expect(
      enrich(unnamed, { sets: { name: "entrez", members: ["2", "9"] } }),
    ).rejects.toThrow(/no IDs, only row numbers/);
  });

  test("names the sets that it could not test, and counts the tests that it does not keep", async () => {
    const result = await enrich(fit, {
      sets: [first, { name: "other", members: ["x"] }],
      maxQ: 0.05,
    });
    expect(result).toMatchObject({
      tests: 2,
      rows: [{}],
      warnings: [{ message: /1 set .*"other"/ }],
    });
  });

  test("as published, counts the probes of a set's genes", async () => {
    const manifest = write(scratch()("m.tsv"), manifestText(featureIds));
    const genes = { name: "first", members: range(20).map((g) => `G${g + 5}`) };
    expect(await enrich(fit, { sets: [genes, second], manifest, ...PLAIN })).toEqual(
      await enrich(fit, { sets: [first, second], manifest, ...PLAIN }),
    );
    await expect(enrich(fit, { sets: genes })).rejects.toThrow(
      /among "G5", "G6".*"a" has "f1".*manifest/,
    );
  });

  test("passes over a block that has none of the sets' features", async () => {
    const two = fitOf({ a: columns, b: columns }, { featureIds: { b: ids("p", 1000) } });
    const { rows, warnings } = await enrich(two, { sets: first });
    expect(rows.map(({ block }) => block)).toEqual(["a", "a"]);
    expect(warnings).toMatchObject([{ code: "SETS_SKIPPED" }]);
  });

  test.each([
    [{}, /needs sets/],
    [{ sets: [first, first] }, /"first" occurs twice/],
    [{ sets: "absent.gmt" }, /cannot be read/],
  ])("refuses %#", (options, message) => expect(enrich(fit, options)).rejects.toThrow(message));
});

test("the binomial test finds the chromosome of a component", async () => {
  const manifest = write(scratch()("m.tsv"), manifestText(featureIds));
  const { rows } = await enrichChromosomes(fit, { manifest, top: 30, ...PLAIN });
  expect(rows.slice(0, 2)).toMatchObject([
    { component: "C1", chromosome: "1", overlap: 30, size: 250, expected: 7.5 },
    { component: "C2", chromosome: "10" },
  ]);
  expect(rows[0].pValue / 0.25 ** 30).toBeCloseTo(1, 9);
  expect(rows.slice(2).map(({ pValue }) => pValue)).toEqual(range(6).fill(1));
  await expect(enrichChromosomes(fit, {})).rejects.toThrow(/needs a manifest/);
});

describe("GSEA of a fit", () => {
  const sets = [first, second, { name: "tiny", members: ["f1", "f2"] }];

  test("finds each component's set with its sign, far below 1/permutations", async () => {
    const { rows, warnings } = await gsea(fit, { sets, permutations: 1000, ...PLAIN });
    const [a, b] = ["first", "second"].map((name) => rows.find(({ set }) => set === name));
    expect(a).toMatchObject({ component: "C1", size: 40 });
    expect(a.leadingEdge).toEqual(expect.arrayContaining(featureIds.slice(10, 30)));
    expect(b.component).toBe("C2");
    expect([a.score > 0.8, b.score < -0.9, a.pValue < 1e-8, b.pValue < 1e-12]).toEqual([
      true,
      true,
      true,
      true,
    ]);
    expect(warnings).toMatchObject([{ code: "SETS_SKIPPED", message: /1 set with fewer than 15/ }]);
  });

  test("finds the same two within strata", async () => {
    expect((await gsea(fit, { sets, maxQ: 1e-5 })).rows).toMatchObject([
      { component: "C2", set: "second" },
      { component: "C1", set: "first" },
    ]);
  });

  test("does not depend on the order of the features", async () => {
    const order = shuffled(1000, 3);
    const moved = fitOf(
      { a: columns.map((own) => order.map((i) => own[i])) },
      { featureIds: { a: order.map((i) => featureIds[i]) } },
    );
    expect(await gsea(moved, { sets })).toEqual(await gsea(fit, { sets }));
  });

  test("ranks genes by the sum of their probes over the root of their count", async () => {
    const manifest = write(scratch()("m.tsv"), manifestText(featureIds));
    const genes = range(500).map((g) => `G${g}`);
    const collapsed = columns.map((own) =>
      genes.map((_, g) => (own[2 * g] + own[2 * g + 1]) / Math.sqrt(2)),
    );
    const set = { name: "genes", members: genes.slice(5, 25) };
    expect(await gsea(fit, { sets: set, manifest, ...PLAIN })).toEqual(
      await gsea(fitOf({ a: collapsed }, { featureIds: { a: genes } }), { sets: set, ...PLAIN }),
    );
  });

  test("says which sizes the sets have, where none suits", async () => {
    await expect(gsea(fit, { sets, minSize: 100 })).rejects.toThrow(
      /they have from 2 to 40.*minSize/,
    );
  });
});
