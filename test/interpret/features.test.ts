import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  commonDrivers,
  drivers,
  kurtosis,
  specificity,
  tensorSources,
  tica,
  topFeatures,
} from "../../lib/index.js";
import { scratch, tableText, write } from "../support/files.js";
import { analyze, ids, planted, randomRows, range, total } from "../support/matrices.js";
import { fitOf, manifestText } from "../support/study.js";

function directKurtosis(values) {
  const mean = total(values) / values.length;
  const moment = (power) => total(values.map((x) => (x - mean) ** power)) / values.length;
  return moment(4) / moment(2) ** 2 - 3;
}

function directDrivers(values, limit = 1, most = 500) {
  const order = range(values.length).sort((a, b) => Math.abs(values[b]) - Math.abs(values[a]));
  let gone = 0;
  while (gone < most && directKurtosis(order.slice(gone).map((i) => values[i])) >= limit) gone++;
  return order.slice(0, gone).map((i) => `f${i + 1}`);
}

const noise = (count, seed) => randomRows(1, count, seed)[0];
const spiked = (count, rows, seed, size = 12) =>
  noise(count, seed).map((x, i) => (rows.includes(i) ? size + x : x));
const features = ({ rows }) => rows.map(({ feature }) => feature);

describe("leading features", () => {
  test("are those that a sort gives, by either sign, with ties and zeros", async () => {
    const property = fc.asyncProperty(
      fc.integer({ min: 1, max: 40_000 }),
      fc.integer({ min: 1, max: 1200 }),
      fc.constantFrom("absolute", "positive", "negative"),
      fc.constantFrom(1, 3, 1e6),
      async (count, top, sign, grain) => {
        const values = noise(count, count).map((x) => Math.round(x * grain));
        const size = { absolute: Math.abs, positive: (x) => x, negative: (x) => -x }[sign];
        const sorted = range(count)
          .filter((i) => size(values[i]) > 0)
          .sort((a, b) => size(values[b]) - size(values[a]));
        const { rows } = await topFeatures(fitOf({ a: [values.toReversed(), values] }), {
          top,
          sign,
          only: [2],
        });
        expect(rows).toEqual(
          sorted.slice(0, top).map((i, r) => ({
            component: "C2",
            block: "a",
            rank: r + 1,
            feature: `f${i + 1}`,
            loading: values[i],
          })),
        );
      },
    );
    await fc.assert(property, { seed: 7, numRuns: 25 });
  });

  test("show their gene and position, from a manifest in any order and letter case", async () => {
    const [header, ...lines] = manifestText(ids("F", 40)).trimEnd().split("\n");
    const manifest = write(
      scratch()("m.tsv"),
      `${[header, ...lines.slice(1).reverse()].join("\n")}\n`,
    );
    const { rows, warnings } = await topFeatures(
      fitOf({ a: [spiked(40, [0], 1, 99).with(35, -50)] }),
      { top: 2, manifest },
    );
    expect(rows).toMatchObject([
      { feature: "f1", chromosome: null, position: null, genes: [] },
      { feature: "f36", chromosome: "X", position: 1035, genes: ["G17"] },
    ]);
    expect(warnings).toMatchObject([{ code: "NOT_IN_MANIFEST", message: /lacks 1 of the 40/ }]);
  });

  test("can be those of the source tensor", async () => {
    const fit = await analyze(tica, planted().inputs, { components: 4 });
    const column = Array.from(tensorSources(fit)[1].column(2), Math.abs);
    const { rows } = await topFeatures(fit, {
      top: 1,
      sources: true,
      blocks: ["source2"],
      only: ["ic3"],
    });
    expect(rows).toMatchObject([
      { component: "IC3", feature: `f${column.indexOf(Math.max(...column)) + 1}` },
    ]);
  });

  test.each([
    [{ only: ["C9"] }, /"C9", which is no component. The choices are "C1"/],
    [{ blocks: ["b"] }, /"b", which is no block/],
    [{ sources: true }, /no source tensor/],
    [{ top: 0 }, /`top`/],
  ])("refuse %j", async (options, message) => {
    await expect(topFeatures(fitOf({ a: [noise(9, 1)] }), options)).rejects.toThrow(message);
  });
});

