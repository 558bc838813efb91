import { describe, expect, test } from "vitest";
import { associate, cluster } from "../../lib/index.js";
import { benjaminiHochberg } from "../../lib/stats/adjust.js";
import { correlation } from "../../lib/stats/correlation.js";
import { kruskalWallisTest, rankSumTest } from "../../lib/stats/rank-tests.js";
import { scratch, tableText, write } from "../support/files.js";
import { ids, randomRows, range, shuffled } from "../support/matrices.js";
import { fitOf } from "../support/study.js";

const [noise, other, ages] = randomRows(3, 60);
const people = ids("s", 60).map((sample, j) => ({
  sample,
  name: `Person ${j}`,
  age: j % 7 === 0 ? null : Math.round(500 + 100 * ages[j]) / 10,
  case: j % 2,
  stage: 1 + (j % 3),
  site: j === 4 ? "NA" : ["north", "south", "west"][j % 3],
  species: "human",
}));
/** C1 follows the case, and C2 the age. */
const scores = [noise.map((x, j) => x + 2 * (j % 2)), other.map((x, j) => x - 2 * ages[j])];
const fit = fitOf({ a: [[1], [1]] }, { scores });
const rowOf = ({ rows }, component, phenotype) =>
  rows.find((row) => row.component === component && row.phenotype === phenotype);
const sheetText = (records, delimiter) =>
  tableText(
    [
      Object.keys(records[0]),
      ...records.map((record) => Object.values(record).map((cell) => cell ?? "")),
    ],
    delimiter,
  );

describe("components against phenotypes", () => {
  test("each column gets its test, on the samples that have a value", async () => {
    const result = await associate(fit, { samples: people, testRule: "paper" });
    const pair = rankSumTest(
      Float64Array.from(scores[0]),
      Int32Array.from(people, (person) => person.case),
    );
    expect(rowOf(result, "C1", "case")).toMatchObject({
      ...pair,
      test: "wilcoxon",
      samples: 60,
      highest: "1",
      lowest: "0",
    });

    const placed = range(60).filter((j) => j !== 4);
    const groups = kruskalWallisTest(
      Float64Array.from(placed, (j) => scores[1][j]),
      Int32Array.from(placed, (j) => j % 3),
    );
    expect(rowOf(result, "C2", "site")).toMatchObject({
      ...groups,
      test: "kruskal-wallis",
      samples: 59,
    });

    const aged = range(60).filter((j) => j % 7 !== 0);
    const r = correlation(
      Float64Array.from(aged, (j) => scores[1][j]),
      Float64Array.from(aged, (j) => people[j].age),
    );
    expect(rowOf(result, "C2", "age")).toMatchObject({
      test: "regression",
      samples: 51,
      effect: expect.closeTo(r, 12),
      slope: expect.closeTo(-0.2, 1),
    });

    expect(result.rows.map(({ qValue }) => qValue)).toEqual([
      ...benjaminiHochberg(result.rows.map(({ pValue }) => pValue)),
    ]);
    expect(result.untested.map(({ phenotype }) => phenotype)).toEqual(["name", "species"]);
  });

  test("a sheet is joined by ID, in any order, form and letter case", async () => {
    const strangers = [{ ...people[0], sample: "s99", age: 1e6 }];
    const typed = [...shuffled(60, 2).map((j) => people[j]), ...strangers].map((person, i) => ({
      ...person,
      sample: person.sample.toUpperCase(),
      site: i === 30 ? person.site.toUpperCase() : person.site,
    }));
    const samples = write(
      scratch()("sheet.csv"),
      `A title\n\n${sheetText(typed, ";").replaceAll(".", ",")}`,
    );
    expect((await associate(fit, { samples })).rows).toEqual(
      (await associate(fit, { samples: people })).rows,
    );
  });

  test("a column's type can be overridden", async () => {
    const samples = people.map((person, j) => (j === 1 ? { ...person, age: ">89" } : person));
    const plain = await associate(fit, { samples });
    expect(rowOf(plain, "C1", "stage").test).toBe("rank regression");
    expect(plain.untested).toContainEqual({
      phenotype: "age",
      reason: expect.stringContaining("--numeric"),
    });

    const typed = await associate(fit, {
      samples,
      categorical: ["Stage"],
      numeric: ["age", "case"],
    });
    expect(
      ["stage", "age", "case"]
        .map((name) => rowOf(typed, "C2", name))
        .map(({ test, samples }) => [test, samples]),
    ).toEqual([
      ["kruskal-wallis", 60],
      ["rank regression", 50],
      ["rank regression", 60],
    ]);
    expect(typed.warnings).toContainEqual({
      code: "TEXT_AS_MISSING",
      message: expect.stringContaining('">89"'),
    });
  });

  test("the unit of a number changes only the slope", async () => {
    const [plain, huge] = await Promise.all(
      [1, 1e200].map(async (unit) =>
        rowOf(
          await associate(fit, {
            samples: people.map(({ sample }, j) => ({ sample, dose: unit * ages[j] })),
          }),
          "C2",
          "dose",
        ),
      ),
    );
    expect([huge.pValue / plain.pValue, (1e200 * huge.slope) / plain.slope]).toEqual([
      expect.closeTo(1, 9),
      expect.closeTo(1, 9),
    ]);
  });

  test("a covariate takes away what it explains", async () => {
    const samples = people.map((person, j) => ({ ...person, wrinkles: ages[j] + 0.3 * noise[j] }));
    expect(rowOf(await associate(fit, { samples }), "C2", "wrinkles").pValue).toBeLessThan(1e-10);
    const result = await associate(fit, { samples, covariates: ["age", "site"] });
    expect(rowOf(result, "C2", "wrinkles")).toMatchObject({
      measure: "partial r",
      samples: 50,
      pValue: expect.toSatisfy((p) => p > 0.05),
    });
    expect(rowOf(result, "C1", "case")).toMatchObject({
      test: "rank regression",
      highest: "1",
      pValue: expect.toSatisfy((p) => p < 1e-6),
    });
    expect(rowOf(result, "C2", "age")).toBeUndefined();
    expect(result.untested).toContainEqual({
      phenotype: "stage",
      reason: expect.stringContaining("covariates"),
    });
  });

  test.each([
    [{}, /needs a sample sheet/],
    [{ samples: people, covariates: ["weight"] }, /"weight", which is no column.*"age"/],
    [
      { samples: people, phenotypes: ["species"] },
      /"species" cannot be used. Every sample has the same/,
    ],
    [{ samples: people, numeric: ["age"], categorical: ["age"] }, /in both/],
    [
      { samples: people.map((person) => ({ ...person, sample: `x${person.sample}y` })) },
      /No column of the sheet names/,
    ],
  ])("refuses %#", (options, message) => expect(associate(fit, options)).rejects.toThrow(message));

  test("samples without IDs are not joined to row numbers", async () => {
    const unnamed = fitOf({ a: [[1], [1]] }, { scores, sampleIds: ids("", 60) });
    const numbered = (name) => people.map(({ age }, j) => ({ [name]: j + 1, age }));
    await expect(associate(unnamed, { samples: numbered("visit") })).rejects.toThrow(
      /numbered from 1/,
    );
    expect((await associate(unnamed, { samples: numbered("sample") })).rows).toHaveLength(2);
  });
});

