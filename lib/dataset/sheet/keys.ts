import { InputError, type Warning } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { optionName, quoted } from "../../core/words.js";
import { IdList } from "../../formats/id-list.js";
import { wordsOf } from "../../formats/id-names.js";
import type { SampleSheet, SheetColumn } from "../../formats/sheet/read.js";
import { asTcgaPatient, isTcgaSample, tcgaSampleOf } from "../id-rules.js";
import { matchIds, type Side } from "../match-ids.js";

/** A block's samples, as one column of a sheet names them. */
export interface Lookup {
  readonly key: SheetColumn;
  /** For each sample, the sheet's rows that name it. */
  readonly rows: readonly (readonly number[])[];
  readonly warnings: readonly Warning[];
}

interface Candidate extends Lookup {
  readonly found: number;
  readonly rowsPerSample: number;
}

type Shortening = (id: string) => string | undefined;

const toSample: Shortening = (id) => (isTcgaSample(id) ? tcgaSampleOf(id) : undefined);

/** Where no column names the samples themselves, a row may cover several TCGA barcodes. */
const TCGA_LEVELS: readonly { level: string; ofBlock: Shortening; ofSheet: Shortening }[] = [
  { level: "sample", ofBlock: toSample, ofSheet: toSample },
  { level: "patient", ofBlock: (id) => toSample(id)?.slice(0, 12), ofSheet: asTcgaPatient },
];

/** The names of an array's slide and position: Illumina's, and minfi's. */
const ARRAY_PARTS = [
  [/^sentrix ?(id|barcode)( a)?$/, /^sentrix ?position( a)?$/],
  [/^slide$/, /^array$/],
];

/** The columns that may name samples, and the IDs that can be put together from them. */
export function keysOf(sheet: SampleSheet): SheetColumn[] {
  const columns = sheet.columns.filter(({ fault }) => !fault);
  const named = (pattern: RegExp): SheetColumn | undefined =>
    columns.find(({ name }) => pattern.test(wordsOf(name)));
  const keys = [...columns];
  for (const [slide, position] of ARRAY_PARTS.map((patterns) => patterns.map(named))) {
    if (!slide || !position) continue;
    // pandas writes whole numbers as 1.0 in a column that has gaps.
    const values = slide.values.map(
      (id, r) => id && position.values[r] && `${id.replace(/\.0$/, "")}_${position.values[r]}`,
    );
    keys.push({ name: `${slide.name} + ${position.name}`, values, kind: "category" });
  }
  const paths = named(/^base ?name$/);
  if (!paths) return keys;
  const stemOf = (path: string): string => path.replace(/^.*[\\/]|_(Grn|Red)\.idat(\.gz)?$/gi, "");
  return [...keys, { ...paths, values: paths.values.map((path) => path && stemOf(path)) }];
}

/** Finds the key that names a block's samples; undefined if none names any. */
export async function lookUp(
  side: Side,
  keys: readonly SheetColumn[],
  subject: SheetColumn | undefined,
  file: string,
  run: Run,
): Promise<Lookup | undefined> {
  if (side.ids.isPositional) return undefined;
  const choose = (lookups: readonly Lookup[]): Candidate | undefined =>
    chooseAmong(lookups, side, subject, file);

  const lookups: Lookup[] = [];
  let clash: InputError | undefined;
  // R puts an X before a name that is a number.
  const mayBeNumbers = side.ids.toArray().some((id) => !/[a-df-wyz]/i.test(id));
  for (const key of keys.filter(({ kind }) => mayBeNumbers || kind !== "number")) {
    try {
      lookups.push(await byRules(side, key, file, run));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      clash ??= error;
    }
  }
  // A clash in one column does not matter if another names every sample.
  const direct = choose(lookups);
  if (direct && (!clash || direct.found === side.ids.length)) return direct;

  for (const { level, ofBlock, ofSheet } of TCGA_LEVELS) {
    const short = side.ids.toArray().map(ofBlock);
    if (!short.some(Boolean)) break;
    const best = choose(
      keys.map((key) => {
        const rowsOf = rowsByValue(key, ofSheet);
        return { key, rows: short.map((id) => rowsOf.get(id ?? "") ?? []), warnings: [] };
      }),
    );
    if (!best) continue;
    const first = best.rows.findIndex((rows) => rows.length > 0);
    const message = `The samples of ${quoted(side.name)} were found in ${file} by their TCGA ${level}, such as ${quoted(side.ids.at(first))} by ${quoted(short[first] ?? "")}.`;
    return { ...best, warnings: [{ code: "BARCODES_SHORTENED", message }] };
  }
  if (clash) throw clash;
  return undefined;
}

async function byRules(side: Side, key: SheetColumn, file: string, run: Run): Promise<Lookup> {
  const rowsOf = rowsByValue(key, (value) => (value.includes("\n") ? undefined : value));
  const values = IdList.of([...rowsOf.keys()]);
  const { positions, warnings } = await matchIds(values, side, "sample", run, { file });
  const rows = Array<readonly number[]>(side.ids.length).fill([]);
  for (const [i, named] of [...rowsOf.values()].entries()) {
    if (positions[i] >= 0) rows[positions[i]] = named;
  }
  const inSheet = ({ code, message }: Warning): Warning => ({
    code,
    message: `In the sheet's column ${quoted(key.name)}: ${message}`,
  });
  return { key, rows, warnings: warnings.map(inSheet) };
}

function rowsByValue({ values }: SheetColumn, spell: Shortening): Map<string, number[]> {
  const rowsOf = new Map<string, number[]>();
  for (const [row, value] of values.entries()) {
    const id = value && spell(value);
    if (!id) continue;
    if (!rowsOf.has(id)) rowsOf.set(id, []);
    rowsOf.get(id)?.push(row);
  }
  return rowsOf;
}

function chooseAmong(
  lookups: readonly Lookup[],
  side: Side,
  subject: SheetColumn | undefined,
  file: string,
): Candidate | undefined {
  const isNumeric = ({ key }: Lookup): number => Number(key.kind === "number");
  const [best, ...others] = lookups
    .map((lookup): Candidate => {
      const found = lookup.rows.filter((rows) => rows.length > 0).length;
      return { ...lookup, found, rowsPerSample: lookup.rows.flat().length / found };
    })
    .filter(({ found }) => found > 0)
    .sort(
      (a, b) =>
        b.found - a.found || isNumeric(a) - isNumeric(b) || a.rowsPerSample - b.rowsPerSample,
    );
  if (!best) return undefined;

  // Ages, scores and batch numbers meet numeric IDs by chance, and are no second reading.
  const isSerious = (other: Candidate): boolean =>
    other.rowsPerSample <= best.rowsPerSample &&
    (isNumeric(other)
      ? isNumeric(best) > 0 && other.found === best.found
      : 2 * other.found >= best.found);
  const disputed = ({ rows }: Lookup): number =>
    rows.findIndex((own, j) => own.length > 0 && !own.some((row) => best.rows[j].includes(row)));
  const rivals = others.filter((other) => isSerious(other) && disputed(other) >= 0);
  if (rivals.length === 0) return best;
  const named = [best, ...rivals].find(({ key }) => key === subject);
  if (named) return named;
  throw new InputError(
    "AMBIGUOUS_SHEET",
    `Columns ${quoted(best.key.name)} and ${quoted(rivals[0].key.name)} both name samples of ${quoted(side.name)}, and disagree on ${quoted(side.ids.at(disputed(rivals[0])))}.`,
    `Remove one of them, or name the right one with ${optionName("subject")}. For a block that holds both, give a sheet with a row for each array.`,
    { file },
  );
}
