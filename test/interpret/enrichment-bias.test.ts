import { describe, expect, test } from "vitest";
import {
  enrich,
  enrichChromosomes,
  gsea,
  loadResult,
  openDataset,
  saveResult,
  tpca,
} from "../../lib/index.js";
import { chancesOf, evened, roughQuantiles, strataBy } from "../../lib/stats/strata.js";
import { scratch, tableText, write } from "../support/files.js";
import {
  analyze,
  expectClose,
  ids,
  randomRows,
  range,
  sparse,
  total,
} from "../support/matrices.js";
import { fitOf } from "../support/study.js";

const featureIds = ids("f", 2000);
const [noise] = randomRows(1, 2000, 5);
const leading = (isLeading) => fitOf({ a: [noise.map((x, i) => (isLeading(i) ? 9 + x : x))] });
const manifestOf = (locusOf) =>
  write(
    scratch()("m.tsv"),
    tableText([
      ["id", "chr", "position", "gene"],
      ...featureIds.map((id, i) => [id, ...locusOf(i)]),
    ]),
  );
const bothRules = (analysis, fit, options) =>
  Promise.all(
    ["design", "paper"].map(
      async (testRule) => (await analysis(fit, { ...options, testRule })).rows[0],
    ),
  );
const genes = (first, count) => range(count).map((g) => `G${first + g}`);

describe("sets of genes", () => {
  test("count a gene once, however many of its probes lead", async () => {
    const manifest = manifestOf((i) => [1, i + 1, `G${Math.floor(i / 10)}`]);
    const fit = leading((i) => i < 10 || i >= 1900);
    const [ours, plain] = await bothRules(enrich, fit, {
      manifest,
      top: 110,
      sets: { name: "s", members: genes(0, 3) },
    });
    expect(plain.pValue).toBeLessThan(1e-5);
    expect(ours).toMatchObject({
      unit: "gene",
      genes: ["G0"],
      overlap: 1,
      top: 11,
      size: 3,
      universe: 200,
    });
    expect(ours.features.toSorted()).toEqual(featureIds.slice(0, 10).sort());
    expect(ours.pValue).toBeCloseTo(1 - (189 * 188 * 187) / (200 * 199 * 198), 12);
  });

  test("expect more of genes with many probes", async () => {
    const manifest = manifestOf((i) => [1, i + 1, `G${i < 1000 ? Math.floor(i / 20) : i}`]);
    const { rows } = await enrich(
      leading(() => false),
      { manifest, sets: { name: "long", members: genes(0, 30) } },
    );
    expect(rows[0].overlap).toBeGreaterThan(22);
    expect(rows[0].expected).toBeGreaterThan(22);
    expect(rows[0].pValue).toBeGreaterThan(0.05);
  });

  test("count genes with the same probes as one", async () => {
    const manifest = manifestOf((i) => [
      1,
      i + 1,
      i < 4 ? genes(0, 20).join(";") : `G${100 + (i >> 2)}`,
    ]);
    const sets = { name: "s", members: [...genes(0, 20), ...genes(200, 20)] };
    const fit = leading((i) => i < 4);
    expect((await enrich(fit, { manifest, sets, top: 4 })).rows[0]).toMatchObject({
      size: 21,
      overlap: 1,
    });
    const [ours, plain] = await bothRules(gsea, fit, { manifest, sets, permutations: 1000 });
    expect([ours.pValue > 1e-3, plain.pValue < 1e-10]).toEqual([true, true]);
  });
});

