import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openDataset, readProbeManifest, tpca } from "../lib/index.js";
import { cellsOf, cliPath, node, scratch, tableText, write, writeNpy } from "./support/files.js";
import { analyze, expectSameFit, ids, planted, range, transpose } from "./support/matrices.js";
import { read } from "./support/read.js";

const matrix = {
  values: range(6).map((i) => range(3).map((j) => (i * 7 + j * 3 + 1) / 16)),
  featureIds: ids("cg0000000", 6),
  sampleIds: ["Ann", "Bo", "Cy"],
};
const cells = cellsOf(matrix);
const fileOf = (content) =>
  write(scratch()("table.txt"), Array.isArray(content) ? tableText(content) : content);
/** With a further column at this place. */
const withColumn = (rows, at, name, cell) =>
  rows.map((row, i) => row.toSpliced(at, 0, i === 0 ? name : `${cell(i)}`));
const lengths = (i) => 1000 + 37 * i * i;

describe("columns that are not data", () => {
  test.each([
    ["text on the left", withColumn(cells, 1, "note", (i) => `a gene, no. ${i}`)],
    ["text on the right", withColumn(cells, 4, "biotype", () => "lncRNA")],
    [
      "more text than data",
      range(5).reduce((rows, k) => withColumn(rows, 1, `note${k}`, () => "x"), cells),
    ],
    [
      "numbers before text",
      withColumn(
        withColumn(cells, 1, "kind", () => "x"),
        1,
        "exons",
        (i) => i % 2,
      ),
    ],
    ["a length among the data", withColumn(cells, 2, "Gene length", lengths)],
    ["Entrez IDs", withColumn(cells, 1, "ENTREZID", lengths)],
    ["a total", withColumn(cells, 4, "Total", (i) => i / 3)],
    ["row numbers under any name", withColumn(cells, 0, "line", (i) => i)],
    [
      "row numbers twice",
      withColumn(
        withColumn(cells, 0, "Unnamed: 0", (i) => 3 * i),
        0,
        "",
        (i) => i - 1,
      ),
    ],
    ["R's row numbers, with no name", withColumn(cells, 0, "", (i) => i).with(0, cells[0])],
    [
      "a position before the IDs",
      withColumn(withColumn(cells, 0, "start", lengths), 0, "chr", () => "chr1"),
    ],
    [
      "p-values as R renames them",
      [3, 2, 1].reduce((rows, j) => withColumn(rows, j + 1, `Detection.Pval.${j}`, () => 0), cells),
    ],
    ["an empty column", withColumn(cells, 2, "", () => "")],
  ])("%s", async (_, rows) => {
    expect(await read(fileOf(rows))).toEqual(matrix);
    expect(
      (await analyze(tpca, { a: fileOf(rows) }, { components: 1 })).inputs[0].ignoredColumns,
    ).not.toEqual([]);
  });

  test("whole numbers under an unknown name are asked about, and either answer holds", async () => {
    const file = fileOf(withColumn(cells, 1, "bp", lengths));
    await expect(read(file)).rejects.toMatchObject({
      code: "AMBIGUOUS_FORMAT",
      place: { line: 1, column: 2 },
    });
    expect(await read(file, { ignoreColumns: ["BP"] })).toEqual(matrix);
    expect((await read(file, { dataColumns: ["bp"] })).sampleIds).toEqual([
      "bp",
      ...matrix.sampleIds,
    ]);
  });

  test("a sample is not taken for annotation", async () => {
    const renamed = cells.with(0, ["id", "control sample", "high_intensity", "TGF_beta"]);
    expect((await read(fileOf(renamed))).sampleIds).toEqual(renamed[0].slice(1));
    await expect(read(fileOf(withColumn(cells, 4, "Di", () => "0.5*")))).rejects.toMatchObject({
      code: "NOT_A_NUMBER",
    });
    await expect(read(fileOf(withColumn(cells, 3, "Di", () => "failed")))).rejects.toMatchObject({
      code: "NOT_A_NUMBER",
    });
  });

  test("a column named like its neighbours is a sample, even if it counts or holds text", async () => {
    const rows = cellsOf({ ...matrix, sampleIds: ids("S", 3) });
    expect((await read(fileOf(withColumn(rows, 1, "S0", (i) => i)))).sampleIds).toHaveLength(4);
    await expect(read(fileOf(withColumn(rows, 4, "S4", () => "failed")))).rejects.toMatchObject({
      code: "NOT_A_NUMBER",
    });
  });

  test("of several measures, none is guessed", async () => {
    const pairs = (name) =>
      cells.map(([id, ...rest], i) => [id, ...rest.flatMap((x) => (i === 0 ? name(x) : [x, "9"]))]);
    const signals = fileOf(pairs((x) => [`${x} Methylated signal`, `${x} Unmethylated signal`]));
    await expect(read(signals)).rejects.toThrow(
      /--measure.*"Methylated signal", "Unmethylated signal"/,
    );
    expect(await read(signals, { measure: "methylated signal" })).toEqual(matrix);
    expect(await read(fileOf(pairs((x) => [`LFQ ${x}`, `iBAQ ${x}`])), { measure: "LFQ" })).toEqual(
      matrix,
    );
    await expect(read(fileOf(cells), { detectionP: 0.01 })).rejects.toMatchObject({
      code: "INVALID_OPTION",
    });
  });
});

