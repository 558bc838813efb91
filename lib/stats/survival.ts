/* Censored times. */

import { groupedBy } from "../core/grouping.js";
import { range } from "../core/vector.js";

/** The samples whose follow-up ends at one time. */
export interface Moment {
  readonly time: number;
  readonly events: readonly number[];
  readonly censored: readonly number[];
}

/** In the order of time. An event is 1, and censoring 0. */
export function momentsOf(times: Float64Array, events: Float64Array): Moment[] {
  return [...groupedBy(range(times.length), (j) => times[j])]
    .sort(([a], [b]) => a - b)
    .map(([time, own]) => ({
      time,
      events: own.filter((j) => events[j] === 1),
      censored: own.filter((j) => events[j] === 0),
    }));
}

/** Kaplan and Meier's estimate of the share that is free of the event just after each moment. */
export function kaplanMeier(moments: readonly Moment[]): number[] {
  let atRisk = moments.reduce((n, own) => n + own.events.length + own.censored.length, 0);
  let share = 1;
  return moments.map(({ events, censored }) => {
    share *= 1 - events.length / atRisk;
    atRisk -= events.length + censored.length;
    return share;
  });
}
