import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readGeneSets, readIdList } from "../../lib/formats/lists.js";
import { readSampleSheet } from "../../lib/formats/sheet/read.js";
import { describeWithShared, root, scratch, shared, write } from "../support/files.js";

const fileOf = (content) => write(scratch()("input"), content);
const sheetOf = (content) => readSampleSheet(fileOf(content));
const by = (field, { columns }) => Object.fromEntries(columns.map((c) => [c.name, c[field]]));
const codes = ({ warnings }) => warnings.map(({ code }) => code);

describe("sample sheets", () => {
  const plain = "id,group,age\nS1,a b,41.5\nS2,c,\nS3,c,7\n";
  test.each([
    ["commas", plain],
    ["gzip", gzipSync(plain)],
    ["write.table", '"group" "age"\n"S1" "a b" 41.5\n"S2" "c" NA\n"S3" "c" 7\n'],
    ["write.table with tabs", "group\tage\nS1\ta b\t41.5\nS2\tc\tNA\nS3\tc\t7\n"],
    ["write.csv2", '"";"group";"age"\n"S1";"a b";41,5\n"S2";"c";NA\n"S3";"c";7\n'],
    ["pandas with spaces", 'id group age\nS1 "a b" 41.5\nS2 c \nS3 c 7\n'],
    ["aligned columns", ' id  group  age\n S1  "a b"  41.5\n S2  c      NA\n S3  c      7'],
    ["titles", `Study 1\nExported,today\n\n${plain}`],
    ["comments", `# a, "b, c\n${plain}# end\n`],
    ["units and totals", `${plain.replace("\n", "\n,,years\n")}Total,,48.5\n`],
    ["a row named Totals", `${plain}Totals,,48.5\n`],
    ["a formula's error", plain.replace("c,\n", "c,#DIV/0!\n")],
    ["a commented header", `#${plain}`],
    ["blanks after commas", 'id, group, age\nS1, "a b", 41.5\nS2, c, n/a\nS3, c, 7\n'],
    ["a stray delimiter", "id,group,age\nS1,a b,41.5,\nS2,c,,\nS3,c,7,\n"],
    [
      "Excel's padding",
      "\ufeff,Study,,,\r\n,,,,\r\n,id,group,age,\r\n,S1,a b,41.5,\r\n,S2,c,[Not Available],\r\n,S3,c,7,\r\n,,,,\r\n",
    ],
  ])("reads %s", async (_, content) => {
    expect(await sheetOf(content)).toMatchObject({
      columns: [
        { name: "id", kind: "category", values: ["S1", "S2", "S3"] },
        { name: "group", kind: "category", values: ["a b", "c", "c"] },
        { name: "age", kind: "number", values: ["41.5", null, "7"] },
      ],
      warnings: [],
    });
  });

  test.each([
    '"age"\n"S1" 1\n"S2" 2\n',
    "age\nS1\t1\nS2\t2\n",
    "Ages\nid,age\nS1,1\nS2,2\n",
    "Ages\n,age\nS1,1\nS2,2\n",
  ])("tells a title from a short header in %j", async (content) => {
    expect(by("values", await sheetOf(content))).toEqual({ id: ["S1", "S2"], age: ["1", "2"] });
  });

  test("counts lines across quoted line breaks", async () => {
    const sheet = await sheetOf('id,note\nS1,"one\n""two"""\n\nS2,"a;b"\n');
    expect(sheet.lines).toEqual([2, 5]);
    expect(by("values", sheet).note).toEqual(['one\n"two"', "a;b"]);
  });

  test.each([" ", "\t"])("reads the inner quotes of write.table between %j", async (mark) => {
    const sheet = await sheetOf(`"note"\n"S1"${mark}"5\\" tall"\n"S2"${mark}"x"\n`);
    expect(by("values", sheet).note).toEqual(['5" tall', "x"]);
  });

  test("tells numbers from codes, and does not guess at thousands", async () => {
    const sheet = await sheetOf(
      "\tcode\tdonorId\tcells\tplatelets\tage\tage\n0\t007\t1\t1,234\t2.5E+11\t1,5\t3\n1\t12\t2\t5\t3E+11\t2\t4\n2\t13\t3\t6\t1E+11\t3\t>89\n",
    );
    expect(by("kind", sheet)).toEqual({
      row: "number",
      code: "category",
      donorId: "category",
      cells: "category",
      platelets: "number",
      age: "number",
      "age.2": "category",
    });
    expect(by("values", sheet).code).toEqual(["007", "12", "13"]);
    expect(codes(sheet)).toEqual(["READ_AS_CATEGORY", "READ_AS_CATEGORY"]);
  });

  test("reads cBioPortal's clinical table", async () => {
    const sheet = await sheetOf(
      "#Patient Identifier\tAge\n#Identifier\tAge\n#STRING\tNUMBER\n#1\t1\nPATIENT_ID\tAGE\nP1\t50\n",
    );
    expect(sheet.format).toMatch(/cBioPortal/);
    expect(by("values", sheet)).toEqual({ PATIENT_ID: ["P1"], AGE: ["50"] });
  });

  test("reads the first worksheet that has a table", async () => {
    const sheet = await readSampleSheet(join(root, "test/fixtures/sheets/samples.xlsx"));
    expect(sheet).toMatchObject({ format: 'table, Excel worksheet "Samples"', lines: [5, 6, 7] });
    expect(by("values", sheet)).toMatchObject({
      sample: ["007", "008", "009"],
      Sentrix_ID: ["900000000001", "900000000001", "900000000002"],
      age: ["41.5", null, "0.1"],
      smoker: ["TRUE", "FALSE", "FALSE"],
      drawn: ["2020-01-31", "2020-02-01", null],
    });
    expect(by("fault", sheet).tube_barcode).toMatch(/rounded/);
  });

  test("stops at the values of a series matrix", async () => {
    const head = '!Sample_geo_accession\t"G1"\n!Sample_source_name_ch1\t"blood"\n';
    const whole = gzipSync(`${head}!series_matrix_table_begin\n${"cg\t1\n".repeat(4e6)}`);
    const sheet = await sheetOf(whole.subarray(0, -100));
    expect(by("values", sheet)).toEqual({ geo_accession: ["G1"], source_name: ["blood"] });
  });

  test.each([
    ["Exported,today\n\nwho,blood,cheek\np,b,c\nq,d,e\n", "who blood cheek"],
    ["Exported,today,,\nid,a,b,c\np,x,,\nq,,y,\n", "id a b c"],
  ])("passes over a title of two cells in %j", async (content, names) => {
    expect(Object.keys(by("kind", await sheetOf(content)))).toEqual(names.split(" "));
  });

  test("warns of categories that differ only in letter case", async () => {
    expect(codes(await sheetOf(`${plain}S4,C,1\n`))).toEqual(["SIMILAR_CATEGORIES"]);
  });

  test("warns of a short row", async () => {
    expect(codes(await sheetOf(`${plain}S4,c\n`))).toEqual(["SHORT_ROWS"]);
  });

  test.each([
    ["RAGGED_ROW", 5, `${plain}S4,a,b,1\n`],
    ["RAGGED_ROW", 5, `${plain}S4,"a,1\nS5,b,2\n`],
    ["RAGGED_ROW", 3, "id group age\nS1 a 1\nS2 2\nS3 b 3\n"],
    ["EMPTY_INPUT", undefined, ""],
    ["EMPTY_INPUT", undefined, "id,age\n"],
    ["UNSUPPORTED_FORMAT", undefined, "PK\x03\x04 cut short"],
  ])("refuses with %s at line %s", async (code, line, content) => {
    const error = await sheetOf(content).catch((thrown) => thrown);
    expect([error.name, error.code, error.place.line]).toEqual(["InputError", code, line]);
  });
});