describe("vendors' other tables", () => {
  const genes = { ...matrix, featureIds: [..."ABCDEF"] };
  test("GISTIC", async () => {
    const rows = withColumn(
      withColumn(cellsOf(genes), 1, "Cytoband", () => "1p36.33"),
      1,
      "Gene ID",
      (i) => -i,
    );
    expect(await read(fileOf(rows.with(0, rows[0].with(0, "Gene Symbol"))))).toEqual(genes);
  });

  test("Firehose's RNA, with three measures", async () => {
    const [header, ...body] = cellsOf(genes).map(([id, ...rest], i) => [
      id,
      ...rest.flatMap((x) => (i === 0 ? [x, x, x] : ["5", x, "uc001.1"])),
    ]);
    const measures = [
      "gene_id",
      ...range(3).flatMap(() => ["raw_count", "scaled_estimate", "transcript_id"]),
    ];
    const file = fileOf([header.with(0, "Hybridization REF"), measures, ...body]);
    await expect(read(file)).rejects.toMatchObject({ code: "AMBIGUOUS_FORMAT" });
    expect(await read(file, { measure: "scaled_estimate" })).toEqual(genes);
  });

  test("featureCounts keeps paths whose last parts are the same", async () => {
    const text =
      "Geneid\tChr\tStart\tEnd\tStrand\tLength\ta/hits.bam\tb/hits.bam\nG\t1;1\t5;9\t7;12\t+;+\t7\t3\t4\n";
    expect(await read(fileOf(text))).toEqual({
      values: [[3, 4]],
      featureIds: ["G"],
      sampleIds: ["a/hits.bam", "b/hits.bam"],
    });
  });

  test("a GEO series with a long preamble", async () => {
    const preamble = range(400)
      .map((i) => `!Sample_data_${i}\t${'"1 2 3"\t'.repeat(500)}\n`)
      .join("");
    const text = `!Series_title\t"x"\n${preamble}!series_matrix_table_begin\n${tableText(cells)}!series_matrix_table_end`;
    expect(await read(fileOf(text))).toEqual(matrix);
  });

  test.each([
    ["Probe_ID\tCpG_chrm\tCpG_beg\tgenesUniq\ncg1\tchr7\t1e+05\tA;B\ncg2\tNA\tNA\tNA\n"],
    ['"chr" "pos" "UCSC_RefGene_Name"\n"cg1" "chr7" 100000 "A;B;A"\n"cg2" "chr0" 0 ""\n'],
    [
      "#ID = probe\n#CHR = chromosome of the gene\n!platform_table_begin\nID\tCHR\tMAPINFO\tGene Symbol\ncg1\t7\t100000\tA /// B\ncg2\t\t\t\n!platform_table_end\n",
    ],
  ])("manifest %#", async (text) => {
    const manifest = await readProbeManifest(fileOf(text));
    expect([manifest.featureIds, manifest.at(0), manifest.at(1)]).toEqual([
      ["cg1", "cg2"],
      { chromosome: "7", position: 100_000, genes: ["A", "B"] },
      { chromosome: null, position: null, genes: [] },
    ]);
  });

  test.each([
    ["BAD_HEADER", tableText(cells)],
    ["TRUNCATED_FILE", "[Assay],,\nIlmnID,CHR,MAPINFO\ncg1,1,5\n"],
  ])("a manifest is refused with %s", async (code, text) => {
    await expect(readProbeManifest(fileOf(text))).rejects.toMatchObject({ code });
  });
});

describe("options override each guess", () => {
  test.each([
    [{ headerLine: 2 }, `x\ty\tz\tw\n${tableText(cells)}`],
    [{ idColumn: "feature" }, withColumn(cells, 0, "gene", () => "A")],
    [{ idColumn: "4" }, cells.map(([id, ...rest]) => [...rest, id])],
    [{ delimiter: "bar" }, tableText(cells, "|")],
    [{ layout: "plain" }, `!Series_title\n${tableText(cells)}`],
    [{ orientation: { block: "samples-in-rows" } }, transpose(cells)],
  ])("%j", async (options, content) => {
    expect(await read(fileOf(content), options)).toEqual(matrix);
  });

  test("an option for a block that is not there is refused", async () => {
    for (const options of [
      { orientation: { other: "samples-in-rows" } },
      { transform: { other: "log1p" } },
    ]) {
      await expect(read(fileOf(cells), options)).rejects.toThrow(/"other", which is no block/);
    }
  });
});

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
    ["sample", ["u", "v", "w"], ["x", "y"], ["x", "y"]],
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

test("standard input is read, gzipped or not", () => {
  for (const input of [tableText(cells), gzipSync(tableText(cells, ","))]) {
    const out = scratch()("out.tsv");
    expect(node([cliPath, "convert", "-", "--out", out], { input })).toMatchObject({
      status: 0,
      stderr: "",
    });
    expect(readFileSync(out, "utf8")).toBe(tableText(cells));
  }
});

