import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { openDataset, predict, readProbeManifest, tpca } from "../../lib/index.js";
import { cellsOf, cliPath, node, scratch, tableText, withColumn, write } from "../support/files.js";
import { analyze, expectClose, ids, range, transpose } from "../support/matrices.js";
import { read } from "../support/read.js";

const matrix = {
  values: range(6).map((i) => range(3).map((j) => (i * 7 + j * 3 + 1) / 16)),
  featureIds: ids("cg0000000", 6),
  sampleIds: ["Ann", "Bo", "Cy"],
};
const cells = cellsOf(matrix);
const fileOf = (content) =>
  write(scratch()("table.txt"), Array.isArray(content) ? tableText(content) : content);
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
    [
      "the IDs last",
      withColumn(cells, 1, "Length", lengths).map(([id, , ...rest], i) => [
        ...rest,
        i ? "x" : "note",
        id,
      ]),
    ],
    [
      "a call after each sample",
      [3, 2, 1].reduce(
        (rows, j) => withColumn(rows, j + 1, `${cells[0][j]}.ABS_CALL`, () => "P"),
        cells,
      ),
    ],
    [
      "DESeq2's statistics",
      ["baseMean", "pvalue", "padj"].reduce(
        (rows, name) => withColumn(rows, 1, name, () => 0.5),
        cells,
      ),
    ],
    [
      "BeadStudio's measures",
      cells.map(([id, ...rest], i) => [
        id,
        ...rest.flatMap((x) =>
          i ? [x, "2", "0"] : [`AVG_Signal-${x}`, `BEAD_STDEV-${x}`, `Detection-${x}`],
        ),
      ]),
    ],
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
      withColumn(withColumn(cells, 0, "start", lengths), 0, "#chr", () => "chr1"),
    ],
    [
      "p-values as R renames them",
      [3, 2, 1].reduce((rows, j) => withColumn(rows, j + 1, `Detection.Pval.${j}`, () => 0), cells),
    ],
    ["an empty column", withColumn(cells, 2, "", () => "")],
  ])("%s", async (_, rows) => {
    expect(await read(fileOf(rows))).toEqual(matrix);
    expect(
      (await analyze(tpca, { a: fileOf(rows) }, { components: 1, normalize: "none" })).inputs[0]
        .ignoredColumns,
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
    const renamed = cells.with(0, ["id", "Pos", "high_intensity", "methylated"]);
    expect((await read(fileOf(renamed))).sampleIds).toEqual(renamed[0].slice(1));
    await expect(read(fileOf(withColumn(cells, 4, "Di", () => "0.5*")))).rejects.toMatchObject({
      code: "NOT_A_NUMBER",
    });
    await expect(read(fileOf(withColumn(cells, 1, "Di", () => "n.d.")))).rejects.toMatchObject({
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

  test("a phenotype among accession numbers is asked about", async () => {
    const rows = [
      ["id", "bmi", "smoker", ...ids("cg000000", 10)],
      ...ids("GSM100", 3).map((id) => [id, 21.5, 0, ...range(10).fill(0.5)]),
    ];
    await expect(read(fileOf(rows))).rejects.toThrow(/"bmi", "smoker" in `ignoreColumns`/);
    expect(
      (await read(fileOf(rows), { ignoreColumns: ["bmi"], dataColumns: ["smoker"] })).featureIds[0],
    ).toBe("smoker");
  });

  test("predict asks for the measure that the fit took", async () => {
    const file = fileOf(
      cells.map(([id, ...rest], i) => [
        id,
        ...rest.flatMap((x, j) =>
          i ? [x, `${(i * j) % 5}`] : [`${x}.AVG_Beta`, `${x}.Intensity`],
        ),
      ]),
    );
    const chosen = await openDataset({ file }, { measure: "Intensity" });
    const fit = await tpca(chosen, { components: 1 });
    await expect(predict(fit, await openDataset({ file }))).rejects.toThrow(
      /--measure.*"Intensity"/,
    );
    expectClose((await predict(fit, chosen)).scores, fit.scores, 1e-12);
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
  test("a GCT may have empty rows, but not fewer columns than it declares", async () => {
    const [header, ...body] = withColumn(cells, 1, "position", lengths);
    const gct = (rows) => fileOf([["#1.3"], [6, 3, 1, 1], ...rows]);
    expect(await read(gct([header, [], ["age", -666, 1, 2, 3], ...body]))).toEqual(matrix);
    await expect(read(gct([cells[0], ["age", 1, 2, 3], ...cells.slice(1)]))).rejects.toThrow(
      /3 samples, and holds 6 of 2/,
    );
  });

  test("HTSeq's tallies are no genes", async () => {
    expect(
      await read(fileOf([...cells, ["__no_feature", 9, 9, 9], ["__ambiguous", 9, 9, 9]])),
    ).toEqual(matrix);
  });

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

  test.each([{ ignoreColumns: ["Di"] }, { dataColumns: { block: ["Di"] } }, { layer: "counts" }])(
    "%j, which does nothing, is refused",
    async (options) => {
      await expect(read(fileOf(cells), options)).rejects.toMatchObject({ code: "INVALID_OPTION" });
    },
  );

  test("an option for a block that is not there is refused", async () => {
    for (const options of [
      { orientation: { other: "samples-in-rows" } },
      { transform: { other: "log1p" } },
    ]) {
      await expect(read(fileOf(cells), options)).rejects.toThrow(/"other", which is no block/);
    }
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
