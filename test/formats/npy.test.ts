import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  truncateSync,
  writeSync,
} from "node:fs";
import { load } from "npyjs";
import { describe, expect, test } from "vitest";
import { convert, tica } from "../../lib/index.js";
import { cellsOf, npyHeader, scratch, tableText, write, writeNpy } from "../support/files.js";
import { analyze, expectSameFit, ids, mapValues, planted } from "../support/matrices.js";
import { read } from "../support/read.js";

const { b1: block, b2: other } = planted({ features: 200, samples: 12 }).inputs;

describe(".npy", () => {
  test("lists of IDs may come from Windows, with blanks", async () => {
    const path = scratch();
    writeNpy(path("x.npy"), block);
    write(path("x.samples.txt"), `\uFEFF${block.sampleIds.join(" \r\n")}\r\n\r\n`);
    write(path("x.features.txt"), block.featureIds.join("\n"));
    expect(await read(path("x.npy"))).toEqual(block);
  });

  test.each([
    ["ID_COUNT_MISMATCH", {}, ["id", ...block.sampleIds]],
    ["DUPLICATE_ID", { line: 13 }, ["", ...ids("s", 11), "s1"]],
  ])("%s in a list of IDs", async (code, place, sampleIds) => {
    const path = scratch();
    await expect(read(writeNpy(path("x.npy"), { ...block, sampleIds }))).rejects.toMatchObject({
      code,
      place: { file: path("x.samples.txt"), ...place },
    });
  });

  const file = (shape, bytes, layout) =>
    Buffer.concat([npyHeader(shape, layout), Buffer.alloc(bytes)]);
  test.each([
    ["TRUNCATED_FILE", file([3, 2], 47)],
    ["TRUNCATED_FILE", file([3, 2], 0).subarray(0, 40)],
    ["TRUNCATED_FILE", file([3, 2], 0).subarray(0, 7)],
    ["TRUNCATED_FILE", file([2 ** 52, 2 ** 52], 48)],
    ["UNSUPPORTED_FORMAT", file([3, 2], 56)],
    ["UNSUPPORTED_FORMAT", file([3, 2], 48, { type: ">f8" })],
    ["UNSUPPORTED_FORMAT", file([3, 2], 48, { type: "<i8" })],
    ["UNSUPPORTED_FORMAT", file([3, 2], 48, { version: 4 })],
    ["UNSUPPORTED_FORMAT", file([3, 2, 1], 48)],
    ["EMPTY_INPUT", file([0, 2], 0)],
  ])("%s (case %#)", async (code, content) => {
    await expect(read(write(scratch()("x.npy"), content))).rejects.toMatchObject({ code });
  });

  test.each([false, true])("values past 4 GiB are reached (Fortran order: %s)", async (fortran) => {
    // A sparse file, of which only the last rows and columns are written and shared with `other`.
    const [rows, columns] = [600_000, 1000];
    const path = scratch();
    const huge = write(path("huge.npy"), npyHeader([rows, columns], { fortran }));
    truncateSync(huge, 128 + 8 * rows * columns);
    const descriptor = openSync(huge, "r+");
    mapValues(block, (x, i, j) => {
      const [row, column] = [rows - 200 + i, columns - 12 + j];
      const offset = 128 + 8 * (fortran ? column * rows + row : row * columns + column);
      expect(offset).toBeGreaterThan(2 ** 32);
      writeSync(descriptor, Float64Array.of(x), 0, 8, offset);
    });
    closeSync(descriptor);
    write(path("huge.features.txt"), [...ids("x", rows - 200), ...block.featureIds, ""].join("\n"));
    write(path("huge.samples.txt"), [...ids("x", columns - 12), ...block.sampleIds].join("\n"));

    const fit = await analyze(tica, { block: huge, other }, { components: 3 });
    expectSameFit(fit, await analyze(tica, { block, other }, { components: 3 }), 1e-13);
  });
});

describe("convert", () => {
  const awkward = {
    ...mapValues(block, (x, i, j) => (i === j ? NaN : x)),
    featureIds: ["=1+1", "'=1+1", 'a "b", c', "-x", "#y", ...block.featureIds.slice(5)],
    sampleIds: ["@SUM(A1)", "a;b", ...block.sampleIds.slice(2)],
  };

  test.each(["tsv", "csv", "CSV.gz"])(".npy to .%s and back changes nothing", async (extension) => {
    const path = scratch();
    await convert(writeNpy(path("a.npy"), awkward), path(`b.${extension}`));
    await convert(path(`b.${extension}`), path("c.npy"));
    for (const suffix of ["npy", "features.txt", "samples.txt"]) {
      expect(readFileSync(path(`c.${suffix}`))).toEqual(readFileSync(path(`a.${suffix}`)));
    }
  });

  test("no cell of a table starts like a formula", async () => {
    const path = scratch();
    await convert(writeNpy(path("a.npy"), awkward), path("b.tsv"));
    const [header, ...rows] = readFileSync(path("b.tsv"), "utf8").split("\n");
    const labels = [...header.split("\t"), ...rows.map((row) => row.split("\t")[0])];
    expect(labels.filter((label) => /^"?[=+\-@]/.test(label))).toEqual([]);
  });

  test("another reader agrees with the .npy", async () => {
    const path = scratch();
    await convert(write(path("a.tsv"), tableText(cellsOf(block))), path("b.npy"));
    const { shape, data } = await load(new Uint8Array(readFileSync(path("b.npy"))).buffer);
    expect([shape, [...data]]).toEqual([[200, 12], block.values.flat()]);
  });

  test("replaces only when forced, never its input, and leaves no stale IDs", async () => {
    const path = scratch();
    const bare = writeNpy(path("bare.npy"), { values: other.values });
    const out = writeNpy(path("out.npy"), block);
    await expect(convert(bare, out)).rejects.toMatchObject({ code: "OUTPUT_EXISTS" });
    await expect(convert(out, out, { force: true })).rejects.toThrow(/is the input/);
    expect(await read(out)).toEqual(block);
    await convert(bare, out, { force: true });
    expect(readdirSync(path()).sort()).toEqual(["bare.npy", "out.npy"]);
  });

  test("writes nothing from a bad table", async () => {
    const path = scratch();
    const bad = write(path("bad.tsv"), "id\ta\tb\nf1\t1\t2\nf2\t3\n");
    await expect(convert(bad, path("new/out.npy"))).rejects.toMatchObject({ code: "RAGGED_ROW" });
    expect(existsSync(path("new"))).toBe(false);
  });
});
