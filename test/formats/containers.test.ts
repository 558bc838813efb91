import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { Run } from "../../lib/core/run.js";
import { BLOCK_NAME } from "../../lib/dataset/open.js";
import { partNames } from "../../lib/formats/feature-types.js";
import { readHdf5 } from "../../lib/formats/hdf5/read.js";
import { isRData } from "../../lib/formats/r-data.js";
import { InputError, Matrix, openDataset } from "../../lib/index.js";
import { closeStorage, readView } from "../../lib/native/storage.js";
import { node, readJson, root, scratch, write } from "../support/files.js";
import { read } from "../support/read.js";

const fixture = (name) => join(root, "test/fixtures", name);
const { values, cells, genes, ids, extremes, byteInChunk } = readJson(fixture("hdf5/truth.json"));
const bytesOf = (name) => gunzipSync(readFileSync(fixture(`hdf5/${name}.gz`)));
/** Under a name that says nothing of its kind. */
const unpacked = (name) => write(scratch()("data"), bytesOf(name));
const mapped = (change) => values.map((row) => row.map(change));
const whole = { values, featureIds: genes, sampleIds: cells };

async function blocksOf(name, options = {}) {
  const run = Run.start({});
  const matrices = await readHdf5(unpacked(name), options, run);
  return run.mapSerial(matrices, async ({ storage, features, samples, ...rest }) => {
    const { rows, columns, data } = await readView({ storage }, run);
    closeStorage(storage);
    return {
      ...rest,
      values: new Matrix(rows, columns, data).toRows(),
      featureIds: features.ids.toArray(),
      sampleIds: samples.ids.toArray(),
      isSingle: storage.singlePrecision,
    };
  });
}

const byType = (names) =>
  Object.entries({ "gene-expression": [0, 2, 3], "antibody-capture": [1, 4] }).map(
    ([part, rows]) => ({
      part,
      values: rows.map((i) => values[i]),
      featureIds: rows.map((i) => names[i]),
      sampleIds: cells,
    }),
  );

describe("AnnData", () => {
  test.each([
    undefined,
    "csr",
    "csc",
    "f2",
    "f4",
    "f8",
    ">f4",
    ">i4",
    "i1",
    "i2",
    "i4",
    "i8",
    "u1",
    "u2",
    "u4",
    "u8",
  ])("layer %s", async (layer) => {
    // Sparse counts are exact in single precision.
    const isSingle = [undefined, "csr", "csc", "f2", "f4", ">f4"].includes(layer);
    expect(await blocksOf("layers.h5ad", { layer })).toMatchObject([
      { ...whole, isSingle, orientation: "samples-in-rows", warnings: [] },
    ]);
  });

  test.each([
    ["bool", mapped((x) => Number(x !== 0))],
    ["absent", mapped((x) => (x === 9 ? NaN : x))],
    ...Object.entries(extremes).map(([type, row]) => [
      `extreme-${type}`,
      row.map((x) => [x, x, x, x]),
    ]),
  ])("the values of %s", async (layer, expected) => {
    expect((await blocksOf("layers.h5ad", { layer }))[0].values).toEqual(expected);
  });

  test("raw has features of its own", async () => {
    expect(await read(unpacked("layers.h5ad"), { layer: "raw" })).toEqual({
      values: [...values, values[0]],
      featureIds: [...genes, "g6"],
      sampleIds: cells,
    });
    expect(await read(unpacked("v0.6.h5ad"), { layer: "raw" })).toEqual({
      ...whole,
      featureIds: ids,
    });
  });

  test("raw and a layer of that name are told apart", async () => {
    const file = unpacked("two-raws.h5ad");
    await expect(read(file, { layer: "raw" })).rejects.toThrow('"layers/raw", "raw/X"');
    expect((await read(file, { layer: "layers/raw" })).values).toEqual(values);
    expect((await read(file, { layer: "raw/X" })).values).toEqual(mapped((x) => 2 * x));
  });

  test.each(["plain", "nullable", "categorical"])("a %s index", async (name) => {
    expect(await read(unpacked(`${name}.h5ad`))).toEqual(whole);
  });

  test.each(["v0.6", "v0.7"])("the layout of %s", async (name) => {
    expect(await blocksOf(`${name}.h5ad`)).toMatchObject(byType(genes));
  });

  test.each([undefined, "csr", "csc"])(
    "layer %s splits by type, and types may share a name",
    async (layer) => {
      const expected = byType(["g1", "g1", "g3", "g4", "g5"]);
      expect(await blocksOf("types.h5ad", { layer })).toMatchObject(expected);
      const featureTypes = ["Antibody Capture"];
      expect(await blocksOf("types.h5ad", { layer, featureTypes })).toMatchObject([expected[1]]);
    },
  );

  test("gene_ids stand in for names that repeat", async () => {
    expect(await blocksOf("gene-ids.h5ad")).toMatchObject([
      { values, featureIds: ids, warnings: [{ code: "GENE_IDS_USED" }] },
    ]);
  });

  test("a matrix of many chunks", async () => {
    const blocks = await blocksOf("chunked.h5ad");
    expect(blocks.map((block) => block.values.length)).toEqual([8991, 9]);
    for (const block of blocks) {
      const isRight = (row, k) =>
        row.length === 70 && row.every((x, i) => x === 3 * i + (block.featureIds[k] % 11));
      expect(block.values.every(isRight)).toBe(true);
    }
  });
});