describe("clusters of the scores", () => {
  const truth = range(90).map((j) => (j < 45 ? 0 : j < 75 ? 1 : 2));
  const columns = randomRows(3, 90, 4).map((row, k) =>
    row.map((x, j) => x + (truth[j] === k ? 12 : 0)),
  );
  const grouped = fitOf({ a: [[1], [1], [1]] }, { scores: columns });

  test.each(["ward", "average", "complete", "single", "kmeans"])(
    "%s finds how many there are, and which",
    async (algorithm) => {
      const { rows, sizes } = await cluster(grouped, { algorithm });
      expect(rows).toEqual(truth.map((c, j) => ({ sample: `s${j + 1}`, cluster: c + 1 })));
      expect(sizes).toEqual([45, 30, 15]);
    },
  );

  test("the tree's leaves are the fit's samples", async () => {
    const { tree } = await cluster(grouped, { clusters: 2 });
    const runs = tree.order.map((j) => truth[j]).filter((c, i, all) => c !== all[i - 1]);
    expect(runs.toSorted()).toEqual([0, 1, 2]);
    const [a, b] = tree.merges[0];
    expect(tree.heights[0]).toBeCloseTo(Math.hypot(...columns.map((own) => own[a] - own[b])), 12);
  });

  test("standardising gives a small component its say", async () => {
    const wide = randomRows(1, 90, 9)[0].map((x) => 1000 * x);
    const own = fitOf({ a: [[1], [1]] }, { scores: [wide, truth.map((c) => +(c > 0))] });
    const halves = async (options) =>
      new Set(
        (await cluster(own, { clusters: 2, ...options })).rows
          .slice(0, 45)
          .map((row) => row.cluster),
      ).size;
    expect([
      await halves({}),
      await halves({ standardize: true }),
      await halves({ only: ["C2"] }),
    ]).toEqual([2, 1, 1]);
    await expect(cluster(own, { clusters: 91 })).rejects.toThrow(/90 samples cannot make 91/);
  });
});
