/* Refusals and warnings that several methods have. */

import { InputError, type Warning, warningOf } from "../core/errors.js";
import { optionName } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";

export function assertSeveralBlocks({ blockNames }: Dataset, method: string): void {
  if (blockNames.length > 1) return;
  throw new InputError(
    "TOO_FEW_BLOCKS",
    `${method} compares blocks, and there is only one.`,
    "Give two or more. For one block, use tpca or tica.",
  );
}

export function assertWithinRank(components: number, rank: number): void {
  if (components <= rank) return;
  throw new InputError(
    "RANK_EXCEEDED",
    `${components} components are more than the blocks have: at most ${rank}.`,
    `Set ${optionName("components")} to ${rank} or fewer.`,
  );
}

export function unconverged(what: string, steps: string): Warning {
  return warningOf(
    "NOT_CONVERGED",
    `${what} did not converge within ${steps}.`,
    `Raise ${optionName("maxIterations")} or ${optionName("tolerance")}.`,
  );
}
