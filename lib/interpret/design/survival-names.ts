/* The names that sheets give to censored times and their events. */

import { numbersIn } from "../../dataset/sheet/variables.js";
import { wordsOf } from "../../formats/id-names.js";
import type { SheetColumn } from "../../formats/sheet/columns.js";

export interface Role {
  readonly part: "time" | "event" | "follow-up" | "death";
  /** What is waited for, such as "os" or "relapse". It is empty where the name does not say. */
  readonly endpoint: string;
  /** Whether a study with no survival in it might also use the name. It then needs its partner to count. */
  readonly isCommon: boolean;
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
  ttt: "time to treatment",
  ttft: "time to treatment",
  recur: "recurrence",
  recurred: "recurrence",
  relapsed: "relapse",
  progress: "progression",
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
const OUTCOME = /^(death|relapse|recurrence|progression|(distant )?metastasis)$/;
const GENERAL = ["", "os", "death"];

/** The GDC and TCGA keep the time of the living and of the dead in two columns. */
const LAST_SEEN = /^(?=.*\bdays\b).*\blast (follow ?up|contact|known alive)\b/;
const DATE = /\b(year|month|day|date) of\b|\bage at\b/;
const DAYS_TO_DEATH = /\b(days to death|death days to)$/;

/** Fewer distinct values than this, under the bare name "time", are the points of a time course. */
const LEAST_TIMES = 13;

export function roleOf(column: SheetColumn): Role | undefined {
  const name = wordsOf(column.name);
  if (DATE.test(name)) return undefined;
  if (DAYS_TO_DEATH.test(name)) return { part: "death", endpoint: "death", isCommon: false };
  if (LAST_SEEN.test(name)) return { part: "follow-up", endpoint: "", isCommon: false };
  if (/\bvital status$/.test(name)) return { part: "event", endpoint: "", isCommon: false };

  const words = name
    .replace(/^t (?=(os|\w+fs)$)/, "time ")
    .replace(/^e (?=(os|\w+fs)$)/, "event ")
    .split(" ")
    .flatMap((word) => (Object.hasOwn(SPELLED, word) ? SPELLED[word] : word).split(" "));
  const has = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  const endpoint = words
    .filter((word) => ![TIME, EVENT, FILLER].some((own) => own.test(word)))
    .join(" ");
  const isSurvival = ABBREVIATED.test(endpoint) || has(/^survival$/);
  const isKnown = isSurvival || OUTCOME.test(endpoint);

  // Xena's "_OS" is a time, and its "OS" an event.
  const mayBeTime = has(TIME) || (isSurvival && !has(EVENT) && !/ cr$/.test(endpoint));
  const times = mayBeTime ? new Set(numbersIn(column).filter((x) => x >= 0)).size : 0;
  if (times <= 2) {
    const isEvent = !has(TIME) && (endpoint !== "" || has(EVENT) || isSurvival);
    const isCommon = !isKnown && !namesCensoring(name) && !has(/^follow$/);
    return isEvent ? { part: "event", endpoint, isCommon } : undefined;
  }
  // "Treatment time" and "disease duration" are no time to an event, and "year" is a date.
  const isWaited = has(/^(to|free)$/) || (endpoint === "" && has(/^(follow|event)$/));
  if (isKnown || isWaited) {
    const isCommon = !isKnown && !/^(|disease|treatment)$/.test(endpoint);
    return { part: "time", endpoint, isCommon };
  }
  const isSpread = times >= Math.min(LEAST_TIMES, column.values.length / 2);
  return endpoint === "" && has(/^time$/) && isSpread
    ? { part: "time", endpoint, isCommon: true }
    : undefined;
}

/** Whether it can only mean survival itself, or leaves open what it means. */
export function isGeneral({ endpoint }: Role): boolean {
  return GENERAL.includes(endpoint);
}

/** Under such a name 1 marks the event in some sheets, and censoring in others. */
export function namesCensoring(name: string): boolean {
  return /\b(cens|censor(ed|ing)?|cnsr)\b/.test(wordsOf(name));
}

/** TCGA's clinical resource marks a competing event by 2. */
export function hasCompetingEvents({ endpoint }: Role): boolean {
  return endpoint.endsWith(" cr");
}
