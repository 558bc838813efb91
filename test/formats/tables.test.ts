import { readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { tpca } from "../../lib/index.js";
import { seededRandom } from "../../lib/stats/random.js";
import { cellsOf, scratch, tableText, write } from "../support/files.js";
import { analyze, ids, planted, range } from "../support/matrices.js";
import { read } from "../support/read.js";

const matrix = {
  values: [
    [0.5, -1.25, 3],
    [0.0001, 20, 0.75],
    [7.5, 0, 0.125],
    [0.25, 1.5, 2],
  ],
  featureIds: ids("cg", 4),
  sampleIds: ids("S", 3),
};
const cells = cellsOf(matrix);
const clean = tableText(cells);
const csv = tableText(cells, ",");
const inQuotes = cells.map((row) => row.map((cell) => `"${cell}"`));
const readText = (content, options) => read(write(scratch()("table.txt"), content), options);

describe("a table as people save it", () => {
  test.each([
    ["tabs", clean],
    ["commas", csv],
    ["commas and spaces", tableText(cells, ", ")],
    ["semicolons", tableText(cells, ";")],
    ["bars", tableText(cells, "|")],
    [
      "aligned spaces",
      tableText(
        cells.map((row) => row.map((cell) => cell.padStart(9))),
        " ",
      ),
    ],
    ["semicolons and decimal commas", tableText(cells, ";").replaceAll(".", ",")],
    ["tabs and decimal commas", clean.replaceAll(".", ",")],
    ["quoted decimal commas", tableText(inQuotes, ",").replaceAll(".", ",")],
    ["decimal commas, quoted only where they occur", csv.replace(/(-?\d+)\.(\d+)/g, '"$1,$2"')],
    ["CRLF", tableText(cells, "\t", "\r\n")],
    ["carriage returns", tableText(cells, "\t", "\r")],
    ["a byte-order mark", `\uFEFF${tableText(inQuotes, ",")}`],
    ["Excel's Unicode text", Buffer.from(`\uFEFF${clean}`, "utf16le")],
    ["an empty corner", csv.replace("feature", "")],
    ["no corner, as from R", clean.replace("feature\t", "")],
    ["no corner, quotes and spaces", tableText(inQuotes, " ").replace('"feature" ', "")],
    ["a commented header", `# made today\n#${clean}`],
    ["a title", `Study 12\n\n${clean}`],
    ["a padded title", `Exported,2026,,\n,,,\n${csv}`],
    ["comments", `# a,b,c,d\n${csv.replace("cg3", "# checked\n# padded,,,\ncg3")}# end\n`],
    ["empty rows", `\n${csv.replace("cg2", ",,,\n\ncg2")}\n,,,\n`],
    ["trailing empty columns", csv.replaceAll("\n", ",,\n")],
    [
      "a trailing delimiter below the header",
      clean.replace(/(?<=\.?\d)\n/g, "\t\n").replace("S3\t", "S3"),
    ],
    ["other spellings of numbers", clean.replace("0.0001", "1E-04").replace("0.5", "+.5")],
    [
      "gzip in two members",
      Buffer.concat([gzipSync(clean.slice(0, 30)), gzipSync(clean.slice(30))]),
    ],
  ])("%s", async (_, content) => {
    expect(await readText(content)).toEqual(matrix);
  });

  test("missing values, in any spelling, are never zero", async () => {
    const marks = ["NA", "nan", "NULL", "#N/A", "n/a", '""', ""];
    const { values } = await readText(
      `id,a,b,c\n${marks.map((x, i) => `f${i},${x},1.5,${x}\n`).join("")}`,
    );
    expect(values).toEqual(marks.map(() => [NaN, 1.5, NaN]));
  });

  test("IDs keep their delimiters, quotes, zeros and accents", async () => {
    const table = await readText(
      'id,"a, b",007\n"say ""hi""",1.5,2\n 5\'UTR é ,3,4\n"#3",5,6\n"R \\"style\\"",7,8\n',
    );
    expect(table.sampleIds).toEqual(["a, b", "007"]);
    expect(table.featureIds).toEqual(['say "hi"', "5'UTR é", "#3", 'R "style"']);
  });

  test("numbers may be IDs under a corner that says so", async () => {
    expect(await readText("gene_id\t1\t2\n7157\t0.5\t3\n672\t4\t5\n")).toMatchObject({
      sampleIds: ["1", "2"],
      featureIds: ["7157", "672"],
    });
  });

  test("the decimal option settles an ambiguous comma", async () => {
    const text = "id\ta\tb\nf1\t1,234\t5\nf2\t12,500\t6\n";
    await expect(readText(text)).rejects.toMatchObject({ code: "AMBIGUOUS_FORMAT" });
    expect((await readText(text, { decimal: "," })).values[1]).toEqual([12.5, 6]);
  });

  test("a lost final newline is read, with a warning", async () => {
    const file = write(scratch()("cut.tsv"), clean.trimEnd());
    const fit = await analyze(tpca, { file }, { components: 1 });
    expect(fit.warnings).toMatchObject([{ code: "NO_FINAL_NEWLINE" }]);
  });

  test("long numbers round as JavaScript rounds them, ties included", async () => {
    const { below } = seededRandom(1);
    const long = range(60_000).map(() =>
      range(16 + below(5))
        .map(() => below(10))
        .toSpliced(1 + below(15), 0, ".")
        .join(""),
    );
    const ties = range(500).map(
      (i) => `${2n ** BigInt(51 + (i % 2)) + BigInt(i)}.${i % 2 ? 5 : 75}`,
    );
    const numbers = [...long, ...ties];
    const { values } = await readText(`id\ta\n${numbers.map((x, i) => `f${i}\t${x}\n`).join("")}`);
    expect(numbers.filter((x, i) => Number(x) !== values[i][0])).toEqual([]);
  });

  test("every double is read back exactly, in any dialect", async () => {
    const file = scratch()("table");
    const number = fc.oneof(
      fc.double({ noDefaultInfinity: true }),
      fc
        .tuple(fc.maxSafeInteger(), fc.nat(20))
        .map(([digits, shift]) => Number(`${digits}e-${shift}`)),
      fc.tuple(fc.integer(), fc.nat(12)).map(([digits, shift]) => Number(`${digits}e-${shift}`)),
    );
    const rows = fc.array(
      fc.array(
        number.map((x) => x + 0),
        { minLength: 3, maxLength: 3 },
      ),
      { maxLength: 30 },
    );
    const dialect = fc.constantFrom(["\t", "."], [",", "."], [" ", "."], [";", ","], ["\t", ","]);
    const property = fc.asyncProperty(
      rows,
      dialect,
      fc.constantFrom("\n", "\r\n"),
      async (more, [delimiter, decimal], newline) => {
        const values = [matrix.values[0], ...more];
        const table = { ...matrix, values, featureIds: ids("cg", values.length) };
        write(file, tableText(cellsOf(table), delimiter, newline).replaceAll(".", decimal));
        expect(await read(file)).toEqual(table);
      },
    );
    await fc.assert(property, { seed: 2018, numRuns: 150 });
  });
});

describe("a table of many batches", () => {
  const large = planted({ blocks: 1, features: 12_000, samples: 25 }).inputs.b1;
  const text = tableText(cellsOf(large));

  test("is read whole and in order, and leaves no file behind", async () => {
    const [path, temporary] = [scratch(), scratch()];
    vi.stubEnv("TMPDIR", temporary());
    onTestFinished(vi.unstubAllEnvs);
    const table = await read(write(path("large.gz"), gzipSync(text, { level: 1 })));
    expect(JSON.stringify(table)).toBe(JSON.stringify(large));
    expect(readdirSync(temporary())).toEqual([]);
  });

  test("names the first of its faults by line", async () => {
    const faulty = text.replace("f7000\t", "\nf7000\tx").replace("f11000\t", "f11000\ty");
    await expect(readText(faulty)).rejects.toMatchObject({ place: { line: 7002, column: 2 } });
  });
});

describe("a table that cannot be read", () => {
  test.each([
    ["RAGGED_ROW", { line: 3 }, clean.replace("\t20", "")],
    ["RAGGED_ROW", { line: 2 }, clean.replace("\t3\n", "\t3\t4\n")],
    ["RAGGED_ROW", { line: 5 }, clean.slice(0, -5)],
    ["NOT_A_NUMBER", { line: 3, column: 3, sample: "S2" }, clean.replace("20", "20*")],
    ["NOT_A_NUMBER", { line: 3 }, clean.replace("20", "0x14")],
    ["NOT_A_NUMBER", { line: 3 }, clean.replace("20", "2,5")],
    ["NOT_A_NUMBER", { line: 2 }, clean.replace("cg1", "unit\tmg\tml\tkg\ncg1")],
    ["INFINITE_VALUE", { line: 3, sample: "S2" }, clean.replace("20", "-Inf")],
    ["INFINITE_VALUE", { line: 3 }, clean.replace("20", "1e999")],
    ["DUPLICATE_ID", { line: 1, column: 4 }, clean.replace("S3", "S1")],
    ["DUPLICATE_ID", { line: 5 }, clean.replace("cg4", "cg2")],
    ["BAD_ID", { line: 4 }, clean.replace("cg3", "")],
    ["BAD_ID", { line: 1, column: 3 }, clean.replace("S2", "")],
    ["BAD_ID", { line: 4 }, clean.replace("cg3", '"cg\n3"')],
    ["BAD_ID", { line: 6 }, `${clean}Total\t8.25\t20.25\t5.875\n`],
    ["BAD_ID", { line: 6 }, `${clean}Total:\t8.25\t20.25\t5.875\n`],
    ["BAD_HEADER", { line: 1 }, tableText(cells.slice(1))],
    ["BAD_HEADER", { line: 1 }, clean.replace("\tS3", "")],
    ["BAD_HEADER", { column: 1 }, tableText(cells.map((row) => row.slice(1)))],
    ["AMBIGUOUS_FORMAT", { line: 3 }, clean.replace("cg2", "#cg2")],
    ["AMBIGUOUS_FORMAT", { line: 3 }, clean.replace("cg2", "#NAME?").replace("20", "#DIV/0!")],
    ["AMBIGUOUS_FORMAT", { line: 2 }, "id;a;b\nf1;1,328;365\nf2;3,368;12\n"],
    ["BAD_HEADER", { line: 3 }, csv.replace("cg1", "age,20,31,42\nprobe,,,\ncg1")],
    ["BAD_HEADER", { line: 1 }, " A B C\nf1 1 2 \nf2 4 5 \n"],
    ["BAD_HEADER", { line: 1 }, "0_protein,0.5,0.9\n1_protein,0.1,0.2\n"],
    ["EMPTY_INPUT", {}, ""],
    ["EMPTY_INPUT", {}, tableText(cells.slice(0, 1))],
    ["TRUNCATED_FILE", {}, gzipSync(clean).subarray(0, -6)],
    ["UNSUPPORTED_FORMAT", {}, Buffer.from(clean.replace("S1", "é"), "latin1")],
    ["LIMIT_EXCEEDED", {}, gzipSync(Buffer.alloc(70 << 20, "1"))],
  ])("%s at %o", async (code, place, content) => {
    await expect(readText(content)).rejects.toMatchObject({
      name: "InputError",
      code,
      place: { file: expect.stringContaining("table.txt"), ...place },
    });
  });
});
