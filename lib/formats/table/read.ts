import { InputError, type Place } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { allIndices } from "../../core/vector.js";
import { counted, grouped, quoted } from "../../core/words.js";
import { type LabeledMatrix, type Labels, labelsFrom } from "../labeled-matrix.js";
import { type LineBatch, noFinalNewline } from "../line-batches.js";
import type { ReadOptions } from "../read-options.js";
import { scratchFile } from "../scratch.js";
import { unescapeFormula } from "../text.js";
import { type Body, readBody } from "./body.js";
import { SUMMARY_NAME } from "./column-names.js";
import { type ColumnPlan, planColumns } from "./columns.js";
import { type DecimalMark, decimalOf } from "./dialect.js";
import { type Header, readHeader } from "./header.js";
import { Masker } from "./masking.js";
import { Opening } from "./opening.js";
import { oriented } from "./orientation.js";
import { HTSEQ_TALLY, qualified, qualifiedWarning, talliesAtEnd } from "./row-ids.js";

/** Of a wider table, only this many columns are looked at for the decimal mark. */
const COLUMNS_FOR_DECIMALS = 200;

type Heading = Omit<Header, "preview">;

/** Streams a delimited table's numbers into a mapped temporary file. */
export async function readTable(
  batches: AsyncGenerator<LineBatch>,
  file: string,
  options: ReadOptions,
  run: Run,
): Promise<LabeledMatrix> {
  const opening = new Opening(batches, file);
  const { header, plan, samples, decimal } = await survey(opening, options, run);

  const masker = new Masker(plan, options.detectionP);
  const texts = [plan.id, plan.qualifier].filter((j) => j !== undefined).sort((a, b) => a - b);
  let body!: Body;
  const stored = await scratchFile(file, async (append) => {
    body = await readBody(
      opening,
      { ...header, end: header.layout?.end },
      { numbers: masker.columns, texts, decimal },
      (values) => append(masker.apply(values)),
      run,
    );
    assertWhole(body, header, file);
  });

  const [own, qualifiers] = [plan.id, plan.qualifier ?? -1].map(
    (j) => body.texts[texts.indexOf(j)],
  );
  const { ids: all, renamed } = qualifiers ? qualified(own, qualifiers) : { ids: own, renamed: [] };
  const tallies = talliesAtEnd(all);
  const ids = tallies > 0 ? all.pick(allIndices(all.length - tallies)) : all;
  const matrix = {
    storage: {
      rows: ids.length,
      columns: plan.data.length,
      singlePrecision: false,
      columnMajor: false,
      offset: 0,
      file: stored,
    },
    features: { ids, locate: (i: number) => ({ file, line: body.lineOf(i) }) },
    samples,
    format: describe(header, plan, decimal, tallies),
    ignoredColumns: plan.ignored,
    namedColumns: plan.named,
    choices: {
      measure: plan.measure,
      detectionP: plan.hasDetection ? (options.detectionP ?? 1) : undefined,
    },
    warnings: [
      ...(body.isCutOff ? [noFinalNewline(file)] : []),
      ...(renamed.length > 0
        ? [qualifiedWarning(renamed, header.names[plan.qualifier ?? 0], file)]
        : []),
      ...masker.warnings(file),
    ],
  };
  // Every vendor has its features in rows.
  return oriented(
    matrix,
    header.names[plan.id],
    options.orientation ?? (header.layout && "features-in-rows"),
    { file },
  );
}

/**
 * Decides how to read the table. It returns none of the first rows' cells: a wide table has millions,
 * which would slow every later garbage collection.
 */
async function survey(
  opening: Opening,
  options: ReadOptions,
  run: Run,
): Promise<{ header: Heading; plan: ColumnPlan; samples: Labels; decimal: DecimalMark }> {
  const { file } = opening;
  const { preview, ...header } = await readHeader(opening, options, run);
  const locate = (column: number): Place => ({
    file,
    line: header.line,
    column: column + (header.lacksCorner ? 0 : 1),
  });
  await run.checkpoint();
  const plan = await planColumns({ ...header, preview, locate }, options, run);
  await run.checkpoint();
  const samples = labelsFrom(await unescaped(plan.ids, run), "sample", (j) => locate(plan.data[j]));
  const judged = plan.data.slice(0, COLUMNS_FOR_DECIMALS);
  const numbers = preview.map(({ line, cells }) => ({
    line,
    cells: judged.map((j) => cells[j] ?? ""),
  }));
  await run.checkpoint();
  const decimal = options.decimal ?? decimalOf(numbers, header.delimiter, file);

  return { header, plan, samples, decimal };
}

async function unescaped(cells: readonly string[], run: Run): Promise<string[]> {
  const texts: string[] = [];
  await run.inPieces(cells.length, 100, (first, end) => {
    for (let j = first; j < end; j++) texts.push(unescapeFormula(cells[j]));
  });
  return texts;
}

function assertWhole(body: Body, { layout, declared, line, names }: Heading, file: string): void {
  const { rows, texts, lineOf } = body;
  if (rows === 0 || HTSEQ_TALLY.test(texts[0].first(1)[0]))
    throw new InputError(
      "EMPTY_INPUT",
      "It has a header but no rows.",
      layout?.whenEmpty ?? "Check the export.",
      { file, line },
    );
  const samples = names.length - 1 - (declared?.annotationColumns ?? 0);
  if (declared && (declared.rows !== rows || declared.samples !== samples)) {
    const problem = `It declares ${counted(declared.rows, "row")} of ${counted(declared.samples, "sample")}, and holds ${grouped(rows)} of ${grouped(samples)}.`;
    throw new InputError(
      "TRUNCATED_FILE",
      problem,
      "Copy or download the file again. If you edited it, correct the counts.",
      { file, line: line - 1 },
    );
  }
  // A spreadsheet's row of totals would outweigh every feature.
  const last = texts[0].last();
  if (!SUMMARY_NAME.test(last)) return;
  throw new InputError(
    "BAD_ID",
    `The last row, ${quoted(last)}, looks like a summary of the others.`,
    "Remove it; if it is a feature, rename it.",
    { file, line: lineOf(rows - 1) },
  );
}

function describe(
  { layout, delimiter, line, names }: Heading,
  { id, measure }: ColumnPlan,
  decimal: DecimalMark,
  tallies: number,
): string {
  const parts = [
    layout?.title ?? `${delimiter}-separated table`,
    decimal === "," && "decimal commas",
    !layout && line > 1 && `header on line ${line}`,
    id > 0 && `IDs from ${quoted(names[id])}`,
    measure && `values from ${quoted(measure)}`,
    tallies > 0 && `less ${counted(tallies, "row")} of HTSeq's tallies`,
  ];
  return parts.filter(Boolean).join(", ");
}
