import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { Run } from "../../lib/core/run.js";
import { tcgaSampleOf, withoutProbeSuffixes } from "../../lib/dataset/id-rules.js";
import { joinById } from "../../lib/dataset/join.js";
import { pairBySheet } from "../../lib/dataset/sheet/subjects.js";
import { IdList } from "../../lib/formats/id-list.js";
import { readSampleSheet } from "../../lib/formats/sheet/read.js";
import { describeWithShared, scratch, shared, write } from "../support/files.js";

const run = Run.start({});
const list = (ids) => IdList.of(typeof ids === "string" ? ids.split(" ") : ids);
const sidesOf = (blocks) => Object.entries(blocks).map(([name, ids]) => ({ name, ids: list(ids) }));
const codes = ({ warnings }) => warnings.map(({ code }) => code);
const refusal = (code, message) => ({ code, message: expect.stringMatching(message) });

async function join(blocks, axis = "sample") {
  const { ids, indices, warnings } = await joinById(sidesOf(blocks), axis, run);
  return { ids: ids.toArray(), indices: indices.map((index) => index && [...index]), warnings };
}

async function pairByFile(blocks, file, options = {}) {
  const pairing = await pairBySheet(sidesOf(blocks), await readSampleSheet(file), options, run);
  if (pairing.unpaired) throw pairing.unpaired;
  const joined = await joinById(
    pairing.sides.map(({ ids }) => ({ name: "block", ids })),
    "sample",
    run,
  );
  const columns = pairing.phenotypes(joined.ids.toArray());
  return {
    ...pairing,
    ids: pairing.sides.map(({ ids }) => ids.toArray().join(" ")),
    columns: pairing.sides.map(({ columns }) => columns && [...columns]),
    values: Object.fromEntries(columns.map(({ name, values }) => [name, values])),
  };
}

const pair = (blocks, rows, options) =>
  pairByFile(blocks, write(scratch()("sheet.csv"), `${rows.join("\n")}\n`), options);

describe("joining", () => {
  test("pairs R's spellings, and names the samples in the other one", async () => {
    const joined = await join({ a: "X1 a.b X.2 same", b: ["same", "a b", "-2", "1"] });
    expect(joined).toMatchObject({
      ids: ["1", "a b", "-2", "same"],
      indices: [undefined, [3, 1, 2, 0]],
      warnings: [refusal("R_NAMES_MATCHED", /3 sample IDs of "b".*X.*dropped.*"1" with "X1"/)],
    });
  });

  test("never pairs CD4+ with CD4-", async () => {
    expect((await join({ a: "CD4+ z", b: "CD4- z" })).ids).toEqual(["z"]);
    for (const blocks of [
      { a: "CD4. z", b: "CD4+ CD4-" },
      { a: "CD4+ CD4-", b: "CD4. CD4..1" },
      { a: "CD4.", b: "CD4+", c: "CD4-" },
    ])
      await expect(join(blocks)).rejects.toMatchObject(
        refusal("DUPLICATE_ID", /"CD4\+" and "CD4-"/),
      );
  });

  test("pairs a probe with its EPICv2 ID, but not two replicates", async () => {
    const joined = await join(
      { a: "cg1 cg2_TC21 cg3_TC21", b: "cg3_TC22 cg2 cg1_BC11" },
      "feature",
    );
    expect(joined).toMatchObject({ ids: ["cg1", "cg2_TC21"] });
    expect(joined.indices[1]).toEqual([2, 1]);
    expect(codes(joined)).toEqual(["PROBE_SUFFIXES_IGNORED"]);
    await expect(join({ a: "cg1", b: "cg1_TC21 cg1_TC22" }, "feature")).rejects.toMatchObject(
      refusal("DUPLICATE_ID", /"cg1_TC21" and "cg1_TC22".*`duplicates`/),
    );
  });

  test("keeps aliquots apart that each have a partner", async () => {
    const [a, b, short] = ["TCGA-ZZ-0001-01A", "TCGA-ZZ-0001-01B", "TCGA-ZZ-0001-01"];
    expect((await join({ x: [a, b], y: [a, short], z: [short, b] })).ids).toEqual([a, b]);
  });

  test("shortens only barcodes and probes", () => {
    const ids = ["tcga.zz.a0b1.01a.11d", "TCGA-ZZ-0001", "TCGA-ZZ-0001-011", "s.1"];
    expect(ids.map(tcgaSampleOf)).toEqual(["TCGA-ZZ-A0B1-01", ...ids.slice(1)]);
    const probes = withoutProbeSuffixes(list("cg1_TC21 ch.2.3F_BO110 gene_TC21 cg4"));
    expect(probes.toArray()).toEqual(["cg1", "ch.2.3F", "gene_TC21", "cg4"]);
  });

  test("does not split feature IDs into strings", async () => {
    const probes = Array.from({ length: 2000 }, (_, i) => `cg${i}`);
    const sides = sidesOf({ a: [...probes, "x"], b: [...probes.toReversed(), "y"] });
    const spies = ["toArray", "at"].map((method) => vi.spyOn(IdList.prototype, method));
    expect((await joinById(sides, "feature", run)).ids.length).toBe(2000);
    for (const spy of spies) expect(spy).not.toHaveBeenCalled();
    vi.restoreAllMocks();
  });

  test("points to the sheet and the orientation where nothing meets", async () => {
    await expect(join({ a: "p q", b: "r s" })).rejects.toMatchObject(
      refusal("NO_COMMON_SAMPLES", /"p".*"r".*`samples`.*`orientation`/),
    );
  });
});

