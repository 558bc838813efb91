import { least } from "../../core/vector.js";
import type { QuickRandom } from "../random.js";
import { firstRank, RankSet } from "./rank-set.js";
import { countBelow } from "./ranking.js";

const MOST_BLOCKS = 128;
const NARROWEST_WINDOW = 16;
/** Above this score, the members that follow the peak must be nearly weightless. */
const HIGH_SCORE = 0.95;

/** The ranks below `top`, and `width` more from `start` on. */
interface Window {
  readonly top: number;
  readonly start: number;
  readonly width: number;
}

/** With fewer, sets stay too like their parents, and the deepest p-values come out too small. */
function swapsAmong(members: number): number {
  return Math.max(Math.min(members + 2, 32), 0.15 * members);
}

/** Metropolis swaps, which keep the uniform distribution on the sets whose running sum exceeds a threshold. */
export class Walker {
  private readonly members: RankSet;
  /** Blocks of 2^blockBits ranks, whose totals let a scan pass over most members. */
  private readonly blockBits: number;
  private readonly blockWeights: Float64Array;
  private readonly blockCounts: Int32Array;
  private readonly topWindows: Window[] = [];
  /** Each also holds the lightest genes. */
  private readonly splitWindows: Window[] = [];
  private threshold = 0;
  private perMiss = 0;
  private total = 0;
  /** A rank at which the sum exceeds the threshold, and the members up to and including it. */
  private witness = 0;
  private headWeight = 0;
  private headCount = 0;

  constructor(
    private readonly weights: Float64Array,
    private readonly random: QuickRandom,
  ) {
    this.blockBits = Math.max(5, Math.ceil(Math.log2(weights.length / MOST_BLOCKS)));
    const blocks = Math.ceil(weights.length / 2 ** this.blockBits);
    this.members = new RankSet(blocks << this.blockBits);
    this.blockWeights = new Float64Array(blocks);
    this.blockCounts = new Int32Array(blocks);
    const lightest = weights.indexOf(least(weights));
    // Even the widest count: heavy genes at the far end spoil most swaps among all genes.
    for (let top = NARROWEST_WINDOW; top < weights.length; top *= 2) {
      this.topWindows.push({ top, start: 0, width: 0 });
      const start = Math.max(top, lightest - top / 2);
      const width = Math.min(top, weights.length - start);
      if (2 * top < weights.length) this.splitWindows.push({ top, start, width });
    }
    this.topWindows.push({ top: weights.length, start: 0, width: 0 });
  }

  /** Moves a set in place. Its ranks are rising, before and after, and it peaks at member `leading`. */
  walk(ranks: Int32Array, leading: number, threshold: number): void {
    this.threshold = threshold;
    this.load(ranks, leading);
    // Swaps among all genes would seldom find the few heavy ones, or the few that an extreme set
    // can hold. So they are made within ever wider windows, which keeps them symmetric.
    for (const window of this.topWindows) {
      // Earlier swaps have disordered only ranks that are all inside this window.
      this.swapWithin(window, ranks, countBelow(ranks, window.top));
    }
    if (threshold > HIGH_SCORE) {
      for (const window of this.splitWindows) {
        this.swapWithin(window, ranks, moveToFront(window, ranks));
      }
    }
    this.members.drain(ranks);
  }

  private load(ranks: Int32Array, leading: number): void {
    this.blockWeights.fill(0);
    this.blockCounts.fill(0);
    this.perMiss = 1 / (this.weights.length - ranks.length);
    this.witness = ranks[leading - 1];
    this.headCount = leading;
    let total = 0;
    for (let i = 0; i < ranks.length; i++) {
      this.change(ranks[i], 1);
      total += this.weights[ranks[i]];
      if (i < leading) this.headWeight = total;
    }
    this.total = total;
  }

  private swapWithin({ top, start, width }: Window, ranks: Int32Array, inside: number): void {
    if (inside === 0) return;
    const { weights, random, members } = this;
    for (let swaps = swapsAmong(inside); swaps > 0; swaps--) {
      const drawn = random.below(top + width);
      const entering = drawn < top ? drawn : start + drawn - top;
      if (members.has(entering)) continue;
      const slot = random.below(inside);
      const leaving = ranks[slot];
      this.change(leaving, -1);
      this.change(entering, 1);
      const entersHead = (entering - this.witness - 1) >>> 31;
      const leavesHead = (leaving - this.witness - 1) >>> 31;
      const total = this.total + weights[entering] - weights[leaving];
      const weight =
        this.headWeight + entersHead * weights[entering] - leavesHead * weights[leaving];
      const count = this.headCount + entersHead - leavesHead;
      if (this.exceeds(weight, this.witness + 1 - count, total)) {
        this.headWeight = weight;
        this.headCount = count;
      } else if (!this.findWitness(total)) {
        this.change(entering, -1);
        this.change(leaving, 1);
        continue;
      }
      this.total = total;
      ranks[slot] = entering;
    }
  }

  private change(rank: number, count: 1 | -1): void {
    this.members.toggle(rank);
    this.blockWeights[rank >> this.blockBits] += count * this.weights[rank];
    this.blockCounts[rank >> this.blockBits] += count;
  }

  /** Whether the sum exceeds the threshold after this much weight and so many other genes. */
  private exceeds(weight: number, misses: number, total: number): boolean {
    return weight > total * (this.threshold + misses * this.perMiss);
  }

  private findWitness(total: number): boolean {
    const { blockWeights, blockCounts, blockBits, threshold, perMiss } = this;
    for (let block = 0, weight = 0, count = 0; block < blockCounts.length; block++) {
      const needed = total * (threshold + ((block << blockBits) - count) * perMiss);
      if (needed >= total) break;
      const after = weight + blockWeights[block];
      if (after > needed && this.findWitnessIn(block, weight, count, total)) return true;
      weight = after;
      count += blockCounts[block];
    }
    return false;
  }

  private findWitnessIn(block: number, before: number, passed: number, total: number): boolean {
    const { words } = this.members;
    const last = passed + this.blockCounts[block];
    let weight = before;
    for (let word = block << (this.blockBits - 5), count = passed; count < last; word++) {
      for (let bits = words[word]; bits !== 0; bits &= bits - 1) {
        const rank = firstRank(word, bits);
        weight += this.weights[rank];
        count++;
        if (!this.exceeds(weight, rank + 1 - count, total)) continue;
        this.witness = rank;
        this.headWeight = weight;
        this.headCount = count;
        return true;
      }
    }
    return false;
  }
}

/** Puts the ranks in the window first, and counts them. */
function moveToFront({ top, start, width }: Window, ranks: Int32Array): number {
  let inside = 0;
  for (let i = 0; i < ranks.length; i++) {
    const rank = ranks[i];
    if (rank >= top && (rank < start || rank >= start + width)) continue;
    ranks[i] = ranks[inside];
    ranks[inside++] = rank;
  }
  return inside;
}
