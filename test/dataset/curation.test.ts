import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { loadResult, mcia, openDataset, predict, saveResult, tpca } from "../../lib/index.js";
import { cellsOf, cli, scratch, tableText, write, writeNpy } from "../support/files.js";
import {
  analyze,
  counts,
  expectClose,
  expectSameFit,
  ids,
  mapBlocks,
  mapValues,
  pick,
  planted,
  range,
  sparse,
  total,
} from "../support/matrices.js";
import { read } from "../support/read.js";

const { inputs } = planted({ features: 200, samples: 12 });
const fitOf = async (blocks, options) =>
  tpca(await openDataset(blocks, options), { components: 3 });

describe("lists", () => {
  test("keeping and dropping is the same as giving less", async () => {
    const path = scratch();
    const [rows, columns] = [range(150).slice(10), [0, 2, 3, 5, 6, 7, 9]];
    const fit = await fitOf(inputs, {
      keepFeatures: write(
        path("keep.txt"),
        `probe\n${ids("F", 150).toReversed().join("\r\n")}\nf999\n`,
      ),
      dropFeatures: ids("f", 10),
      keepSamples: [...columns, 11].map((j) => `s${j + 1}`),
      dropSamples: ["s12", "s99"],
    });
    expectSameFit(
      fit,
      await fitOf(mapBlocks(inputs, (block) => pick(block, rows, columns))),
      1e-12,
    );
    expect(fit.inputs[1]).toMatchObject({
      features: 200,
      samples: 12,
      deselectedFeatures: 60,
      deselectedSamples: 5,
    });
    expect(fit.warnings).toMatchObject([
      { code: "LISTED_ABSENT", message: expect.stringContaining('"s99"') },
    ]);
  });

  test("the aliquot that is kept is the one that is merged", async () => {
    const block = {
      values: [[1, 2, 3]],
      sampleIds: ["TCGA-ZZ-0001-01A", "TCGA-ZZ-0001-01B", "TCGA-ZZ-0002-01A"],
    };
    expect(
      (await read(block, { keepSamples: block.sampleIds.slice(1), replicates: "first" })).values,
    ).toEqual([[2, 3]]);
  });

  test("a probe's name takes all its EPICv2 replicates", async () => {
    const block = {
      values: [
        [1, 2],
        [3, 4],
        [5, 6],
      ],
      featureIds: ["cg01_TC21", "cg02_BC11", "cg01_TC22"],
    };
    expect((await read(block, { dropFeatures: ["cg01"] })).featureIds).toEqual(["cg02_BC11"]);
  });

  test.each([
    [{ dropSamples: ["outliers.txt"] }, /"outliers.txt".*"s1"/],
    [{ keepFeatures: ["TP53"] }, /"f1".*"TP53"/],
    [{ dropFeatures: "absent.txt" }, /absent.txt/],
    [{ subject: "donor" }, /--samples/],
  ])("%j is refused", async (options, message) => {
    await expect(openDataset(inputs, options)).rejects.toThrow(message);
  });
});

describe("the most variable features", () => {
  const variances = ({ values }) =>
    values.map((row) => total(row.map((x) => (x - total(row) / row.length) ** 2)));
  const top = (sizes) =>
    range(sizes.length)
      .sort((a, b) => sizes[b] - sizes[a])
      .slice(0, 50)
      .sort((a, b) => a - b);
  const scaled = { ...inputs, b2: mapValues(inputs.b2, (x) => 3 * x) };

  test("are each block's own, where features need not match", async () => {
    const options = { components: 2, normalize: "colprofile" };
    const expected = await analyze(
      mcia,
      mapBlocks(scaled, (block) => pick(block, top(variances(block)))),
      options,
    );
    expectSameFit(await analyze(mcia, scaled, { ...options, mostVariable: 50 }), expected, 1e-9);
  });

  test("are chosen by all blocks alike, where they must", async () => {
    const [a, b] = Object.values(scaled).map(variances);
    const rows = top(a.map((x, i) => x / total(a) + b[i] / total(b)));
    const fit = await fitOf(scaled, { mostVariable: 50 });
    expectSameFit(fit, await fitOf(mapBlocks(scaled, (block) => pick(block, rows))), 1e-10);
    expect(fit.inputs[0].deselectedFeatures).toBe(150);
  });
});