test("a matrix in a random dialect is read back exactly", async () => {
  const file = scratch()("table");
  const value = fc.oneof(
    fc.double({ noDefaultInfinity: true }).map((x) => x + 0),
    fc.integer({ min: -99_999, max: 99_999 }).map((x) => x / 10_000),
  );
  const dialect = fc.record({
    marks: fc.constantFrom(
      ["\t", "."],
      [",", "."],
      [" ", "."],
      ["|", "."],
      [";", ","],
      ["\t", ","],
      [",", ","],
    ),
    newline: fc.constantFrom("\n", "\r\n", "\r"),
    quotes: fc.constantFrom("none", "text", "all"),
    corner: fc.constantFrom("", "ID_REF", "probe", undefined),
    above: fc.constantFrom([], [["Methylation"], []], [["# made by hand"]]),
    encoding: fc.constantFrom("utf8", "bom", "utf16le", "utf16be"),
    annotation: fc.constantFrom("none", "text", "length", "p", "row numbers"),
    isTransposed: fc.boolean(),
    isZipped: fc.boolean(),
    hasGaps: fc.boolean(),
  });
  const rowsOf = fc.integer({ min: 2, max: 9 }).chain((width) =>
    fc.array(fc.array(value, { minLength: width, maxLength: width }), {
      minLength: 1,
      maxLength: 12,
    }),
  );

  const property = fc.asyncProperty(
    rowsOf,
    dialect,
    async (
      more,
      {
        marks: [delimiter, decimal],
        newline,
        quotes,
        corner,
        above,
        encoding,
        annotation,
        isTransposed,
        isZipped,
        hasGaps,
      },
    ) => {
      const values = [more[0].map((_, j) => 0.5 + j), ...more].map((row) => row.with(0, 0.25));
      const table = {
        values,
        featureIds: ids("cg000000", values.length),
        sampleIds: ids("GSM100", values[0].length),
      };
      let rows = cellsOf(table).map((row) => row.map((cell) => cell.replace(".", decimal)));
      if (isTransposed) rows = transpose(rows);
      if (annotation === "text") rows = withColumn(rows, 1, "Note", () => "né");
      if (annotation === "length") rows = withColumn(rows, rows[0].length, "Length", lengths);
      if (annotation === "p") rows = withColumn(rows, 2, "Pval", () => 0);
      rows[0][0] = isTransposed || annotation === "row numbers" ? "id" : corner;
      if (annotation === "row numbers") rows = withColumn(rows, 0, "", (i) => i);

      const needsQuotes = (cell, i, j) =>
        quotes === "all" ||
        (quotes === "text" && i * j === 0) ||
        cell.includes(delimiter) ||
        (cell === "" && delimiter === " ");
      const lines = rows.map((row, i) =>
        row
          .filter((cell) => cell !== undefined)
          .map((cell, j) => (needsQuotes(cell, i, j) ? `"${cell}"` : cell)),
      );
      const titles =
        delimiter === " "
          ? above.filter((row) => row.length === 0 || row[0] === "Methylation")
          : above;
      const text = tableText(
        [...titles, ...(hasGaps ? lines.flatMap((line) => [line, []]) : lines)],
        delimiter,
        newline,
      );
      const bytes = Buffer.from(
        encoding === "utf8" ? text : `\uFEFF${text}`,
        encoding.startsWith("utf16") ? "utf16le" : "utf8",
      );
      if (encoding === "utf16be") bytes.swap16();
      expect(await read(write(file, isZipped ? gzipSync(bytes) : bytes))).toEqual(table);
    },
  );
  await fc.assert(property, { seed: 2018, numRuns: Number(process.env.FUZZ_RUNS ?? 400) });
});

describe("Parquet", () => {
  const fixture = (name) =>
    fileURLToPath(new URL(`fixtures/parquet/${name}.parquet`, import.meta.url));
  const expected = {
    values: range(7).map((i) =>
      [1, 2, 3].map((j) => (i === 2 && j === 2 ? Number.NaN : i + j / 8)),
    ),
    featureIds: range(7).map((i) => `cg0000000${i}`),
    sampleIds: ids("S", 3),
  };

  test.each(["pandas", "samples-in-rows", "polars", "groups"])("%s", async (name) => {
    expect(await read(fixture(name))).toEqual(expected);
  });

  test("64-bit integers and nulls", async () => {
    expect((await read(fixture("int"))).values).toEqual([
      [1, Number.NaN],
      [2 ** 40, 3],
    ]);
  });

  test("faults are named", async () => {
    await expect(read(fixture("infinite"))).rejects.toMatchObject({
      code: "INFINITE_VALUE",
      place: { feature: "cg00000003", sample: "S1" },
    });
    await expect(
      read(fileOf(readFileSync(fixture("pandas")).subarray(0, -100))),
    ).rejects.toMatchObject({ code: "TRUNCATED_FILE" });
    await expect(read(fixture("groups"), { dataColumns: ["gene"] })).rejects.toMatchObject({
      code: "NOT_A_NUMBER",
    });
  });
});
