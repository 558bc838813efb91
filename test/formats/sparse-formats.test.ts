import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { convert, mcia, openDataset } from "../../lib/index.js";
import { describeWithShared, root, scratch, shared, write } from "../support/files.js";
import { analyze, counts, expectSameFit, pick, range, sparse } from "../support/matrices.js";
import { read } from "../support/read.js";

const values = [
  [3, 0, 1, 0],
  [0, 0, 0, 0],
  [0, 7, 0, 2],
];
const BANNER = "%%MatrixMarket matrix coordinate real general\n";
const market = `${BANNER}% a comment\n3 4 4\n3 4 2\n1 1 3\n3 2 7\n1 3 1\n`;
const fixture = (name) => join(root, "test/fixtures/npz", `${name}.npz`);

function marketOf(rows) {
  const entries = rows.flatMap((row, i) =>
    row.flatMap((x, j) => (x ? [`${i + 1} ${j + 1} ${x}\n`] : [])),
  );
  return `${BANNER}${rows.length} ${rows[0].length} ${entries.length}\n${entries.reverse().join("")}`;
}

describe(".npz", () => {
  test.each(["csr-stored", "csr-long-indices", "csc-float32", "coo-int64"])("%s", async (name) => {
    const path = scratch();
    write(path("x.features.txt"), "a\nb\nc\n");
    const matrix = await read(write(path("x.npz"), readFileSync(fixture(name))));
    expect(matrix).toMatchObject({ values, featureIds: ["a", "b", "c"] });
  });

  test("convert never writes a table over its list of IDs", async () => {
    const path = scratch();
    const [input, list] = [
      write(path("x.npz"), readFileSync(fixture("csr-stored"))),
      write(path("x.features.txt"), "a\nb\nc\n"),
    ];
    await expect(convert(input, list, { force: true })).rejects.toThrow(/is the input/);
    await convert(input, path("x.npy"), { force: true });
    expect(await read(path("x.npy"))).toEqual(await read(input));
    expect(readFileSync(list, "utf8")).toBe("a\nb\nc\n");
  });

  const stored = readFileSync(fixture("csr-stored"));
  const three = stored.indexOf(Buffer.from(Float64Array.of(3).buffer));
  test.each([
    ["UNSUPPORTED_FORMAT", readFileSync(fixture("refused-dia"))],
    ["UNSUPPORTED_FORMAT", readFileSync(fixture("refused-dense"))],
    ["TRUNCATED_FILE", stored.subarray(0, -30)],
    ["TRUNCATED_FILE", Buffer.from(stored).fill(1, three, three + 1)],
  ])("%s (case %#)", async (code, content) => {
    await expect(read(write(scratch()("x.npz"), content))).rejects.toMatchObject({
      name: "InputError",
      code,
    });
  });
});

describe("Matrix Market", () => {
  test.each([0.1, -3, 2 ** 24 + 1])(
    "counts stay exact before and after a value of %d",
    async (value) => {
      const file = write(scratch()("x.mtx"), `${BANNER}2 2 3\n1 1 7\n2 1 ${value}\n2 2 1048575\n`);
      expect((await read(file)).values).toEqual([
        [7, 0],
        [value, 1_048_575],
      ]);
    },
  );

  test("repeated counts add up exactly, past what float32 holds", async () => {
    const lines = `${"1 1 1000001\n2 2 3\n".repeat(101)}1 2 5\n`;
    expect((await readText(`${BANNER}2 2 203\n${lines}`)).values).toEqual([
      [101_000_101, 5],
      [0, 303],
    ]);
  });

  const readText = (content) => read(write(scratch()("x.mtx"), content));

  test.each([
    ["plain", market],
    ["gzipped", gzipSync(market)],
    [
      "CRLF, tabs, capitals and empty lines",
      `${market.toUpperCase().replaceAll("\n", "\r\n\r\n").replaceAll(" ", "\t")}`,
    ],
    [
      "a cell given in two parts",
      market.replace("3 4 4", "3 4 5").replace("3 2 7", "3 2 5\n3 2 2"),
    ],
  ])("%s", async (_, content) => {
    expect((await readText(content)).values).toEqual(values);
  });

  test("a pattern", async () => {
    expect((await readText(`${BANNER.replace("real", "pattern")}1 2 1\n1 2\n`)).values).toEqual([
      [0, 1],
    ]);
  });

  test("of many batches", async () => {
    const large = counts({ features: 1500, samples: 400 }).values;
    expect(JSON.stringify((await readText(marketOf(large))).values)).toBe(JSON.stringify(large));
  });

  test.each([
    ["TRUNCATED_FILE", 3, market.replace("1 3 1\n", "")],
    ["BAD_SPARSE_MATRIX", 3, `${market}2 2 2\n`],
    ["BAD_SPARSE_MATRIX", 5, market.replace("1 1 3", "0 1 3")],
    ["BAD_SPARSE_MATRIX", 5, market.replace("1 1 3", "1 5 3")],
    ["BAD_SPARSE_MATRIX", 5, market.replace("1 1 3", "1.5 1 3")],
    ["BAD_SPARSE_MATRIX", 5, market.replace("1 1 3", "1 1 Inf")],
    ["BAD_SPARSE_MATRIX", 7, market.slice(0, -3)],
    ["BAD_HEADER", 3, market.replace("3 4 4", "3 4")],
    ["UNSUPPORTED_FORMAT", 1, market.replace("general", "symmetric")],
    ["LIMIT_EXCEEDED", undefined, market.replace("3 4 4", "3 4 9000000000")],
    ["LIMIT_EXCEEDED", undefined, market.replace("3 4 4", "9000000000 4 4")],
  ])("%s at line %s", async (code, line, content) => {
    const error = await readText(content).catch((thrown) => thrown);
    expect([error.code, error.place.line]).toEqual([code, line]);
  });
});

