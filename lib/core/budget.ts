/* Refuses, before it starts, a step that the kernel would otherwise end by killing the host process. */

import { InputError, type Place } from "./errors.js";
import type { Run } from "./run.js";
import { counted, inBytes, listed, optionName } from "./words.js";

/** Counts, by the noun of what they count. */
export type Sizes = Readonly<Record<string, number>>;

/** `bytesFor` must not fall as a size grows. The refusal says how far each size alone would have to come down. */
export function assertFitsBudget<Shape extends Sizes>(
  { budget }: Run,
  step: string,
  sizes: Shape,
  bytesFor: (sizes: Shape) => number,
  { remedy = "", place }: { remedy?: string; place?: Place } = {},
): void {
  const bytes = bytesFor(sizes);
  if (bytes <= budget) return;
  const ways = Object.entries(sizes).flatMap(([noun, count]) => {
    const most = largestPassing(count, (fewer) => bytesFor({ ...sizes, [noun]: fewer }) <= budget);
    return most > 0 ? counted(most, noun) : [];
  });
  const shape = listed(Object.entries(sizes).map(([noun, count]) => counted(count, noun)));
  throw new InputError(
    "LIMIT_EXCEEDED",
    `${step}, with ${shape}, needs about ${inBytes(bytes)} of memory, and may use ${inBytes(budget)}.`,
    [
      ways.length > 0 && `It would fit with ${ways.join(", or with ")}.`,
      remedy,
      `On a machine with more memory, ${optionName("maxMemory")} raises the budget.`,
    ]
      .filter(Boolean)
      .join(" "),
    place,
  );
}

/** Below `failing`, or 0 if none passes. */
function largestPassing(failing: number, passes: (count: number) => boolean): number {
  let [low, high] = [0, failing];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (passes(middle)) low = middle;
    else high = middle;
  }
  return low;
}
