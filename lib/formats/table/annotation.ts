/* Which of a table's columns are not data. Where that is in doubt, the user is asked. */

import { InputError } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { examples, optionName } from "../../core/words.js";
import { ID_NAME } from "../id-names.js";
import { cellsIn, countsRows, holdsIntegers, holdsText, isFraction } from "./cell-kinds.js";
import { CHROMOSOME_NAME, CODE_NAME, STATISTIC_NAME, SUMMARY_NAME } from "./column-names.js";
import { shareOf } from "./dialect.js";
import type { Columns } from "./measures.js";

/** Up to this many columns of whole numbers may lie among the text on the left. */
const NUMBERS_AMONG_TEXT = 3;
/** How many columns of data are looked at to tell what data looks like. */
const TYPICAL = 20;

/** The candidates that are data. Annotation is known by its name anywhere, and by its cells only on either side. */
export async function withoutAnnotation(
  columns: Columns,
  candidates: readonly number[],
  id: number,
  run: Run,
): Promise<number[]> {
  const { names } = columns;
  const isNamedAsData = namedAsData(columns);
  const remaining: number[] = [];
  await run.inPieces(candidates.length, 200, (first, end) => {
    for (const j of candidates.slice(first, end)) if (isNamedAsData(j)) remaining.push(j);
  });
  const isText = (j: number): boolean => holdsText(columns, j);
  const looksLikeData = (j: number, at: number): boolean => {
    const isCode =
      (j < id || (names[j] !== "" && ID_NAME.test(names[j]))) && holdsIntegers(columns, j);
    if (!isText(j) && !isCode && !countsRows(columns, j)) return true;
    // "S1" beside "S2" is a sample, whatever is wrong with its cells.
    return [remaining[at - 1], remaining[at + 1]].some(
      (next) => next !== undefined && areSiblings(names[j], names[next]) && !isText(next),
    );
  };
  const start = remaining.findIndex(looksLikeData);
  if (start < 0) return [];
  const inner = remaining.slice(start, remaining.findLastIndex(looksLikeData) + 1);

  // As in "exons, biotype, S1, S2, …", but not in "S1, call, S2, call, …".
  const codes = inner.slice(0, NUMBERS_AMONG_TEXT + 1).findIndex((j) => !holdsIntegers(columns, j));
  if (codes < 1 || looksLikeData(inner[codes], start + codes)) return inner;
  const rest = inner.slice(inner.findIndex((j, at) => at > codes && looksLikeData(j, start + at)));
  const isPlain =
    rest.length > codes &&
    !rest.slice(0, TYPICAL).some(isText) &&
    !areSiblings(names[inner[0]], names[rest[0]]);
  return isPlain ? rest : inner;
}

function namedAsData(columns: Columns): (j: number) => boolean {
  const { names } = columns;
  const hasChromosomes = names.slice(0, TYPICAL).some((name) => CHROMOSOME_NAME.test(name));
  return (j) => {
    const name = names[j];
    if (STATISTIC_NAME.test(name) || SUMMARY_NAME.test(name)) return false;
    if (name === "") return cellsIn(columns, j).length > 0;
    const isCode = CODE_NAME.test(name) || (hasChromosomes && /^pos$/i.test(name));
    return !isCode || cellsIn(columns, j).some(isFraction);
  };
}

function areSiblings(a: string, b: string): boolean {
  return a !== b && a.replace(/\d+/g, "0") === b.replace(/\d+/g, "0");
}

/** The first and last columns of data must look like the others, unless the user has vouched for them. */
export function assertAlike(
  columns: Columns,
  data: readonly number[],
  isVouched: (j: number) => boolean,
): void {
  const { names } = columns;
  const middle = Math.max(0, (data.length - TYPICAL) >> 1);
  const typical = data.slice(middle, middle + TYPICAL);
  const areAccessions =
    typical.length >= 8 &&
    shareOf(
      typical.map((j) => names[j]),
      (name) => /\d{4}/.test(name),
    ) >= 0.75;

  const doubtOf = (j: number): string | undefined => {
    const others = typical.filter((other) => other !== j);
    if (isVouched(j) || others.some((other) => areSiblings(names[j], names[other])))
      return undefined;
    if (areAccessions && !/\d/.test(names[j])) return "is named unlike the other columns";
    const cells = cellsIn(columns, j);
    const isCodeLike =
      holdsIntegers(columns, j) && new Set(cells).size >= 5 && !cells.includes("0");
    const amongFractions = (): boolean =>
      shareOf(
        others.flatMap((other) => cellsIn(columns, other)),
        isFraction,
      ) > 0.5;
    return isCodeLike && amongFractions()
      ? "holds whole numbers where the other columns hold fractions"
      : undefined;
  };
  const fromEdge = (side: readonly number[]): readonly number[] =>
    side
      .slice(
        0,
        Math.max(
          0,
          side.findIndex((j) => !isVouched(j) && !doubtOf(j)),
        ),
      )
      .filter(doubtOf);
  const doubtful = [
    ...new Set([data.slice(0, TYPICAL), data.slice(-TYPICAL).reverse()].flatMap(fromEdge)),
  ];
  if (doubtful.length === 0) return;
  throw new InputError(
    "AMBIGUOUS_FORMAT",
    `This column ${doubtOf(doubtful[0])}, so it could be annotation.`,
    `Name ${examples(
      doubtful.map((j) => names[j]),
      TYPICAL,
    )} in ${optionName("ignoreColumns")}, or in ${optionName("dataColumns")} if that is data.`,
    columns.locate(doubtful[0]),
  );
}