describe("lists", () => {
  test.each([
    "cg1\ncg2\ncg3",
    "# mine\r\nprobe\r\n cg1 \r\n\r\ncg2 # noisy\r\ncg1\r\ncg3\r\n",
    '"cg1", "cg2",\ncg3\n',
    '"","x"\n"1","cg1"\n"2","cg2"\n"3","cg3"\n',
    '"x"\n"1" "cg1"\n"2" "cg2"\n"3" "cg3"\n',
    "x\n1 cg1\n2 cg2\n3 cg3\n",
    ",0\n0,cg1\n1,cg2\n2,cg3\n",
  ])("reads %j", async (content) => {
    expect(await readIdList(fileOf(content))).toEqual(["cg1", "cg2", "cg3"]);
  });

  test("keeps blanks and numbers in IDs", async () => {
    expect(await readIdList(fileOf("1\nSample 2\nX\n"))).toEqual(["1", "Sample 2", "X"]);
  });

  test.each([
    ["AMBIGUOUS_FORMAT", readIdList, "probe,p\ncg1,0.1\n"],
    ["EMPTY_INPUT", readIdList, "# none\n"],
    ["UNSUPPORTED_FORMAT", readGeneSets, "A,first,g1\n"],
    ["DUPLICATE_ID", readGeneSets, "A\t\tg1\nA\t\tg2\n"],
  ])("refuses with %s", async (code, read, content) => {
    await expect(read(fileOf(content))).rejects.toMatchObject({ code });
  });
});

describeWithShared("the example files", () => {
  const read = (name) => readSampleSheet(shared("inputs", name));
  const phenotypes = {
    group: ["control", "control", "control", "case", "case", "case"],
    age: ["41", "52", null, "47", "58", "63"],
    batch: ["b1", "b2", "b1", "b2", "b1", "b2"],
  };
  const names = ["S01", "S02", "S03", "S04", "S05", "S06"];

  test("clean_samples.tsv", async () => {
    expect(by("values", await read("clean_samples.tsv"))).toEqual({ sample: names, ...phenotypes });
  });

  test.each(["geo_series_matrix.txt.gz", "refuse/geo_empty_table.txt.gz"])("%s", async (name) => {
    expect(by("values", await read(name))).toEqual({
      geo_accession: names.map((_, i) => `GSM000000${i + 1}`),
      title: names,
      ...phenotypes,
    });
  });

  test("illumina_sample_sheet.csv", async () => {
    const sheet = await read("illumina_sample_sheet.csv");
    expect(sheet).toMatchObject({ lines: [9, 10, 11, 12, 13, 14], warnings: [] });
    expect(by("values", sheet).Sample_Name.toSorted()).toEqual(names);
    expect(by("kind", sheet).Sentrix_ID).toBe("category");
  });

  test("refuse/sample_sheet_rounded_sentrix.csv", async () => {
    const sheet = await read("refuse/sample_sheet_rounded_sentrix.csv");
    expect(sheet.columns.filter(({ fault }) => fault)).toMatchObject([{ name: "Sentrix_ID" }]);
    expect(codes(sheet)).toEqual(["IDS_ROUNDED"]);
  });

  test("firehose_clinical.txt", async () => {
    const sheet = await read("firehose_clinical.txt");
    expect(Object.values(by("kind", sheet))).toEqual(["category", "category", "number"]);
    expect(by("values", sheet).score).toEqual(["3", "1", null, "2", "5"]);
  });

  test("gene_sets.gmt", async () => {
    const sets = await readGeneSets(shared("inputs", "gene_sets.gmt"));
    expect(sets.map(({ members }) => members.length)).toEqual([4, 3, 2]);
    expect(sets[1]).toMatchObject({ name: "SET_B", description: "" });
  });
});
