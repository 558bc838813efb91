/* What a sample sheet says of the study: what to test, what to adjust for, and which samples are related. */

import { InputError, type Warning } from "../../core/errors.js";
import { range } from "../../core/vector.js";
import { listed, optionName, quoted } from "../../core/words.js";
import { withoutCodes } from "../../dataset/sheet/codes.js";
import { columnsNamed } from "../../dataset/sheet/covariates.js";
import {
  asCategory,
  howTaken,
  numbersIn,
  obstacleTo,
  suitsGroups,
  textWarnings,
  type Variable,
} from "../../dataset/sheet/variables.js";
import { namesIds } from "../../formats/id-names.js";
import type { SheetColumn } from "../../formats/sheet/columns.js";
import type { InputReport } from "../../prepare/select.js";
import type { PhenotypeChoices } from "../options.js";
import { describeRelated, type Related, relatedOf } from "./related.js";
import {
  columnsOf,
  describeSurvival,
  namedPair,
  recognisedPairs,
  type Survival,
  survivalOf,
} from "./survival.js";

export interface Untested {
  readonly phenotype: string;
  readonly reason: string;
}

export interface Design {
  readonly phenotypes: readonly Variable[];
  readonly survivals: readonly Survival[];
  readonly covariates: readonly Variable[];
  /** Columns that can colour a figure, but are not tested by themselves. */
  readonly others: readonly Variable[];
  readonly related?: Related;
  /** Whether numbers are regressed as they are, and not on ranks. */
  readonly isPlain: boolean;
  readonly untested: readonly Untested[];
  readonly warnings: readonly Warning[];
}

/** `file` is for messages. */
export function designOf(
  sheet: readonly SheetColumn[],
  sampleIds: readonly string[],
  choices: PhenotypeChoices,
  file?: string,
): Design {
  const { wanted, categorical, numeric, adjusting, subject } = namedColumns(sheet, choices);
  const isWanted = (c: number): boolean => !choices.phenotypes || wanted.includes(c);
  const codes = choices.missingCodes?.filter((code) => code !== "none");
  const cleaned = sheet.map((column, c) => withoutCodes(column, codes, categorical.includes(c)));
  const columns = cleaned.map(({ column }) => column);

  const { related, warnings } = isNone(choices.related)
    ? { related: undefined, warnings: [] as Warning[] }
    : relatedOf(columns, sampleIds, subject, file);
  const given = (choices.survival ?? []).filter((text) => !isNone(text));
  const named = given.map((text) => namedPair(text, columns));
  const claimed = [...named.flatMap(columnsOf), ...numeric, ...categorical, ...adjusting];
  const free = choices.survival?.some(isNone) ? [] : range(columns.length);
  const { pairs: found, aside } = recognisedPairs(
    columns,
    free.filter((c) => !claimed.includes(c)),
  );
  const pairs = [...named, ...found.filter((pair) => columnsOf(pair).some(isWanted))];
  const paired = pairs.flatMap(columnsOf);
  const survivals = pairs.map((pair) => survivalOf(pair, columns, sampleIds, file));

  const [phenotypes, covariates, others]: Variable[][] = [[], [], []];
  const untested: Untested[] = [];
  for (const [c, column] of columns.entries()) {
    const isCovariate = adjusting.includes(c);
    if (!isWanted(c) && !isCovariate && !paired.includes(c)) continue;
    const namesRelatives = related?.columns.includes(column.name) ?? false;
    const isNumeric =
      numeric.includes(c) ||
      (column.kind === "number" &&
        !(categorical.includes(c) || namesRelatives || suitsGroups(column, isCovariate)));
    const variable = isNumeric
      ? { name: column.name, values: numbersIn(column) }
      : asCategory(column);
    const isAsked = wanted.includes(c) || isCovariate || numeric.includes(c);
    const obstacle = column.fault ?? obstacleTo(variable, column, sampleIds);
    const isTime = pairs.some(({ time, followUp }) => c === time || c === followUp);
    warnings.push(
      ...[cleaned[c].warning ?? [], isNumeric || isTime ? textWarnings(column) : []].flat(),
    );

    if (paired.includes(c) && !isCovariate) {
      if (!obstacle) others.push(variable);
    } else if (isAsked && (obstacle || aside.has(c))) {
      const problem = `${quoted(column.name)} cannot be used. ${obstacle ?? aside.get(c)}`;
      const remedy = obstacle
        ? "Leave it out."
        : `Or name it in ${optionName(isNumeric ? "numeric" : "categorical")}.`;
      throw new InputError("INVALID_OPTION", problem, remedy, { file });
    } else if (obstacle) {
      if (!namesIds(column.name) && !namesRelatives)
        untested.push({ phenotype: column.name, reason: obstacle });
    } else if (aside.has(c) || (namesRelatives && !isAsked)) {
      others.push(variable);
      if (aside.has(c)) untested.push({ phenotype: column.name, reason: aside.get(c) as string });
    } else {
      (isCovariate ? covariates : phenotypes).push(variable);
    }
  }
  const isPlain = choices.testRule === "paper";
  return { phenotypes, survivals, covariates, others, related, isPlain, untested, warnings };
}