describe("drivers", () => {
  const columns = [
    spiked(3000, range(40), 1),
    noise(3000, 2),
    noise(3000, 3).map((x) => x ** 5),
    spiked(3000, range(30), 4).with(7, 1e9),
    spiked(3000, range(25), 5).map((x) => x + 1e6),
  ];

  test("kurtosis is the definition's, also beside a huge outlier or offset", async () => {
    const { rows } = await kurtosis(fitOf({ a: columns }));
    for (const [k, values] of columns.entries())
      expect(rows[k].kurtosis / directKurtosis(values)).toBeCloseTo(1, 7);
  });

  test.each([
    [1, 500],
    [0.2, 30],
  ])("are what removal one by one gives, to kurtosis %d or %d features", async (limit, most) => {
    const { rows, counts } = await drivers(fitOf({ a: columns }), {
      kurtosis: limit,
      maxDrivers: most,
    });
    for (const [k, values] of columns.entries()) {
      const expected = directDrivers(values, limit, most);
      expect(features({ rows: rows.filter(({ component }) => component === `C${k + 1}`) })).toEqual(
        expected,
      );
      expect(counts[k].drivers).toBe(expected.length);
    }
    expect(counts.map((own) => own.drivers).slice(1, 3)).toEqual([0, most]);
  });

  test("of a sparse component are not counted, and of an empty one none", async () => {
    const sparse = range(500).map((i) => (i < 6 ? i + 1 : 0));
    const { counts, rows, warnings } = await drivers(fitOf({ a: [sparse, sparse.map(() => 0)] }));
    expect(counts).toMatchObject([
      { drivers: null, remaining: null },
      { drivers: 0, kurtosis: null },
    ]);
    expect(rows).toEqual([]);
    expect(warnings).toMatchObject([{ code: "SPARSE_LOADINGS", message: /"C1 in a"/ }]);
  });

  test("are common to two blocks by ID, not by position", async () => {
    const loadings = {
      cnv: [spiked(400, [0, 1, 2], 1, 40)],
      mrna: [spiked(400, [398, 397, 0], 2, -40)],
    };
    const fit = fitOf(loadings, { featureIds: { mrna: ids("F", 400).reverse() } });
    const { rows } = await commonDrivers(fit);
    expect(rows.map(({ feature, otherFeature }) => `${feature} ${otherFeature}`).sort()).toEqual([
      "f2 F2",
      "f3 F3",
    ]);
    expect(rows[0]).toMatchObject({
      block: "cnv",
      otherBlock: "mrna",
      otherLoading: expect.closeTo(-40, -1),
    });
  });

  test("are common to probes and genes through a manifest", async () => {
    const loadings = {
      dnam: [spiked(400, [10, 11, 50], 1, 40)],
      mrna: [spiked(200, [5, 90], 2, 40)],
    };
    const fit = fitOf(loadings, { featureIds: { mrna: range(200).map((g) => `G${g}`) } });
    await expect(commonDrivers(fit)).rejects.toMatchObject({ code: "NO_COMMON_FEATURES" });
    const manifest = write(scratch()("m.tsv"), manifestText(ids("f", 400)));
    const { rows } = await commonDrivers(fit, { manifest });
    expect(rows.map(({ feature, shared }) => `${feature} ${shared}`).sort()).toEqual([
      "f11 G5",
      "f12 G5",
    ]);
  });
});

test("a leading feature is independent of the cell type, specific to some, or neither", async () => {
  // Over 100 features of sizes 1 to 100, the top tenth is above 90 and the lower half up to 50.
  const sizes = range(100).map((i) => 100 - i);
  const swapped = (values, i, j) => values.with(i, values[j]).with(j, values[i]);
  const second = swapped(swapped(sizes, 1, 70), 2, 30).map((x) => -x);
  const fit = fitOf(
    { b: [sizes], t: [second.toReversed()] },
    { featureIds: { t: ids("f", 100).reverse() } },
  );
  const { rows } = await specificity(fit, { top: 3 });
  expect(rows.map((row) => [row.feature, row.class, row.strongIn, row.weakIn])).toEqual([
    ["f1", "independent", ["b", "t"], []],
    ["f2", "specific", ["b"], ["t"]],
    ["f3", "intermediate", ["b"], []],
    ["f71", "specific", ["t"], ["b"]],
    ["f31", "intermediate", ["t"], []],
  ]);
  const sets = write(scratch()("known.txt"), tableText([["f2"], ["f50"], ["f31"]]));
  expect(features(await specificity(fit, { top: 3, sets }))).toEqual(["f2", "f31"]);
});