describe("a Cell Ranger folder", () => {
  const cells = counts({ features: 40, samples: 20 });
  const typeOf = (i) => (i % 4 === 1 ? "Antibody Capture" : "Gene Expression");
  function folder(list, line) {
    const path = scratch();
    mkdirSync(path("run"));
    write(path("run/matrix.mtx.gz"), gzipSync(marketOf(cells.values)));
    write(path("run/barcodes.tsv"), `${cells.sampleIds.join("\n")}\n`);
    write(path("run", list), cells.featureIds.map((id, i) => `${line(id, i)}\n`).join(""));
    return path("run");
  }

  test("gives a block for each type of feature, however their rows are mixed", async () => {
    const pbmc = folder("features.tsv", (id, i) => `${id}\tNAME\t${typeOf(i)}`);
    const ofType = (type) =>
      pick(
        cells,
        range(40).filter((i) => typeOf(i) === type),
      );
    const byHand = {
      "pbmc.gene-expression": ofType("Gene Expression"),
      "pbmc.antibody-capture": ofType("Antibody Capture"),
    };
    expectSameFit(
      await analyze(mcia, { pbmc }, { components: 3 }),
      await analyze(mcia, byHand, { components: 3 }),
      1e-10,
    );
  });

  test("gives only the types that are asked for", async () => {
    const pbmc = folder("features.tsv", (id, i) => `${id}\tNAME\t${typeOf(i)}`);
    expect(
      (await openDataset({ pbmc }, { featureTypes: ["Antibody Capture"] })).blockNames,
    ).toEqual(["pbmc.antibody-capture"]);
    await expect(openDataset({ pbmc }, { featureTypes: ["peaks"] })).rejects.toThrow(
      /gene-expression,antibody-capture/,
    );
  });

  test("from version 2 is one block", async () => {
    expect(await read(folder("genes.tsv", (id) => `${id}\tNAME`))).toEqual(cells);
  });

  test("is refused if a list is short, or there is no matrix", async () => {
    await expect(read(folder("genes.tsv", (id, i) => (i ? id : "")))).rejects.toThrow(
      /genes.tsv: It has 39 feature IDs for 40 rows/,
    );
    await expect(read(scratch()())).rejects.toThrow(/without a matrix.mtx/);
  });
});

describe("arrays", () => {
  const csr = sparse({ values });

  test("may be typed, unsorted, and are left as they are", async () => {
    const unsorted = {
      ...csr,
      data: Float32Array.of(1, 3, 2, 7),
      indices: Int32Array.of(2, 0, 3, 1),
      indptr: BigInt64Array.of(0n, 2n, 2n, 4n),
    };
    const before = structuredClone(unsorted);
    expect((await read(unsorted)).values).toEqual(values);
    expect(unsorted).toEqual(before);
  });

  test.each([
    { format: "coo" },
    { shape: undefined },
    { indptr: [0, 2, 4] },
    { indptr: [0, 3, 2, 4] },
    { indices: [0, 2, 1, 4] },
    { indices: [0, 2, 1, 2.5] },
    { data: [1, 2, 3] },
    { data: [1, 2, 3, "4"] },
    { format: "csc", indptr: [0, 1, 2, 3, 4] },
  ])("are refused with %o", async (change) => {
    await expect(openDataset({ x: { ...csr, ...change } })).rejects.toMatchObject({
      code: "BAD_SPARSE_MATRIX",
      place: { block: "x" },
    });
  });
});

describeWithShared("the example 10x folders", () => {
  test.each(["10x", "10x_prefixed"])("%s equals its dense form", async (name) => {
    const [header, ...rows] = readFileSync(shared("inputs/10x_expected.tsv"), "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => line.split("\t"));
    const block = (own) => ({
      values: own.map((row) => row.slice(3).map(Number)),
      featureIds: own.map(([id]) => id),
      sampleIds: header.slice(3),
    });
    const dense = {
      "x.gene-expression": block(rows.slice(0, 5)),
      "x.antibody-capture": block(rows.slice(5)),
    };
    const options = { components: 2, normalize: "standardize" };
    expectSameFit(
      await analyze(mcia, { x: shared("inputs", name) }, options),
      await analyze(mcia, dense, options),
      1e-12,
    );
  });

  test("a short matrix is refused", async () => {
    await expect(read(shared("inputs/refuse/10x_short_matrix"))).rejects.toThrow(
      /declares 22 entries and holds 18/,
    );
  });
});