describe("variable features", () => {
  const deviations = noise.map((x) => Math.exp(x / 2));
  const values = randomRows(2000, 30, 2).map((row, i) => row.map((x) => 5 + deviations[i] * x));
  const block = { values, featureIds, sampleIds: ids("s", 30) };
  const sets = {
    name: "variable",
    members: featureIds.filter((_, i) => i % 2 && deviations[i] > 1.6),
  };
  const options = { normalize: "none", components: 4 };

  test.each([enrich, gsea])("are no finding of %o", async (analysis) => {
    const [ours, plain] = await bothRules(analysis, await analyze(tpca, { block }, options), {
      sets,
    });
    expect([ours.qValue > 0.05, plain.qValue < 1e-3]).toEqual([true, true]);
  });

  test("are known from the other components, where a result lacks the variances", async () => {
    const fit = await analyze(tpca, { block }, { ...options, components: 20 });
    const bare = { ...fit, blocks: { block: { ...fit.blocks.block, predictor: undefined } } };
    expect((await enrich(bare, { sets, only: [5, 6, 7] })).rows[0].qValue).toBeGreaterThan(0.05);
  });

  test.each([block, sparse(block)])(
    "are stored with a result that is not normalised: %#",
    async (input) => {
      const folder = scratch()("out");
      await saveResult(await tpca(await openDataset({ input }), options), folder, {
        report: false,
      });
      const squares = values.map((row) => total(row.map((x) => (x - total(row) / 30) ** 2)));
      expectClose((await loadResult(folder)).blocks.input.predictor.squares, squares, 1e-10);
    },
  );
});

describe("chromosomes", () => {
  const placed = (step) => manifestOf((i) => [1 + Math.floor(i / 100), 1 + step * (i % 100), ""]);
  const isRun = (i) => i >= 20 && i < 40;

  test("are not claimed by one run of neighbours", async () => {
    const manifest = manifestOf((i) => [
      1 + Math.floor(i / 100),
      isRun(i) ? 3e7 + i : 1e6 * (1 + (i % 100)),
      "",
    ]);
    const [ours, plain] = await bothRules(enrichChromosomes, leading(isRun), { manifest, top: 40 });
    expect([ours.qValue > 0.05, plain.qValue < 1e-10]).toEqual([true, true]);
  });

  test.each([
    ["a region of many megabases", 1e6, isRun],
    ["features all along one", 10, (i) => i < 100 && i % 5 === 0],
  ])("are claimed by %s", async (_, step, isLeading) => {
    const { rows } = await enrichChromosomes(leading(isLeading), {
      manifest: placed(step),
      top: 40,
      maxQ: 0.01,
    });
    expect(rows).toMatchObject([{ chromosome: "1" }]);
  });
});

describe("strata", () => {
  const [a, b] = randomRows(2, 2000, 9).map((row) =>
    strataBy(
      Float64Array.from(row, (x, i) => Math.exp(x + noise[i])),
      2,
    ),
  );

  test("each expect as many as they have", () => {
    const chosen = range(2000).filter((i) => noise[i] > 1);
    const chances = chancesOf(chosen, [a, b]);
    for (const { labels, sizes } of [a, b]) {
      expect(Math.min(...sizes)).toBeGreaterThanOrEqual(20);
      for (const s of sizes.keys()) {
        const expected = total(range(2000).map((i) => (labels[i] === s ? chances[i] : 0)));
        expect(expected).toBeCloseTo(chosen.filter((i) => labels[i] === s).length, 1);
      }
    }
  });

  test("rough quantiles leave out zeros, at any scale", () => {
    const values = Float64Array.from(range(2000), (i) => 1e-200 * Math.max(0, i - 999));
    expect(roughQuantiles(values, [0.16, 0.5]).map((x) => Math.log(x * 1e200))).toEqual(
      [160, 500].map((x) => expect.closeTo(Math.log(x), 1)),
    );
  });

  test("are evened to one distribution, in the same order", () => {
    const values = Float64Array.from(noise);
    const result = evened(values, a);
    const rising = range(2000)
      .filter((i) => a.labels[i] === 1)
      .sort((i, j) => values[i] - values[j])
      .map((i) => result[i]);
    expect(rising).toEqual(rising.toSorted((x, y) => x - y));
    const inTop = (own) =>
      total(range(2000).map((i) => (a.labels[i] === 0 ? own[i] : 0))) / a.sizes[0];
    expect([inTop(values) > 1, Math.abs(inTop(result)) < 0.1]).toEqual([true, true]);
  });
});
