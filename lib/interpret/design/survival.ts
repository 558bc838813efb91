/* Pairs of columns that hold a censored time: how long each sample was followed, and whether that ended in the event. */

import { InputError } from "../../core/errors.js";
import { chosen } from "../../core/options.js";
import { range, sum } from "../../core/vector.js";
import { counted, examples, listed, optionName, quoted } from "../../core/words.js";
import { asCategory, numbersIn, type Variable } from "../../dataset/sheet/variables.js";
import type { SheetColumn } from "../../formats/sheet/columns.js";
import { hasCompetingEvents, isGeneral, namesCensoring, roleOf } from "./survival-names.js";

/** Its values are the times. */
export interface Survival extends Variable {
  readonly timeName: string;
  /** 1 for an event and 0 for censoring, wherever there is a time. */
  readonly events: Float64Array;
  /** The values that mark an event. */
  readonly marks: readonly string[];
}

/** Indices of columns. */
export interface Pair {
  readonly time: number;
  readonly event: number;
  /** Where the time of those without the event has a column of its own. */
  readonly followUp?: number;
  /** The event's value, where it was given. Any other is censoring. */
  readonly mark?: string;
}

const EVENT =
  /^(1(:.*)?|t|true|y|yes|event|dead|deceased|died|death|recurred|progressed|recurred\/progressed|recurrence|progression|relapsed?)$/i;
const CENSORED =
  /^(0(:.*)?|f|false|n|no|no ?event|censored|alive|living|(disease|progression|relapse|recurrence)[ _-]?free|not recurred)$/i;
const YES_OR_NO = /^(\d|[tfyn]|true|false|yes|no)$/i;
const UNKNOWN = /^(unknown|not (reported|available|applicable))$/i;

/** From TIME:EVENT or TIME:EVENT=VALUE. A column's own name may hold a colon. */
export function namedPair(text: string, columns: readonly SheetColumn[]): Pair {
  const names = columns.map(({ name }) => name);
  const isColumn = (name: string): boolean =>
    names.some((own) => own.toLowerCase() === name.trim().toLowerCase());
  const [, both, mark] = /^(.*?)(?:=([^=]*))?$/s.exec(text) as RegExpExecArray;
  const splits = [...both.matchAll(/:/g)].map(({ index }) => [
    both.slice(0, index),
    both.slice(index + 1),
  ]);
  if (splits.length === 0) {
    const problem = `${optionName("survival")} has ${quoted(text)}, which is no pair of columns.`;
    throw new InputError("INVALID_OPTION", problem, "Write it as TIME:EVENT, such as TTD:died.");
  }
  const [time, event] = (splits.find((own) => own.every(isColumn)) ?? splits[0]).flatMap((name) =>
    chosen("survival", [name], names, "column of the sample sheet"),
  );
  const parts = columns.map((column) => roleOf(column)?.part);
  const followUp = parts[time] === "death" ? parts.indexOf("follow-up") : -1;
  return { time, event, mark: mark?.trim(), ...(followUp >= 0 && { followUp }) };
}

/**
 * The pairs among the `free` columns, by their names. `aside` has the reason why each other column
 * that belongs to a censored time is not tested.
 */
export function recognisedPairs(
  columns: readonly SheetColumn[],
  free: readonly number[],
): { pairs: Pair[]; aside: Map<number, string> } {
  const roles = free.flatMap((c) => {
    const role = columns[c].fault ? undefined : roleOf(columns[c]);
    return role ? { c, ...role } : [];
  });
  const [times, deaths, followUps, events] = (["time", "death", "follow-up", "event"] as const).map(
    (part) => roles.filter((role) => role.part === part),
  );
  const canEnd = ({ c, isCommon, endpoint }: (typeof roles)[number]): boolean =>
    looksLikeEvents(columns[c], !isCommon || endpoint === "");
  const general = events
    .filter((event) => isGeneral(event) && canEnd(event))
    .sort((a, b) => +a.isCommon - +b.isCommon);
  const pairs = times.flatMap((time): Pair[] => {
    const same = events.find(
      (own) => own.endpoint && own.endpoint === time.endpoint && canEnd(own),
    );
    const event = same ?? (isGeneral(time) ? general[0] : undefined);
    const mark = hasCompetingEvents(time) ? "1" : undefined;
    return event ? [{ time: time.c, event: event.c, mark }] : [];
  });
  if (
    deaths[0] &&
    followUps[0] &&
    general[0] &&
    !times.some((time) => isGeneral(time) && !time.isCommon)
  )
    pairs.push({ time: deaths[0].c, followUp: followUps[0].c, event: general[0].c });

  const remedy = `Name the pair in ${optionName("survival")}.`;
  const isLone = (c: number): boolean => !pairs.some((pair) => columnsOf(pair).includes(c));
  const hasCensoring = events.some(({ c }) => namesCensoring(columns[c].name));
  const loneTimes = [...times, ...deaths, ...followUps].filter(
    (time) => isLone(time.c) && (!time.isCommon || (hasCensoring && isGeneral(time))),
  );
  const timed = [...loneTimes, ...roles.filter(({ c }) => !isLone(c))];
  const loneEvents = events.filter(
    (event) =>
      isLone(event.c) &&
      !event.isCommon &&
      timed.some((own) => own.endpoint === event.endpoint || (isGeneral(own) && isGeneral(event))),
  );
  const aside = new Map([
    ...loneTimes.map(
      ({ c }) => [c, `It looks like a censored time, which needs its event. ${remedy}`] as const,
    ),
    ...loneEvents.map(
      ({ c }) => [c, `It depends on how long each sample was followed. ${remedy}`] as const,
    ),
  ]);
  return { pairs, aside };
}

