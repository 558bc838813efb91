/* The columns of the sample sheet that an option names for a model. */

import type { Warning } from "../../core/errors.js";
import { InputError } from "../../core/errors.js";
import { chosen } from "../../core/options.js";
import { optionName, quoted } from "../../core/words.js";
import type { SheetColumn } from "../../formats/sheet/columns.js";
import type { ColumnChoices } from "../options.js";
import { withoutCodes } from "./codes.js";
import type { Variable } from "./variables.js";
import { asCategory, numbersIn, suitsGroups, textWarnings } from "./variables.js";

export interface Covariates {
  readonly variables: readonly Variable[];
  readonly warnings: readonly Warning[];
}

/** A column that differs between the blocks is there as NAME.BLOCK, and this block's goes by NAME. */
export function columnsFor(block: string, sheet: readonly SheetColumn[]): SheetColumn[] {
  const suffix = `.${block}`;
  const own = sheet.filter(({ name }) => name.endsWith(suffix));
  return [
    ...sheet,
    ...own.map((column) => ({ ...column, name: column.name.slice(0, -suffix.length) })),
  ];
}

/** The indices of the columns that an option names. */
export function columnsNamed(
  option: string,
  given: readonly string[] = [],
  sheet: readonly SheetColumn[],
): number[] {
  if (sheet.length === 0 && given.length > 0) {
    const problem = `${optionName(option)} names columns of the sample sheet, and there is none.`;
    throw new InputError("INVALID_OPTION", problem, `Give it in ${optionName("samples")}.`);
  }
  return chosen(
    option,
    given,
    sheet.map(({ name }) => name),
    "column of the sample sheet",
  );
}

/** Each as a number or as groups. With `asCovariates`, a few whole numbers count as groups. */
export function variablesNamed(
  option: string,
  given: readonly string[] | undefined,
  sheet: readonly SheetColumn[],
  choices: ColumnChoices,
  asCovariates = true,
): Covariates {
  const [categorical, numeric] = (["categorical", "numeric"] as const).map((kind) =>
    columnsNamed(kind, choices[kind], sheet),
  );
  const codes = choices.missingCodes?.filter((code) => code !== "none");
  const warnings: Warning[] = [];
  const variables = columnsNamed(option, given, sheet).map((c) => {
    const { column, warning } = withoutCodes(sheet[c], codes, categorical.includes(c));
    if (column.fault) {
      throw new InputError(
        "INVALID_OPTION",
        `${quoted(column.name)} cannot be used. ${column.fault}`,
        "Leave it out.",
      );
    }
    const isNumeric =
      numeric.includes(c) ||
      (column.kind === "number" && !categorical.includes(c) && !suitsGroups(column, asCovariates));
    warnings.push(...(warning ? [warning] : []), ...(isNumeric ? textWarnings(column) : []));
    return isNumeric ? { name: column.name, values: numbersIn(column) } : asCategory(column);
  });
  return { variables, warnings };
}