/** Scores vary only within the batches that were regressed out, so a test that ignored those would count too many samples. */
export function withAdjustment(
  choices: PhenotypeChoices,
  inputs: readonly Pick<InputReport, "name" | "adjustedFor">[] = [],
  sheet: readonly SheetColumn[],
): PhenotypeChoices {
  const removed = sheet.flatMap(({ name: column }) =>
    inputs.flatMap(({ name, adjustedFor = [] }) =>
      adjustedFor
        .filter((taken) =>
          [column, column.replace(`.${name}`, "")].some((own) => taken.startsWith(`${own} (as `)),
        )
        .map((taken) => ({ column, isNumber: taken.endsWith("a number)") })),
    ),
  );
  const isNamed = (list: readonly string[] | undefined, column: string): boolean =>
    list?.some((name) => name.toLowerCase() === column.toLowerCase()) ?? false;
  const added = removed.filter(({ column }) => !isNamed(choices.phenotypes, column));
  if (added.length === 0) return choices;
  const unsettled = added.filter(
    ({ column }) => !isNamed(choices.numeric, column) && !isNamed(choices.categorical, column),
  );
  const taken = (asNumber: boolean): string[] =>
    unsettled.flatMap(({ column, isNumber }) => (isNumber === asNumber ? column : []));
  return {
    ...choices,
    covariates: [...(choices.covariates ?? []), ...added.map(({ column }) => column)],
    numeric: [...(choices.numeric ?? []), ...taken(true)],
    categorical: [...(choices.categorical ?? []), ...taken(false)],
  };
}

/** What the tests allow for, a sentence each. */
export function describeDesign({ related, covariates, survivals }: Design): string[] {
  return [
    ...(related ? [describeRelated(related)] : []),
    ...(covariates.length > 0
      ? [`The tests are adjusted for ${listed(covariates.map(howTaken))}.`]
      : []),
    ...survivals.map(describeSurvival),
  ];
}

export function isNone(text: string | undefined): boolean {
  return text?.trim().toLowerCase() === "none";
}

/** The indices of the columns that the options name. */
function namedColumns(
  sheet: readonly SheetColumn[],
  choices: PhenotypeChoices,
): Record<"wanted" | "categorical" | "numeric" | "adjusting", number[]> & { subject?: number } {
  const names = sheet.map(({ name }) => name);
  const named = (option: string, given?: readonly string[]): number[] =>
    columnsNamed(option, given, sheet);
  const [wanted, categorical, numeric, adjusting] = (
    ["phenotypes", "categorical", "numeric", "covariates"] as const
  ).map((option) => named(option, choices[option]));
  const both = categorical.find((c) => numeric.includes(c));
  if (both !== undefined) {
    const problem = `${quoted(names[both])} is in both ${optionName("categorical")} and ${optionName("numeric")}.`;
    throw new InputError("INVALID_OPTION", problem, "Keep it in one.");
  }
  if (sheet.length === 0)
    named(
      "survival",
      choices.survival?.filter((text) => !isNone(text)),
    );
  const { related } = choices;
  const [subject] = named("related", related === undefined || isNone(related) ? [] : [related]);
  return { wanted, categorical, numeric, adjusting, subject };
}
