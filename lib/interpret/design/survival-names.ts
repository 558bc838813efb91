/* The names that sheets give to censored times and their events. */

import { type SheetColumn, wordsOf } from "../../formats/sheet/columns.js";
import { numbersIn } from "./variables.js";

export interface Role {
  readonly part: "time" | "event" | "follow-up" | "death";
  /** What is waited for, such as "os" or "relapse". It is empty where the name does not say. */
  readonly endpoint: string;
}

/** R's survival package runs words together, and clinicians abbreviate. */
const SPELLED: Readonly<Record<string, string>> = {
  futime: "follow up time",
  fustat: "follow up status",
  stime: "survival time",
  survtime: "survival time",
  rfstime: "time",
  rtime: "recurrence time",
  dtime: "death time",
  ptime: "progression time",
  pstat: "progression status",
  ttd: "death time",
  ttp: "progression time",
  ttt: "treatment time",
  ttft: "treatment time",
  recur: "recurrence",
  recurred: "recurrence",
  relapsed: "relapse",
  progressed: "progression",
  treated: "treatment",
  died: "death",
  dead: "death",
  deceased: "death",
  fu: "follow up",
  followup: "follow up",
  surv: "survival",
};
const TIME = /^(time|duration|days?|weeks?|months?|mos?|years?|yrs?)$/;
const EVENT = /^(status|event|ind|indicator|cens|censor|censored|censoring|cnsr)$/;
const FILLER = /^(to|of|in|after|first|free|overall|vital|survival|follow|up)$/;
const ABBREVIATED = /^(os|dfs|pfs|dss|rfs|efs|dfi|pfi|dmfs|drfs|mfs|css|bcss|bcr)( \d| cr)?$/;
const SPELLED_OUT =
  /^(|death|relapse|recurrence|progression|metastasis|treatment|disease( specific)?|distant metastasis)$/;
const GENERAL = ["", "os", "death"];

/** The GDC and TCGA keep the time of the living and of the dead in two columns. */
const LAST_SEEN = /\blast (follow ?up|contact|known alive)\b/;
const DAYS_TO_DEATH = /\b(days to death|death days to)$/;

/** Fewer distinct values than this, under the bare name "time", are the points of a time course. */
const LEAST_TIMES = 13;

export function roleOf(column: SheetColumn): Role | undefined {
  const name = wordsOf(column.name);
  const isTimes = (): boolean => distinctNumbers(column) > 2;
  if (DAYS_TO_DEATH.test(name)) return { part: "death", endpoint: "death" };
  if (LAST_SEEN.test(name) && /\bdays to\b/.test(name)) return { part: "follow-up", endpoint: "" };
  if (/\bvital status$/.test(name)) return { part: "event", endpoint: "" };

  const words = name
    .split(" ")
    .flatMap((word) => (Object.hasOwn(SPELLED, word) ? SPELLED[word] : word).split(" "));
  const endpoint = words
    .filter((word) => ![TIME, EVENT, FILLER].some((own) => own.test(word)))
    .join(" ");
  if (!ABBREVIATED.test(endpoint) && !SPELLED_OUT.test(endpoint)) return undefined;
  const has = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  if (!has(TIME)) {
    const isBare = !has(EVENT) && (ABBREVIATED.test(endpoint) || has(/^survival$/));
    if (isBare && isTimes() && endpoint.slice(-3) !== " cr") return { part: "time", endpoint };
    const isTreatmentArm = endpoint === "treatment" && !/^treated/.test(name);
    return isTreatmentArm || !(endpoint || has(EVENT) || isBare)
      ? undefined
      : { part: "event", endpoint };
  }
  if (!isTimes()) return undefined;
  // "Treatment time" and "disease duration" are no time to an event, and "year" is a date.
  const isWaited = has(/^(to|free|survival|follow)$/) || /^tt/.test(name);
  if (/^(treatment|disease)$/.test(endpoint) && !isWaited) return undefined;
  if (endpoint || isWaited || has(/^event$/)) return { part: "time", endpoint };
  const isSpread = distinctNumbers(column) >= Math.min(LEAST_TIMES, column.values.length / 2);
  return has(/^time$/) && isSpread ? { part: "time", endpoint } : undefined;
}

/** Whether it can only mean survival itself, or leaves open what it means. */
export function isGeneral({ endpoint }: Role): boolean {
  return GENERAL.includes(endpoint);
}

/** A name that a study with no survival in it might also use. */
export function isCommonWord(name: string): boolean {
  return /^(time|status|event)( (in )?(days|weeks|months|years))?$/.test(wordsOf(name));
}

/** Under such a name 1 marks the event in some sheets, and censoring in others. */
export function namesCensoring(name: string): boolean {
  return /\b(cens|censor(ed|ing)?|cnsr)\b/.test(wordsOf(name));
}

/** TCGA's clinical resource marks a competing event by 2. */
export function hasCompetingEvents({ endpoint }: Role): boolean {
  return endpoint.endsWith(" cr");
}

function distinctNumbers(column: SheetColumn): number {
  return new Set(numbersIn(column).filter((x) => x >= 0)).size;
}