describe("MuData", () => {
  test("each modality is a block with its own cells", async () => {
    const order = [3, 0, 1];
    expect(await blocksOf("two.h5mu")).toMatchObject([
      { part: "rna", ...whole },
      {
        part: "protein-adt",
        values: values.slice(0, 2).map((row) => order.map((j) => row[j])),
        sampleIds: order.map((j) => cells[j]),
      },
    ]);
    const dataset = await openDataset({ pbmc: unpacked("two.h5mu") });
    expect(dataset.blockNames).toEqual(["pbmc.rna", "pbmc.protein-adt"]);
    expect(dataset.sampleIds).toHaveLength(3);
    dataset.close();
  });

  test("only the modalities in use need the layer", async () => {
    const options = { layer: "counts", featureTypes: ["rna"] };
    expect((await blocksOf("two.h5mu", options))[0].values).toEqual(mapped((x) => 2 * x));
  });

  test("any names give distinct names of blocks", () => {
    const parts = partNames([
      "RNA",
      "rna",
      "_x",
      "",
      "???",
      "蛋白",
      "a".repeat(99),
      "a".repeat(98),
    ]);
    expect(new Set(parts).size).toBe(8);
    for (const part of parts) expect(part).toMatch(BLOCK_NAME);
  });
});

test.each([
  ["v3.h5", byType(ids)],
  ["v2.h5", [{ values, featureIds: ids, sampleIds: cells }]],
  [
    "v2-genomes.h5",
    [
      { part: "hg19", values },
      { part: "mm10", values: mapped((x) => 2 * x) },
    ],
  ],
])("10x %s", async (name, expected) => {
  expect(await blocksOf(name)).toMatchObject(expected);
});

