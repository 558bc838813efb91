import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Run } from "../../lib/core/run.js";
import { contentsOf, viewOfBlock } from "../../lib/dataset/dataset.js";
import { Matrix, mcia, openDataset, predict, saveResult, tpca } from "../../lib/index.js";
import { isSparse, readView } from "../../lib/native/storage.js";
import { seededRandom } from "../../lib/stats/random.js";
import { readJson, root, scratch, tableText, write } from "../support/files.js";
import {
  analyze,
  expectClose,
  expectColumnsClose,
  ids,
  mapValues,
  pick,
  randomRows,
  range,
  sparse,
  total,
  transpose,
} from "../support/matrices.js";

const { libraries } = readJson(join(root, "test/fixtures/preparing.json"));
const named = (values) => ({
  values,
  featureIds: ids("g", values.length),
  sampleIds: ids("s", values[0].length),
});

async function opened(input, options, name = "a") {
  const dataset = await openDataset({ [name]: input }, options);
  const [block] = contentsOf(dataset).blocks;
  const { rows, columns, data } = await readView(viewOfBlock(block), Run.start({}));
  dataset.close();
  const codes = dataset.warnings.map(({ code }) => code);
  return {
    values: new Matrix(rows, columns, data).toRows(),
    transform: block.transform,
    codes,
    isSparse: isSparse(block.storage),
  };
}

/** Synthetic, around the mean e^level, in libraries whose log depths have this spread. */
function sequenced(level, spread, features = 300, samples = 30) {
  const { normal, uniform } = seededRandom(3);
  const depths = range(samples).map(() => spread * normal());
  return named(
    range(features).map(() => {
      const rate = level + 1.5 * normal();
      return depths.map((depth) => Math.floor(Math.exp(rate + depth + 0.2 * normal()) + uniform()));
    }),
  );
}
const [bulk, cells] = [sequenced(4, 0.5), sequenced(-2, 0.5)];
const intensities = mapValues(sequenced(14, 0.3), (x, i, j) => ((i + j) % 11 === 0 ? 0 : x));

test.each(Object.keys(libraries))("log-CPM is edgeR's: %s", async (name) => {
  const { counts, logCpm } = libraries[name];
  expectClose((await opened(named(counts), { transform: "log-cpm" })).values, logCpm, 1e-12);
});

test("single cells get log counts per 10,000, and stay sparse", async () => {
  const totals = transpose(cells.values).map(total);
  const expected = mapValues(cells, (x, _, j) => Math.log1p((1e4 * x) / totals[j])).values;
  for (const input of [cells, sparse(cells)]) {
    const found = await opened(input, { transform: "log-cpm" });
    expect(found).toMatchObject({ transform: "log-cp10k", isSparse: input !== cells });
    expectClose(found.values, expected, 1e-14);
  }
});

test("clr centres each sample's logarithms, and log2 takes zeros as missing", async () => {
  const values = [
    [0, 7],
    [3, 1],
    [15, Number.NaN],
  ];
  const clr = (await opened(named(values), { transform: "clr" })).values;
  expectClose(
    [clr[0], clr[1], clr[2][0]],
    [-2, 1, 0, -1, 2].map((x) => x * Math.LN2),
    1e-14,
  );
  expect((await opened(named([[0, 8]]), { transform: "log2" })).values).toEqual([[Number.NaN, 3]]);
  await expect(opened(named([[1, -2]]), { transform: "log-cpm" })).rejects.toThrow(
    /"s2".*from 0 up, and this is -2/,
  );
});

test("an empty library is missing, and changes no other", async () => {
  const emptied = mapValues(bulk, (x, _, j) => (j === 0 ? 0 : x));
  const { values } = await opened(emptied, { transform: "log-cpm" });
  expect(values.every(([first]) => Number.isNaN(first))).toBe(true);
  const rest = await opened(pick(bulk, range(300), range(30).slice(1)), { transform: "log-cpm" });
  expectClose(
    values.map((row) => row.slice(1)),
    rest.values,
    1e-12,
  );
});

const grades = (top) =>
  named(
    randomRows(300, 30).map((row) =>
      row.map((x, j) => Math.round(Math.abs(x) * top * (1 + (j % 3)))),
    ),
  );

