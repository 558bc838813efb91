import fc from "fast-check";
import { expect, test } from "vitest";
import { npyHeader, scratch, write } from "../support/files.js";
import { read } from "../support/read.js";

const numRuns = Number(process.env.FUZZ_RUNS ?? 300);
const words = (...list) => fc.constantFrom(...list).map((word) => Buffer.from(word, "latin1"));

/** Cuts, overwrites and insertions, in the first `span` bytes. */
function damaged(original, span, tokens) {
  const edit = fc.tuple(
    fc.nat(span),
    fc.nat(3),
    fc.oneof(tokens, fc.uint8Array({ maxLength: 3 })),
    fc.boolean(),
  );
  return fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits.reduce(
        (bytes, [at, removed, added, keepsLength]) =>
          Buffer.concat([
            bytes.subarray(0, at),
            added,
            bytes.subarray(at + (keepsLength ? added.length : removed)),
          ]),
        original,
      ),
    );
}

/** A file is read whole or refused by name; nothing else may happen. */
async function expectReadOrRefused(files, check) {
  const file = scratch()("damaged");
  const outcomes = new Set();
  const property = fc.asyncProperty(files, async (bytes) => {
    const table = await read(write(file, bytes)).catch((error) => {
      expect(error).toMatchObject({ name: "InputError", place: { file } });
    });
    outcomes.add(table !== undefined);
    if (table) check(table, bytes);
  });
  await fc.assert(property, { seed: 6, numRuns });
  expect(outcomes.size).toBe(2);
}

test("a damaged .npy header", async () => {
  const values = Buffer.from(Float64Array.from({ length: 24 }, (_, i) => i).buffer);
  const originals = [{}, { fortran: true, version: 2 }].map((layout) =>
    Buffer.concat([npyHeader([4, 6], layout), values]),
  );
  const tokens = words(
    "<f4",
    ">f8",
    "True",
    "0",
    "48",
    "-1",
    "4294967296",
    "99999999999999999999",
    "(",
    ",",
    "\xff\xff",
  );
  await expectReadOrRefused(
    fc.oneof(...originals.map((original) => damaged(original, 128, tokens))),
    ({ values: rows }, bytes) => {
      expect(4 * rows.flat().length).toBeLessThan(bytes.length);
    },
  );
});

test("a damaged table", async () => {
  const body = "cg1\t0.5\t0.01\t1.25\t0\ncg2\t0.75\t0\tNA\t0.2\ncg3\t3e-2\t0\t4\t0\n";
  const originals = [
    `ID_REF\tA\tDetection Pval\tB\tDetection Pval\n${body}`,
    `!Series_title\t"x"\n!series_matrix_table_begin\n"ID_REF"\tA\tB\tC\tD\n${body}!series_matrix_table_end\n`,
    `#1.3\n3\t3\t1\t1\nid\tposition\tA\tB\tC\nage\t-666\t1\t2\t3\n${body}`,
    `Hybridization REF\tA\tA\tB\tB\nComposite Element REF\tBeta_value\tx\tBeta_value\tx\n${body}`,
    `Hugo_Symbol\tEntrez_Gene_Id\tA\tB\tC\n${body}`,
    "%%MatrixMarket matrix coordinate real general\n3 2 2\n1 1 0.5\n3 2 4\n",
  ].map((text) => Buffer.from(text));
  const tokens = words(
    "\t",
    "\n",
    "\r",
    '"',
    ",",
    "#",
    " ",
    "\0",
    "e",
    "-",
    "9999",
    "[",
    "!",
    "\xff\xfe",
  );
  await expectReadOrRefused(
    fc.oneof(...originals.map((original) => damaged(original, original.length, tokens))),
    ({ values, featureIds, sampleIds }) => {
      expect([values.length, values[0].length]).toEqual([featureIds.length, sampleIds.length]);
    },
  );
});
