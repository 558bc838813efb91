import type { Run } from "../core/run.js";
import { allIndices } from "../core/vector.js";
import type { Matrix } from "../linalg/matrix.js";
import { runJob } from "../native/jobs.js";
import { allocate } from "../native/storage.js";

const SPAN = 64;

/**
 * The distances of all pairs i < j, and for each i a nearest j. Many items may lose their nearest
 * at every merge, as duplicates make them, and searching whole rows would then take cubic time. So
 * each span of a row has a lower bound, and a search opens only the spans that can win.
 */
export class PairDistances {
  /** For each i, a nearest j > i. It gives way only to one that is strictly nearer. */
  readonly nearest: Int32Array;
  /** For each i, the distance to that. Infinity if there is none. */
  readonly gaps: Float64Array;
  private readonly values: Float64Array;
  private readonly bounds: Float64Array;
  private readonly spans: number;
  /** The items that are left, rising. */
  private left: Int32Array;
  /** Infinity for an item that is gone, else 0. That spares erasing its column. */
  private readonly absence: Float64Array;
  private readonly columns: readonly [Float64Array, Float64Array];

  static bytes(count: number): number {
    return 8 * count ** 2 * (1 / 2 + 1 / SPAN);
  }

  /** Between points in rows. Squaring the root rounds as R does, and rounding decides between ties. */
  static async of(points: Matrix, squared: boolean, run: Run): Promise<PairDistances> {
    const distances = new PairDistances(points.rows);
    const request = { points: points.transposed(), squared, out: distances.values };
    await runJob("pairDistances", request, run.quiet());
    await run.inPieces(points.rows, points.rows, (first, end) => {
      for (let i = first; i < end; i++) distances.survey(i);
    });
    return distances;
  }

  private constructor(private readonly count: number) {
    this.nearest = new Int32Array(count).fill(-1);
    this.gaps = new Float64Array(count).fill(Infinity);
    this.values = new Float64Array(allocate(4 * count * (count - 1)));
    this.spans = Math.ceil(count / SPAN);
    this.bounds = new Float64Array(allocate(8 * count * this.spans));
    this.left = allIndices(count);
    this.absence = new Float64Array(count);
    this.columns = [new Float64Array(count), new Float64Array(count)];
  }

  /** The first i of the nearest pairs. */
  closest(): number {
    const { gaps, left } = this;
    let found = left[0];
    let least = Infinity;
    for (let a = 0; a < left.length; a++) {
      if (gaps[left[a]] >= least) continue;
      found = left[a];
      least = gaps[found];
    }
    return found;
  }

  /** Item i takes in j > i. `joined` gives its new distance to k, from k's distances to the two. */
  merge(i: number, j: number, joined: (ik: number, jk: number, k: number) => number): void {
    const { values, bounds, spans, nearest, gaps } = this;
    const [ofI, ofJ] = [this.left.indexOf(i), this.left.indexOf(j)];
    const left = this.left.copyWithin(ofJ, ofJ + 1).subarray(0, -1);
    this.left = left;
    this.absence[j] = Infinity;
    const [toI, toJ] = [this.column(i, ofI, this.columns[0]), this.column(j, ofJ, this.columns[1])];

    const span = Math.floor(i / SPAN);
    for (let a = 0; a < ofI; a++) {
      const k = left[a];
      const distance = joined(toI[a], toJ[a], k);
      values[this.rowStart(k) + i] = distance;
      if (distance < toI[a])
        bounds[k * spans + span] = Math.min(bounds[k * spans + span], distance);
      if (distance < gaps[k]) {
        gaps[k] = distance;
        nearest[k] = i;
      }
      if (nearest[k] === i || nearest[k] === j) this.findNearest(k);
    }
    const [rowI, rowJ] = [this.rowStart(i), this.rowStart(j)];
    for (let a = ofI + 1; a < left.length; a++) {
      const k = left[a];
      values[rowI + k] = joined(values[rowI + k], k < j ? toJ[a] : values[rowJ + k], k);
      if (nearest[k] === j) this.findNearest(k);
    }
    this.survey(i);
  }

  /** The distances to j from the first `count` items left. In a loop this bare, the cache misses overlap. */
  private column(j: number, count: number, out: Float64Array): Float64Array {
    const { values, left } = this;
    for (let a = 0; a < count; a++) out[a] = values[this.rowStart(left[a]) + j];
    return out;
  }

  private survey(i: number): void {
    for (let span = Math.floor(i / SPAN); span < this.spans; span++) this.tighten(i, span);
    this.findNearest(i);
  }

  /** Of several equally near, the first. */
  private findNearest(i: number): void {
    const { bounds, spans } = this;
    for (;;) {
      let at = i * spans + Math.floor(i / SPAN);
      for (let other = at + 1; other < (i + 1) * spans; other++)
        if (bounds[other] < bounds[at]) at = other;
      const bound = bounds[at];
      this.nearest[i] = this.tighten(i, at - i * spans);
      this.gaps[i] = bounds[at];
      if (bounds[at] === bound) return;
    }
  }

  /** Raises a span's bound to its least distance, and returns the first j at that distance, or −1. */
  private tighten(i: number, span: number): number {
    const { values, absence } = this;
    const start = this.rowStart(i);
    const end = Math.min(this.count, (span + 1) * SPAN);
    let found = -1;
    let least = Infinity;
    for (let j = Math.max(i + 1, span * SPAN); j < end; j++) {
      const distance = values[start + j] + absence[j];
      if (!(distance < least)) continue;
      least = distance;
      found = j;
    }
    this.bounds[i * this.spans + span] = least;
    return found;
  }

  /** Where the pair (i, 0) would lie, if rows were whole. */
  private rowStart(i: number): number {
    return i * this.count - (((i + 1) * (i + 2)) >> 1);
  }
}
