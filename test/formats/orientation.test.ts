import { describe, expect, test } from "vitest";
import { openDataset, tpca } from "../../lib/index.js";
import { cellsOf, scratch, tableText, write, writeNpy } from "../support/files.js";
import { analyze, expectSameFit, ids, planted, transpose } from "../support/matrices.js";
import { read } from "../support/read.js";

const fileOf = (rows) => write(scratch()("table.txt"), tableText(rows));

describe("orientation", () => {
  const table = (corner, rowIds, columnIds) =>
    fileOf([
      [corner, ...columnIds],
      ...rowIds.map((id, i) => [id, ...columnIds.map((_, j) => `${i}.${j}5`)]),
    ]);

  test.each([
    ["", ["x", "y"], ["TP53", "ZZ1", "ZZ2"], ["x", "y"]],
    ["", ["GSM100", "GSM200", "GSM300"], ["x", "y"], ["GSM100", "GSM200", "GSM300"]],
    ["patient", ["x", "y"], ["u", "v", "w"], ["x", "y"]],
    ["PatientID", ["u", "v", "w"], ["x", "y"], ["u", "v", "w"]],
    ["sample", ["MIMAT01", "MIMAT02"], ["x", "y", "z"], ["x", "y", "z"]],
    [
      "",
      ["CD4", "CD8"],
      ["AAACCTGAGCGATATA-1", "AAACCTGAGGTGCAAC-1", "AAACCTGCAGGATTGG-1"],
      expect.arrayContaining(["AAACCTGAGCGATATA-1"]),
    ],
  ])("is told from %j, %j and %j", async (corner, rowIds, columnIds, expected) => {
    expect(await openDataset({ a: table(corner, rowIds, columnIds) })).toMatchObject({
      sampleIds: expected,
      warnings: [],
    });
  });

  test("a wide table whose IDs say nothing is asked about", async () => {
    const file = table("", ["x", "y"], ids("q", 1000));
    await expect(read(file)).rejects.toThrow(/--orientation/);
    await expect(read(table("Sample", ["u", "v", "w"], ["x", "y"]))).rejects.toThrow(
      /--orientation/,
    );
    expect((await read(file, { orientation: "samples-in-rows" })).sampleIds).toEqual(["x", "y"]);
    expect((await openDataset({ a: table("", ["x", "y"], ids("q", 5)) })).warnings).toMatchObject([
      { code: "ORIENTATION_ASSUMED" },
    ]);
  });

  test("a transposed table or .npy gives the same fit", async () => {
    const { b1 } = planted({ blocks: 1, features: 3000 }).inputs;
    const npy = writeNpy(scratch()("x.npy"), { ...b1, values: transpose(b1.values) });
    const expected = await analyze(tpca, { b1 });
    for (const file of [fileOf(transpose(cellsOf(b1))), npy]) {
      expectSameFit(
        await tpca(await openDataset({ b1: file }, { orientation: "samples-in-rows" })),
        expected,
        1e-12,
      );
    }
    await expect(openDataset({ b1 }, { orientation: "samples-in-rows" })).rejects.toMatchObject({
      code: "INVALID_OPTION",
    });
  });
});
