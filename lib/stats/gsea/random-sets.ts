import type { Run } from "../../core/run.js";
import { allIndices } from "../../core/vector.js";
import { QuickRandom } from "../random.js";
import { RankSet } from "./rank-set.js";
import { extremes } from "./running-sum.js";

/** For each random set of one size, the extremes of its running sum. */
export interface Deviations {
  readonly heights: Float64Array;
  readonly depths: Float64Array;
}

/** Numbered permutations of the ranks. The first few of each are a random set, which can be drawn again. */
export class RandomSets {
  private readonly pool: Int32Array;
  /** For each rank of the latest draw, how many came before it. */
  private readonly turns: Int32Array;
  private readonly drawn: RankSet;

  constructor(
    private readonly weights: Float64Array,
    private readonly count: number,
    private readonly seed: number,
  ) {
    this.pool = allIndices(weights.length);
    this.turns = new Int32Array(weights.length);
    this.drawn = new RankSet(weights.length);
  }

  /** Fills `ranks` with the start of this permutation, in rising order. */
  draw(index: number, ranks: Int32Array): Int32Array {
    const { pool, turns, drawn } = this;
    const random = new QuickRandom((this.seed + index) | 0);
    for (let turn = 0; turn < ranks.length; turn++) {
      const place = turn + random.below(pool.length - turn);
      const rank = pool[place];
      pool[place] = pool[turn];
      turns[rank] = turn;
      drawn.toggle(rank);
    }
    drawn.drain(ranks);
    for (let i = 0; i < ranks.length; i++) {
      pool[i] = i;
      pool[ranks[i]] = ranks[i];
    }
    return ranks;
  }

  /** One draw serves all of these rising sizes, each as a subset of the next. */
  async deviations(sizes: readonly number[], run: Run): Promise<Deviations[]> {
    const { count } = this;
    const found = sizes.map(() => ({
      heights: new Float64Array(count),
      depths: new Float64Array(count),
    }));
    const ranks = new Int32Array(sizes.at(-1) ?? 0);
    const batch = Math.ceil(8192 / (ranks.length + 64));
    for (let index = 0; index < count; index++) {
      if (index % batch === 0) await run.checkpoint();
      if (index % 256 === 0) run.report(index / count);
      this.record(index, ranks, sizes, found);
    }
    return found;
  }

  private record(
    index: number,
    ranks: Int32Array,
    sizes: readonly number[],
    found: readonly Deviations[],
  ): void {
    const { turns, weights } = this;
    this.draw(index, ranks);
    for (let s = sizes.length - 1; s >= 0; s--) {
      const size = sizes[s];
      for (let i = 0, kept = 0; kept < size; i++) {
        const rank = ranks[i];
        ranks[kept] = rank;
        // The sign bit, because a branch here could not be predicted.
        kept += (turns[rank] - size) >>> 31;
      }
      const { height, depth } = extremes(weights, ranks, size);
      found[s].heights[index] = height;
      found[s].depths[index] = depth;
    }
  }
}