test.each([
  ["bulk counts", bulk, undefined, "log-cpm", ["COUNTS_NORMALIZED"]],
  [
    "expected counts",
    mapValues(bulk, (x, i) => (i % 4 === 1 ? x + 0.37 : x)),
    undefined,
    "log-cpm",
    ["COUNTS_NORMALIZED"],
  ],
  ["single cells", sparse(cells), undefined, "log-cp10k", ["COUNTS_NORMALIZED"]],
  ["counts of equal depth", sequenced(4, 0.02), undefined, "none", []],
  ["counts that are to stay", bulk, "none", "none", []],
  ["counts under log1p", bulk, "log1p", "log1p", ["UNEQUAL_DEPTH"]],
  ["a few whole measurements", sequenced(4, 0.5, 12), undefined, "none", ["UNEQUAL_DEPTH"]],
  ["genotypes", grades(0.5), undefined, "none", []],
  ["copy numbers of unequal ploidy", grades(4), undefined, "none", []],
  ["intensities with zeros", intensities, undefined, "none", []],
  ["their logarithms", intensities, "log1p", "log2", ["ZEROS_AS_MISSING"]],
])("%s get the transform that suits them", async (_, input, asked, transform, codes) => {
  expect(await opened(input, { transform: asked })).toMatchObject({ transform, codes });
});

test("antibody counts get clr", async () => {
  expect((await opened(sequenced(4, 0.5, 12), {}, "ADT")).transform).toBe("clr");
});

test.each([
  ["bulk", bulk, undefined],
  ["bulk", bulk, "log-cpm"],
  ["bulk", bulk, "clr"],
  ["cells", cells, "log-cpm"],
  ["intensities", intensities, "log1p"],
])("a sample scores the same alone as in training: %s, %#", async (_, a, transform) => {
  const opening = { transform, dropFeatures: ["g1", "g2"] };
  const [fit, folder] = [
    await analyze(mcia, { a }, { components: 2, mostVariable: 50 }, opening),
    scratch()("fit"),
  ];
  await saveResult(fit, folder, { report: false });
  const alone = pick(a, range(300).reverse(), [7]);
  for (const options of [{}, { transform }]) {
    const found = await analyze((dataset) => predict(folder, dataset), { a: alone }, {}, options);
    expectClose(found.scores, [fit.scores.row(7)], 1e-10);
  }
});

test("new samples get no transform that the fit did not have", async () => {
  const fit = await analyze(tpca, { a: bulk }, { components: 2 }, { transform: "none" });
  const found = await analyze((dataset) => predict(fit, dataset), { a: bulk });
  expectColumnsClose(found.scores, fit.scores, 1e-10);
  expect(found.warnings).toEqual([]);
});

describe("selecting by chromosome", () => {
  const places = ["chr1", "chrX", "chr2", "chrY", "0"];
  const blocks = {
    a: named(randomRows(6, 3)),
    other: { ...named(randomRows(2, 3, 2)), featureIds: ["p1", "p2"] },
  };
  const open = (options) => {
    const rows = [
      ["id", "chr", "position"],
      ...places.map((place, i) => [`g${i + 1}`, place, i + 1]).reverse(),
    ];
    return openDataset(blocks, {
      manifest: write(scratch()("manifest.tsv"), tableText(rows)),
      ...options,
    });
  };

  test.each([
    [{ dropChromosomes: ["x", "chrY"] }, ["g1", "g3", "g5", "g6"]],
    [{ keepChromosomes: { a: ["1", "2", "22"] } }, ["g1", "g3"]],
  ])("%o leaves a block that the manifest does not cover whole", async (options, kept) => {
    const dataset = await open(options);
    expect(dataset.blockNames.map(dataset.featureIds)).toEqual([kept, ["p1", "p2"]]);
    expect(dataset.warnings[0].message).toMatch(/no chromosome for 2 features of "a"/);
  });

  test.each([
    [{ dropChromosomes: ["sex"] }, /no chromosome "sex"/],
    [{ dropChromosomes: { other: ["X"] } }, /any feature of "other"/],
    [{ keepChromosomes: ["7"] }, /No feature of "a" is left/],
    [{ dropChromosomes: ["X"], manifest: undefined }, /Give `manifest`/],
  ])("%o is refused", async (options, message) => {
    await expect(open(options)).rejects.toThrow(message);
  });
});