export function columnsOf({ time, event, followUp }: Pair): number[] {
  return followUp === undefined ? [time, event] : [time, followUp, event];
}

/** Refuses times that are negative, and events that are not two values of clear meaning. */
export function survivalOf(
  pair: Pair,
  columns: readonly SheetColumn[],
  sampleIds: readonly string[],
  file: string | undefined,
): Survival {
  const [time, event] = [columns[pair.time], columns[pair.event]];
  const name = `${time.name}:${event.name}`;
  const otherwise = `If these columns are no censored time, set ${optionName("survival")} to "none".`;
  const { levels, values: codes } = asCategory(event);
  const meanings = meaningsOf(event, levels, pair.mark);
  if (!meanings) {
    const has = `The event column ${quoted(event.name)} has the ${counted(levels.length, "value")} ${examples(levels, 6)}`;
    throw new InputError(
      "BAD_SURVIVAL",
      pair.mark === undefined
        ? `${has}, and needs one that clearly means the event and one that means censoring.`
        : `${has}, and none is ${quoted(pair.mark)}.`,
      `Say which is the event, as in --survival ${quoted(`${name}=VALUE`)}; any other then counts as censoring. ${otherwise}`,
      { file },
    );
  }
  const events = codes.map((code) => meanings[code] ?? Number.NaN);
  const sources = [columns[pair.followUp ?? pair.time], time];
  const times = sources.map(numbersIn);
  if (!times[1].some(Number.isFinite) && events.includes(1)) {
    const problem = `The time column ${quoted(time.name)} holds no numbers.`;
    throw new InputError("BAD_SURVIVAL", problem, "Write the pair as TIME:EVENT.", { file });
  }
  const values = events.map((own, j) => times[own]?.[j] ?? Number.NaN);
  const negative = range(values.length).filter((j) => values[j] < 0);
  if (negative.length > 0) {
    const [j] = negative;
    throw new InputError(
      "BAD_SURVIVAL",
      `The time ${quoted(sources[events[j]].name)} is negative (${values[j]}), in ${counted(negative.length, "sample")}.`,
      `Correct it, or leave the cell empty. ${otherwise}`,
      { file, sample: sampleIds[j] },
    );
  }
  return {
    name,
    timeName: time.name,
    values,
    events,
    marks: levels.filter((_, l) => meanings[l] === 1),
  };
}

export function describeSurvival({ name, values, events, marks }: Survival): string {
  const known = events.filter((_, j) => !Number.isNaN(values[j]));
  const marked = marks.length > 0 ? `, marked ${listed(marks.map(quoted))},` : "";
  return `${name} is a censored time, with ${counted(sum(known), "event")}${marked} in ${counted(known.length, "sample")}.`;
}

/** Where the name `isTelling`, a third value passes, so that it is refused and not overlooked. */
function looksLikeEvents(column: SheetColumn, isTelling: boolean): boolean {
  const { levels } = asCategory(column);
  const isKnown = (level: string): boolean => EVENT.test(level) || CENSORED.test(level);
  if (meaningsOf(column, levels, undefined)) return levels.length > 0;
  if (levels.length <= 2 || !isTelling) return false;
  return levels.every((level) => /^\d$/.test(level)) || levels.filter(isKnown).length >= 2;
}

/** For each level: 1 for the event, 0 for censoring, NaN for unknown. Undefined where that is not clear. */
function meaningsOf(
  { name }: SheetColumn,
  levels: readonly string[],
  mark: string | undefined,
): number[] | undefined {
  const known = levels.filter((level) => !UNKNOWN.test(level));
  const by = (isEvent: (level: string) => boolean): number[] =>
    levels.map((level) => (UNKNOWN.test(level) ? Number.NaN : +isEvent(level)));
  if (mark !== undefined) {
    const isMark = (level: string): boolean => level.toLowerCase() === mark.toLowerCase();
    return known.some(isMark) ? by(isMark) : undefined;
  }
  if (namesCensoring(name) && known.some((level) => YES_OR_NO.test(level))) return undefined;
  // As in R's Surv.
  if (known.join() === "1,2") return by((level) => level === "2");
  const isClear = known.every((level) => EVENT.test(level) || CENSORED.test(level));
  return isClear ? by((level) => EVENT.test(level)) : undefined;
}