describe("repeats", () => {
  const N = Number.NaN;
  const block = {
    values: [
      [1, 2, 3],
      [4, 0, 6],
      [7, 8, 0],
    ],
    featureIds: ["cg01_TC21", "cg02_BC11", "cg01_TC22"],
    sampleIds: ["a", "b", "a"],
  };

  test.each([
    [
      "first",
      [
        [1, 2],
        [4, 0],
      ],
    ],
    [
      "sum",
      [
        [11, 10],
        [10, 0],
      ],
    ],
    [
      "mean",
      [
        [2.75, 5],
        [5, 0],
      ],
    ],
  ])("%s, dense and sparse", async (rule, values) => {
    for (const input of [block, sparse(block)]) {
      expect(await read(input, { duplicates: rule, replicates: rule })).toEqual({
        values,
        featureIds: ["cg01", "cg02"],
        sampleIds: ["a", "b"],
      });
    }
  });

  test.each(["mean", "sum"])("a %s leaves out what is missing", async (duplicates) => {
    const gaps = {
      values: [
        [1, N, N],
        [N, 2, N],
      ],
      featureIds: ["f", "f"],
    };
    expect((await read(gaps, { duplicates })).values).toEqual([[1, 2, N]]);
  });

  test("groups that lie far apart in a large block", async () => {
    const rows = range(9000).map((i) => range(40).map((j) => i + j));
    const { values } = await read(
      { values: rows, featureIds: rows.map((_, i) => `f${i % 4500}`) },
      { duplicates: "mean" },
    );
    expect(JSON.stringify(values)).toBe(JSON.stringify(rows.slice(2250, 6750)));
  });
});

describe("transforms", () => {
  test("M-values keep 0 and 1 finite, and refuse what is no beta value", async () => {
    const { values } = await read(
      [
        [0, 0.2, 0.5],
        [0.8, 1, Number.NaN],
      ],
      { transform: "m-values" },
    );
    expectClose(values.flat().slice(0, 5), [-Math.log2(999), -2, 0, 2, Math.log2(999)], 1e-13);
    expect(values[1][2]).toBeNaN();
    await expect(
      read(
        [
          [0.5, 0.2],
          [0.1, 1.5],
        ],
        { transform: "m-values" },
      ),
    ).rejects.toMatchObject({ place: { feature: "2", sample: "2" } });
  });

  test("log1p leaves a sparse block sparse, and applies to the blocks named", async () => {
    const [rna, adt] = [counts({ seed: 1 }), counts({ seed: 2, features: 20 })];
    const dataset = await openDataset(
      { rna: sparse(rna), adt },
      { transform: { rna: "log1p" }, dropSamples: ["cell2"], dropFeatures: ["g1.5"] },
    );
    const columns = range(90).filter((j) => j !== 1);
    const expected = {
      rna: mapValues(
        pick(
          rna,
          range(300).filter((i) => i !== 4),
          columns,
        ),
        Math.log1p,
      ),
      adt: pick(adt, range(20), columns),
    };
    expectSameFit(
      await mcia(dataset, { components: 3 }),
      await analyze(mcia, expected, { components: 3 }),
      1e-8,
    );
  });

  test("predict gives new data the fit's transform, unless it has had it", async () => {
    const betas = mapBlocks(inputs, (block) => mapValues(block, (x) => 1 / (1 + 2 ** (-x / 4))));
    const fit = await fitOf(betas, { transform: "m-values" });
    const folder = scratch()("fit");
    await saveResult(fit, folder);
    expect((await loadResult(folder)).inputs[0].transform).toBe("m-values");
    expectClose((await predict(folder, await openDataset(betas))).scores, fit.scores, 1e-9);
    const done = mapBlocks(inputs, (block) =>
      mapValues(block, (x) => Math.max(-Math.log2(999), Math.min(Math.log2(999), x / 4))),
    );
    expectClose(
      (await predict(fit, await openDataset(done, { transform: "none" }))).scores,
      fit.scores,
      1e-9,
    );
  });

  test.runIf(process.platform === "linux")(
    "no temporary file stays open, whatever the outcome",
    async () => {
      const file = write(scratch()("a.tsv"), tableText(cellsOf(counts())));
      const options = { transform: "log1p", duplicates: "mean" };
      await read(file, options);
      const before = readdirSync("/proc/self/fd").length;
      await read(file, options);
      await expect(
        openDataset({ file, other: inputs.b1 }, { transform: { file: "log1p" } }),
      ).rejects.toMatchObject({ code: "NO_COMMON_SAMPLES" });
      expect(readdirSync("/proc/self/fd").length).toBeLessThanOrEqual(before);
    },
  );
});

