import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cellsOf, scratch, tableText, withColumn, write } from "../support/files.js";
import { ids, transpose } from "../support/matrices.js";
import { read } from "../support/read.js";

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
      if (annotation === "length")
        rows = withColumn(rows, rows[0].length, "Length", (i) => 900 + i);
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