describe("pairing by a sheet", () => {
  const blocks = { blood: "b1 b2 b3", cheek: "c3 c1 c2" };
  const long = [
    "array,Patient ID,tissue,patient_age",
    ...["1", "2", "3"].flatMap((i) => [`b${i},p${i},whole blood,4${i}`, `c${i},p${i},cheek,4${i}`]),
  ];

  test("a wide sheet", async () => {
    const rows = ["who,blood,cheek,age", "p2,b2,c2,42", "p1,b1,c1,41", "p3,NA,c3,43"];
    const paired = await pair(blocks, rows);
    expect(paired).toMatchObject({ ids: ["p1 p2", "p3 p1 p2"], columns: [[0, 1], undefined] });
    expect(paired.values.age).toEqual(["41", "42"]);
    expect(paired.warnings[1]).toMatchObject(refusal("SAMPLES_NOT_IN_SHEET", /"b3".*left out/));
  });

  test("a long sheet", async () => {
    const paired = await pair(blocks, long);
    expect(paired.ids).toEqual(["p1 p2 p3", "p3 p1 p2"]);
    expect(paired.values).toMatchObject({
      patient_age: ["41", "42", "43"],
      "array.blood": ["b1", "b2", "b3"],
      "array.cheek": ["c1", "c2", "c3"],
    });
    expect(paired.phenotypes(["p3", "p1"]).at(-1).values).toEqual(["43", "41"]);
  });

  test("a control array in both blocks does not stop the pairing", async () => {
    const paired = await pair({ blood: "b1 b2 b3 k", cheek: "k c3 c1 c2" }, [...long, "k,k,none,"]);
    expect(paired.ids).toEqual(["p1 p2 p3 k", "k p3 p1 p2"]);
  });

  test("one block may be named by subject already", async () => {
    expect((await pair({ a: "b1 b2", b: "p2 p1" }, long)).ids).toEqual(["p1 p2", "p2 p1"]);
  });

  test("splits one file into its tissues", async () => {
    const paired = await pair({ all: "b1 c2 x c1 b2" }, long, { splitBy: "TISSUE" });
    expect(paired.sides.map(({ part }) => part)).toEqual(["whole-blood", "cheek"]);
    expect(paired.ids).toEqual(["p1 p2", "p2 p1"]);
    expect(paired.columns.flat()).toEqual([0, 4, 1, 3]);
    expect(paired.values["array.all.cheek"]).toEqual(["c1", "c2"]);
  });

  test("blocks that share their IDs keep them, and their samples without a row", async () => {
    const paired = await pair({ a: "X1 X2 X3", b: "3 2 1" }, ["id,score", "2,1", "1,2"]);
    expect(paired.ids).toEqual(["X1 X2 X3", "3 2 1"]);
    expect(paired.values.score).toEqual(["2", "1", null]);
    expect(paired.warnings.at(-1).message).toMatch(/"3".*kept/);
  });

  test("finds arrays by their Basename", async () => {
    const rows = ["Basename,age", "C:\\idat\\9_R01C01,1", "/idat/9_R02C01_Grn.idat,2"];
    expect((await pair({ a: "9_R02C01 9_R01C01" }, rows)).values.age).toEqual(["2", "1"]);
  });

  test("rows of one sample that disagree give no value", async () => {
    const paired = await pair({ a: "s t" }, ["id,age,sex", "s,1,F", "s,2,F", "t,3,M"]);
    expect(paired.values).toMatchObject({ age: [null, "3"], sex: ["F", "M"] });
    expect(codes(paired)).toEqual(["SHEET_ROWS_DISAGREE"]);
  });

  test("a normal sample does not take its tumour's row", async () => {
    const rows = ["PATIENT_ID,SAMPLE_ID,TYPE", "TCGA-ZZ-0001,TCGA-ZZ-0001-01,Primary"];
    const paired = await pair({ a: "TCGA-ZZ-0001-01A TCGA-ZZ-0001-11A" }, rows);
    expect(paired.values.TYPE).toEqual(["Primary", null]);
  });

  const unnamed = long.with(0, "array,who,tissue,age");
  test("takes the subject column that is named", async () => {
    expect((await pair(blocks, unnamed, { subject: "WHO" })).ids[1]).toBe("p3 p1 p2");
  });

  test.each([
    ["AMBIGUOUS_SHEET", /`subject`.*"who", "tissue"/, blocks, unnamed],
    ["AMBIGUOUS_SHEET", /"donor", "subject"\./, blocks, long.with(0, "array,donor,subject,age")],
    ["AMBIGUOUS_SHEET", /"id" and "twin".*"s"/, { a: "s t" }, ["id,twin", "s,t", "t,s"]],
    ["AMBIGUOUS_SHEET", /"x" and "X"/, { a: "s t" }, ["id,k", "s,x", "t,X"], { splitBy: "k" }],
    ["DUPLICATE_ID", /"b1" and "c1".*"p1".*`dropSamples`/, { a: "b1 c1", b: "c2" }, long],
    ["DUPLICATE_ID", /line 8.*"b1".*"p9".*line 2/, blocks, [...long, "b1,p9,cheek,1"]],
    ["INVALID_OPTION", /`splitBy`.*"tissue"/, blocks, long, { splitBy: "organ" }],
    ["NO_COMMON_SAMPLES", /sheet\.csv.*"GSM1".*"b1"/, { a: "GSM1" }, long],
    ["NO_COMMON_SAMPLES", /sheet\.csv.*"GSM1".*"b1"/, { a: "b1", b: "GSM1" }, long],
  ])("refuses with %s: %s", async (code, message, given, rows, options = {}) => {
    await expect(pair(given, rows, options)).rejects.toMatchObject(refusal(code, message));
  });
});