describe("any HDF5 file", () => {
  const damaged = () => bytesOf("chunked.h5ad").fill(0xff, byteInChunk, byteInChunk + 8);

  test.each([
    ["no-x.h5ad", {}, "EMPTY_INPUT", /has no X.*one of "counts"/],
    ["no-x.h5ad", { layer: "raw" }, "INVALID_OPTION", /no layer "raw".*one of "counts"/],
    ["plain.h5ad", { layer: "x" }, "INVALID_OPTION", /out to read X/],
    ["two.h5mu", { layer: "counts" }, "INVALID_OPTION", /"_Protein \(ADT\)" has no layer/],
    ["two.h5mu", { featureTypes: ["atac"] }, "INVALID_OPTION", /rna,protein-adt/],
    ["layers.h5ad", { layer: "complex" }, "UNSUPPORTED_FORMAT", /real numbers/],
    ["lzf.h5ad", {}, "UNSUPPORTED_FORMAT", /"\/X".*"lzf".*gzip/],
    ["virtual.h5ad", {}, "UNSUPPORTED_FORMAT", /virtual/],
    ["empty.h5ad", {}, "EMPTY_INPUT", /0 samples/],
    ["repeats.h5ad", {}, "DUPLICATE_ID", /column 3.*"a"/],
    ["unnamed-cell.h5ad", {}, "BAD_ID", /empty/],
    ["bad-index.h5", {}, "BAD_SPARSE_MATRIX", /"\/matrix"/],
    ["few-barcodes.h5", {}, "ID_COUNT_MISMATCH", /3 samples/],
    ["other.loom", {}, "UNSUPPORTED_FORMAT", /a loom file/],
    ["other.h5seurat", {}, "UNSUPPORTED_FORMAT", /an h5Seurat file/],
    ["other.h5", {}, "UNSUPPORTED_FORMAT", /holds "betas"/],
  ])("%s with %j is refused", async (name, options, code, message) => {
    const file = unpacked(name);
    const error = await read(file, options).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error).toMatchObject({ code, place: { file }, message: expect.stringMatching(message) });
  });

  test.each(["plain.h5ad", "two.h5mu"])("%s is refused by name while gzipped", async (name) => {
    await expect(read(fixture(`hdf5/${name}.gz`))).rejects.toThrow(/HDF5 file that is gzipped/);
  });

  test("damage is refused, and the file reads once it is whole again", async () => {
    const [file, bytes] = [scratch()("x.h5ad"), bytesOf("plain.h5ad")];
    for (const length of [8, 700, bytes.length - 1]) {
      write(file, bytes.subarray(0, length));
      await expect(read(file)).rejects.toMatchObject({ code: "TRUNCATED_FILE" });
    }
    await expect(read(write(file, damaged()))).rejects.toThrow(/damaged at "\/X"/);
    expect(await read(write(file, bytes))).toEqual(whole);
  });

  test("odd, relative and linked paths", async () => {
    const path = scratch();
    mkdirSync(path("données 细胞"));
    const file = write(path("données 细胞", "a b%20.h5ad"), bytesOf("plain.h5ad"));
    symlinkSync("données 细胞/a b%20.h5ad", path("link"));
    for (const name of [file, relative(".", file), path("link")])
      expect(await read(name)).toEqual(whole);
  });

  test.runIf(existsSync("/proc/self/fd"))(
    "no file stays open after a failure or an abort",
    async () => {
      const [file, good] = [write(scratch()("x"), damaged()), unpacked("chunked.h5ad")];
      const before = readdirSync("/proc/self/fd").length;
      await expect(read(file)).rejects.toThrow(/damaged/);
      // The thread goes on while the host is busy, and so is ended at another point each time.
      for (let busyMs = 0; busyMs < 3; busyMs += 0.25) {
        const controller = new AbortController();
        const onProgress = ({ fraction }) => {
          if (fraction < 0.5) return;
          controller.abort();
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, busyMs);
        };
        const options = { signal: controller.signal, onProgress };
        await expect(read(good, options)).rejects.toThrow(/abort/);
      }
      expect(readdirSync("/proc/self/fd")).toHaveLength(before);
    },
  );

  test("the host is left alone", () => {
    const files = [unpacked("two.h5mu"), unpacked("lzf.h5ad"), write(scratch()("x"), damaged())];
    const script = `
      const { openDataset } = await import("${pathToFileURL(join(root, "dist/index.js"))}");
      const state = () => JSON.stringify([
        process.eventNames().map((name) => [String(name), process.listenerCount(name)]),
        process.exitCode,
        Object.keys(globalThis),
      ]);
      const before = state();
      for (const x of process.argv.slice(1)) await openDataset({ x }).catch((e) => console.log(e.code));
      console.log(state() === before);`;
    expect(node(["--input-type=module", "-e", script, ...files])).toMatchObject({
      status: 0,
      stdout: "UNSUPPORTED_FORMAT\nTRUNCATED_FILE\ntrue\n",
      stderr: "",
    });
  });
});

describe("R's own files", () => {
  const files = Object.entries(readJson(fixture("r-data.json")));
  const refusal = (file, hex) => read(write(file, Buffer.from(hex, "hex"))).catch((error) => error);

  test.each(files)("%s is refused by name", async (name, hex) => {
    const { code, remedy } = await refusal(scratch()(/xz|bzip2/.test(name) ? name : "data"), hex);
    expect(code).toBe("UNSUPPORTED_FORMAT");
    expect(remedy).toContain(/rds$/i.test(name) ? "readRDS(" : "load(");
  });

  test.skipIf(spawnSync("Rscript", ["--version"]).error)(
    "the lines of R export the matrix",
    async () => {
      const path = scratch();
      const paths = files.map(([name]) => path(`it's "é" \\ ${name}`));
      const errors = await Promise.all(files.map(([, hex], i) => refusal(paths[i], hex)));
      const lines = errors.map(({ remedy }) => remedy.split("in R: ")[1]);
      expect(spawnSync("Rscript", [write(path("export.R"), `${lines.join("\n")}\n`)]).status).toBe(
        0,
      );
      for (const file of paths) {
        expect(await read(`${file}${/rds$/i.test(file) ? "" : ".x"}.tsv`)).toEqual({
          values: [
            [0.5, 3],
            [1, 4],
            [2, 5],
          ],
          featureIds: ["g1", "g2", "g3"],
          sampleIds: ["S1", "S2"],
        });
      }
    },
  );

  test("zstd is known by its magic and the name together", async () => {
    const start = Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0);
    await expect(read(write(scratch()("x.rds"), start))).rejects.toThrow(/readRDS/);
    expect(isRData(start.toString("latin1"), "x.tsv.zst")).toBe(false);
  });

  test.each(["X\n", "X\ng1 1\n", "A\n3\n4\n5\n", "B\n2\t1\n", "RDX2\ng1\t1\n", "BZh9\tS1\n", ""])(
    "the text %j is not taken for one",
    (text) => expect(isRData(text, "x.rds")).toBe(false),
  );
});
