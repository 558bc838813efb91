import type { Run } from "../../core/run.js";
import { sum } from "../../core/vector.js";
import { countBelow } from "./ranking.js";
import { TIE } from "./running-sum.js";
import type { Level, Splitting } from "./splitting.js";

/** Where the statistics are all of one sign, large sets next to never have the other. */
const RAREST_SIGN = 1e-100;

/**
 * The absolute scores of random sets of one size and sign. An answer reads the levels only as far
 * as it needs them, so it does not depend on what was asked before.
 */
export class NullScores {
  private constructor(
    private readonly splitting: Splitting,
    private readonly signChance: number,
    readonly mean: number,
  ) {}

  static async from(splitting: Splitting, run: Run): Promise<NullScores> {
    const levels = await levelsFor(0, RAREST_SIGN, splitting, run);
    const chance = chanceOfAtLeast(0, levels);
    const last = levels[levels.length - 1];
    const typical = last.scores.length > 0 ? sum(last.scores) / last.scores.length : last.threshold;
    const moments = levels.map(
      (level) => level.unit * (level === last ? typical + sum(level.scores) : sum(fallen(level))),
    );
    return new NullScores(splitting, chance, sum(moments) / chance);
  }

  /** The logarithm of the share that is at least `score`, resolved down to about `floor`. */
  async logShare(score: number, floor: number, run: Run): Promise<number> {
    const { signChance, splitting } = this;
    const levels = await levelsFor(score, signChance * Math.exp(floor), splitting, run);
    return Math.min(0, Math.log(chanceOfAtLeast(score, levels) / signChance));
  }
}

/** Down to the level that resolves this score, or else to one that is less likely than `least`. */
async function levelsFor(
  score: number,
  least: number,
  splitting: Splitting,
  run: Run,
): Promise<Level[]> {
  for (let index = 0; ; index++) {
    if (index === splitting.levels.length) await splitting.deepen(run);
    const { unit, scores, threshold, survivors } = splitting.levels[index];
    const isResolved =
      threshold >= score && 2 * (scores.length - countBelow(scores, threshold)) >= survivors;
    if (isResolved || survivors === 0 || unit * (survivors + 1) < least) {
      return splitting.levels.slice(0, index + 1);
    }
  }
}

/** The scores that the next level does not stand for. */
function fallen({ scores, threshold }: Level): Float64Array {
  return scores.subarray(0, countBelow(scores, threshold));
}

/** That a random set has the sign and at least this score. */
function chanceOfAtLeast(score: number, levels: readonly Level[]): number {
  let chance = 0;
  for (const [index, { unit, scores, threshold }] of levels.entries()) {
    const end = index === levels.length - 1 ? scores.length + 1 : countBelow(scores, threshold);
    chance += unit * Math.max(0, end - countBelow(scores, score - TIE));
  }
  return chance;
}