describeWithShared("the example files", () => {
  const input = (name) => shared("inputs", name);
  const header = (name) => {
    const bytes = readFileSync(input(name));
    const [line] = String(name.endsWith(".gz") ? gunzipSync(bytes) : bytes).split(/\r?\n/);
    return line.replaceAll('"', "").split(/[\t,]/).slice(1);
  };
  const groups = ["control", "control", "control", "case", "case", "case"];

  test("TCGA's DNA, RNA and Xena files pair 6 of 6", async () => {
    const [dna, rna, xena] = ["tcga_dna_r_dots.csv", "tcga_rna_aliquots.tsv", "xena.tsv.gz"].map(
      header,
    );
    const joined = await join({ dna, rna, xena });
    const samples = ["1-01", "2-01", "3-01", "4-01", "5-01", "1-11"];
    expect(joined.ids).toEqual(samples.map((end) => `TCGA-ZZ-000${end}`));
    expect(joined.indices).toEqual([undefined, [5, 4, 3, 2, 1, 0], [1, 3, 0, 5, 4, 2]]);
    expect(codes(joined)).toEqual(["BARCODES_SHORTENED", "BARCODES_SHORTENED"]);
  });

  test("two aliquots of one sample ask for a rule", async () => {
    const blocks = { a: header("refuse/tcga_two_aliquots.tsv"), b: header("xena.tsv.gz") };
    await expect(join(blocks)).rejects.toMatchObject(
      refusal("DUPLICATE_ID", /0001-01A-11D-Z001-05" and .*0001-01B-04D-Z002-05".*`replicates`/),
    );
  });

  test("5 Firehose patients cover 6 samples", async () => {
    const dna = header("tcga_dna_r_dots.csv");
    const { values } = await pairByFile({ dna }, input("firehose_clinical.txt"));
    expect(values.score).toEqual(["3", "1", null, "2", "5", "3"]);
  });

  test("Sentrix IDs with R's X meet Illumina's sheet", async () => {
    const blocks = { a: header("r_sentrix_x_prefix.csv") };
    const paired = await pairByFile(blocks, input("illumina_sample_sheet.csv"));
    expect(paired.values.Sample_Group).toEqual(groups);
    expect(paired.warnings).toMatchObject([refusal("R_NAMES_MATCHED", /X .*dropped/)]);
  });

  test("GEO's accessions meet its titles", async () => {
    const blocks = { a: header("clean.tsv"), b: "GSM0000002 GSM0000001" };
    const { values } = await pairByFile(blocks, input("geo_series_matrix.txt.gz"));
    expect(values).toMatchObject({ title: ["S01", "S02"], age: ["41", "52"] });
  });

  test("rounded Sentrix IDs are never used, and the names still work", async () => {
    const file = input("refuse/sample_sheet_rounded_sentrix.csv");
    const [arrays, names] = [header("r_sentrix_x_prefix.csv"), header("clean.tsv")];
    await expect(pairByFile({ arrays }, file)).rejects.toThrow(/rounded.*"9E\+11" on line 9/);
    await expect(pairByFile({ names }, file, { splitBy: "sentrix_id" })).rejects.toThrow(/rounded/);
    const { values } = await pairByFile({ names }, file);
    expect(values).toMatchObject({ Sample_Group: groups, Sentrix_ID: Array(6).fill(null) });
  });
});
