/* The example files, as their README says that each must be read. Sheets and 10x have tests of their own. */

import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openDataset, readProbeManifest, tpca } from "../../lib/index.js";
import { cli, describeWithShared, scratch, shared } from "../support/files.js";
import { analyze } from "../support/matrices.js";
import { read } from "../support/read.js";

describeWithShared("the example inputs", () => {
  const input = (name) => shared("inputs", name);
  const cellsIn = (name) =>
    readFileSync(input(name), "utf8")
      .trim()
      .split("\n")
      .map((line) => line.split("\t"));
  const clean = () => {
    const [[, ...sampleIds], ...rows] = cellsIn("clean.tsv");
    return {
      sampleIds,
      featureIds: rows.map(([id]) => id),
      values: rows.map((row) => row.slice(1).map(Number)),
    };
  };
  /** Under the names S01 to S06, in their order. */
  const asClean = ({ values, featureIds, sampleIds }) => {
    const names = cellsIn("sample_ids.tsv").slice(1);
    const order = names.map((own) =>
      sampleIds.findIndex((id) => own.includes(id.replaceAll(".", "-").replace(/^X/, ""))),
    );
    expect(sampleIds).toHaveLength(6);
    return {
      featureIds,
      sampleIds: names.map(([id]) => id),
      values: values.map((row) => order.map((j) => row[j])),
    };
  };
  const fitOf = (name, options) =>
    analyze(tpca, { block: input(name) }, { components: 1, ...options });

  test.each([
    ["clean.tsv", "tab-separated table"],
    ["r_write_table_default.txt", "space-separated table"],
    ["r_write_table_tab.tsv", "tab-separated table"],
    ["r_write_csv.csv", "comma-separated table"],
    ["r_write_csv2.csv", "semicolon-separated table, decimal commas"],
    ["r_sentrix_x_prefix.csv", "comma-separated table"],
    ["pandas_to_csv.csv", "comma-separated table"],
    ["pandas_row_numbers.csv", 'comma-separated table, IDs from "probe"', ["column 1"]],
    ["pandas_samples_in_rows.csv", "comma-separated table", [], "samples-in-rows"],
    ["geo_series_matrix.txt.gz", "GEO series matrix"],
    ["geo_processed_detection_pval.txt.gz", "tab-separated table", ["detection p-value"]],
    ["geo_processed_named_pval.csv", "comma-separated table", ["detection p-value"]],
    [
      "genomestudio_final_report.txt",
      'GenomeStudio report, IDs from "TargetID", values from "AVG_Beta"',
      ["Index", "Intensity", "Signal_A", "Signal_B", "detection p-value", "CHR", "MAPINFO"],
    ],
    ["xena.tsv.gz", "tab-separated table"],
    ["firehose_two_headers.txt", 'Firehose table, values from "Beta_value"'],
    [
      "firehose_methylation_4col.txt",
      'Firehose table, values from "Beta_value"',
      ["Gene_Symbol", "Chromosome", "Genomic_Coordinate"],
    ],
    ["tcga_dna_r_dots.csv", "comma-separated table"],
    ["tcga_rna_aliquots.tsv", "tab-separated table"],
    ["gct_1.2.gct", "GCT", ["Description"]],
    ["gct_1.3.gct", "GCT", ["symbol", "position"]],
    ["featurecounts.txt", "featureCounts table", ["Chr", "Start", "End", "Strand", "Length"]],
  ])(
    "%s is the clean matrix",
    async (name, format, ignoredColumns = [], orientation = "features-in-rows") => {
      expect(asClean(await read(input(name)))).toEqual(clean());
      expect(await fitOf(name)).toMatchObject({
        inputs: [{ format, ignoredColumns, orientation }],
        warnings: [],
      });
    },
  );

  test.each([
    "geo_processed_detection_pval.txt.gz",
    "geo_processed_named_pval.csv",
    "genomestudio_final_report.txt",
  ])("masking %s takes one value", async (name) => {
    const expected = clean();
    expected.values[4][1] = Number.NaN;
    expect(await read(input(name), { detectionP: 0.01 })).toEqual(expected);
  });

  test("cBioPortal keeps twelve distinct rows, and reports the two kinds of trouble", async () => {
    const { values, featureIds } = asClean(await read(input("cbioportal.txt")));
    expect(values).toEqual(clean().values);
    expect(featureIds.slice(1, 8)).toEqual([
      "GENE02",
      "GENE03|900000003",
      "GENE03|900000004",
      "GENE05",
      "GENE06",
      "GENE07",
      "900000008",
    ]);
    expect((await fitOf("cbioportal.txt")).warnings).toMatchObject([
      { code: "IDS_QUALIFIED", message: expect.stringMatching(/GENE03.*900000008/) },
    ]);
  });

  test("TCGA's three spellings pair up, sample for sample", async () => {
    const dataset = await openDataset({
      dna: input("tcga_dna_r_dots.csv"),
      rna: input("tcga_rna_aliquots.tsv"),
      xena: input("xena.tsv.gz"),
    });
    expect(dataset.sampleIds).toEqual(
      cellsIn("sample_ids.tsv")
        .slice(1)
        .map((row) => row[2]),
    );
    // Only blocks with the same values, in the same order, are refused so.
    await expect(tpca(dataset)).rejects.toMatchObject({ code: "DUPLICATE_BLOCK" });
  });

  test("R's Sentrix names join the sheet, and the X is reported", async () => {
    const { phenotypes, warnings } = await openDataset(
      { a: input("r_sentrix_x_prefix.csv") },
      { samples: input("illumina_sample_sheet.csv") },
    );
    expect(phenotypes.find(({ name }) => name === "Sample_Name").values).toEqual(clean().sampleIds);
    expect(warnings).toMatchObject([
      { message: expect.stringContaining("the X that R puts in front") },
    ]);
  });

  test("a GEO series is its own sheet, and its titles pair it with a table", async () => {
    const series = input("geo_series_matrix.txt.gz");
    const dataset = await openDataset({ series, table: input("clean.tsv") }, { samples: series });
    expect(dataset.phenotypes.find(({ name }) => name === "batch").values[2]).toBe("b1");
    await expect(tpca(dataset)).rejects.toMatchObject({ code: "DUPLICATE_BLOCK" });
  });

  test("the manifest has its 13 probes", async () => {
    const manifest = await readProbeManifest(input("illumina_manifest.csv"));
    const of = (id) => manifest.at(manifest.featureIds.indexOf(id));
    expect(manifest.featureIds).toHaveLength(13);
    expect(of("cg00000001")).toEqual({ chromosome: "1", position: 10_000, genes: ["GENE01"] });
    expect([of("cg00000002").genes, of("cg00000008").genes, of("cg00000012").chromosome]).toEqual([
      ["GENE02", "GENE03"],
      [],
      "X",
    ]);
    expect(of("rs00000001")).toEqual({ chromosome: null, position: null, genes: [] });
  });

  describe("refuse/", () => {
    test.each([
      ["truncated_last_row.tsv", /line 13: The row has 3 values.*6 samples/],
      ["truncated_gzip.tsv.gz", /cut short/],
      ["text_in_numeric_cell.tsv", /line 6.*"S03".*"0.7736\*"/],
      ["duplicate_sample_id.tsv", /column 6.*"S02".*column 3/],
      ["duplicate_feature_id.tsv", /line 8.*"cg00000003".*line 4.*--duplicates/],
      ["ragged_row_short.tsv", /line 7: The row has 5 values/],
      ["ragged_row_long.tsv", /line 7: The row has 7 values/],
      ["inf.tsv", /line 2.*"S01"/],
      ["geo_no_end_marker.txt", /line \d+: It ends without its line !series_matrix_table_end/],
      ["geo_empty_table.txt.gz", /supplementary.*sample sheet/],
      ["gct_wrong_row_count.gct", /line 2: It declares 14 rows.*holds 12/],
      ["10x_short_matrix", /declares 22 entries and holds 18/],
    ])("%s ends the command, with nothing written", (name, message) => {
      const out = scratch()("out");
      const { status, stderr } = cli("tpca", `a=${input(`refuse/${name}`)}`, "--out", out);
      expect([status, existsSync(out)]).toEqual([2, false]);
      expect(stderr).toContain(name);
      expect(stderr).toMatch(message);
    });

    test("a cut last number is read, with a warning", async () => {
      expect((await fitOf("refuse/truncated_last_number.tsv")).warnings).toMatchObject([
        { code: "NO_FINAL_NEWLINE" },
      ]);
    });

    test("four missing values are four, and what became of them is reported", async () => {
      const { values } = await read(input("refuse/missing_values.tsv"));
      expect(values.flat().filter(Number.isNaN)).toHaveLength(4);
      expect(await fitOf("refuse/missing_values.tsv")).toMatchObject({
        inputs: [{ imputedValues: 4 }],
        warnings: [{ code: "VALUES_IMPUTED" }],
      });
    });

    test("a rule settles a repeated feature", async () => {
      const { values, featureIds } = await read(input("refuse/duplicate_feature_id.tsv"), {
        duplicates: "mean",
      });
      const rows = clean().values;
      expect([featureIds.length, values[2]]).toEqual([
        11,
        rows[2].map((x, j) => (x + rows[6][j]) / 2),
      ]);
    });

    test("two aliquots are both named, until there is a rule", async () => {
      const blocks = {
        dna: input("refuse/tcga_two_aliquots.tsv"),
        rna: input("tcga_rna_aliquots.tsv"),
      };
      await expect(openDataset(blocks)).rejects.toThrow(/01A-11D.*01B-04D.*--replicates/);
      expect((await openDataset(blocks, { replicates: "mean" })).sampleIds).toHaveLength(5);
      expect(
        (await openDataset(blocks, { dropSamples: ["TCGA-ZZ-0001-01B-04D-Z002-05"] })).sampleIds,
      ).toContain("TCGA-ZZ-0001-01");
    });

    test("rounded Sentrix IDs join nothing, and the names still do", async () => {
      const samples = input("refuse/sample_sheet_rounded_sentrix.csv");
      await expect(
        openDataset({ a: input("r_sentrix_x_prefix.csv") }, { samples }),
      ).rejects.toThrow(/9E\+11/);
      const { phenotypes } = await openDataset({ a: input("clean.tsv") }, { samples });
      expect(phenotypes.find(({ name }) => name === "Sample_Group").values.join()).toBe(
        "control,control,control,case,case,case",
      );
    });
  });
});