describe("a two-tissue study with an array for each tissue and subject", () => {
  const arrays = mapBlocks(inputs, (block, _, t) => ({
    ...pick(block, range(200), t ? range(12).reverse() : range(12)),
  }));
  const named = mapBlocks(arrays, (block, name) => ({
    ...block,
    sampleIds: block.sampleIds.map((id) => `${name}-${id}`),
  }));
  const sheet = tableText(
    [
      ["array", "Tissue", "Donor"],
      ...["b1", "b2"].flatMap((name) => ids("s", 12).map((id) => [`${name}-${id}`, name, id])),
    ],
    ",",
  );

  test("in two files, from the command", async () => {
    const path = scratch();
    const blocks = Object.entries(named).map(
      ([name, block]) => `${name}=${writeNpy(path(`${name}.npy`), block)}`,
    );
    const run = (...more) =>
      cli("tpca", ...blocks, "--components", "3", "--out", path("out"), ...more);
    expect(run().stderr).toMatch(/b1-s1.*b2-s12.*--samples/);
    expect(
      run("--samples", write(path("sheet.csv"), sheet), "--drop-samples", "s3,b2-s4").status,
    ).toBe(0);
    const columns = range(12).filter((j) => j !== 2 && j !== 3);
    expectSameFit(
      await loadResult(path("out")),
      await fitOf(mapBlocks(inputs, (block) => pick(block, range(200), columns))),
      1e-12,
    );
  });

  test("in one file", async () => {
    const both = {
      ...named.b1,
      sampleIds: [...named.b1.sampleIds, ...named.b2.sampleIds],
      values: named.b1.values.map((row, i) => [...row, ...named.b2.values[i]]),
    };
    const path = scratch();
    const fit = await fitOf(
      { x: writeNpy(path("x.npy"), both) },
      { samples: write(path("sheet.csv"), sheet), splitBy: "tissue" },
    );
    expectSameFit(fit, await fitOf({ "x.b1": inputs.b1, "x.b2": inputs.b2 }), 1e-12);
  });
});

test("convert writes what the options leave, and says how it read", () => {
  const path = scratch();
  const file = write(path("in.csv"), "sample,note,TP53,MYC\ns1,a,0,1\ns2,b,3,7\ns3,c,1,1\n");
  const { stdout } = cli(
    "convert",
    file,
    "--keep-samples",
    "s1,s2",
    "--keep-features",
    "myc",
    "--transform",
    "input=log1p",
    "--out",
    path("out.csv"),
  );
  expect(stdout).toMatch(/samples in rows.*\n.*"note"/);
  expect(readFileSync(path("out.csv"), "utf8")).toBe(
    `feature,s1,s2\nMYC,${Math.log1p(1)},${Math.log1p(7)}\n`,
  );
});
