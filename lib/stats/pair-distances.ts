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

  static bytes(count: number): number {
    return 8 * count ** 2 * (1 / 2 + 1 / SPAN);
  }

  constructor(private readonly count: number) {
    this.nearest = new Int32Array(count).fill(-1);
    this.gaps = new Float64Array(count).fill(Infinity);
    this.values = new Float64Array(allocate(4 * count * (count - 1)));
    this.spans = Math.ceil(count / SPAN);
    this.bounds = new Float64Array(allocate(8 * count * this.spans));
  }

  /** Fills `row` with the distances from i to each item that has a size. In a loop this bare, the cache misses overlap. */
  from(i: number, sizes: Int32Array, row: Float64Array): Float64Array {
    const { values, count } = this;
    for (let k = 0, at = i - 1; k < i; at += count - 2 - k++) if (sizes[k] > 0) row[k] = values[at];
    row.set(values.subarray(this.rowStart(i) + i + 1, this.rowStart(i) + count), i + 1);
    return row;
  }

  /** Takes the distances from i to each j > i out of `row[j]`. */
  setRow(i: number, row: Float64Array): void {
    this.values.set(row.subarray(i + 1), this.rowStart(i) + i + 1);
    for (let span = 0; span < this.spans; span++) this.tighten(i, span);
    this.findNearest(i);
  }

  /** For i < j. If j was nearest and has moved away, `findNearest` must follow. */
  set(i: number, j: number, distance: number): void {
    const at = this.rowStart(i) + j;
    if (distance < this.values[at]) {
      const bound = i * this.spans + Math.floor(j / SPAN);
      this.bounds[bound] = Math.min(this.bounds[bound], distance);
    }
    this.values[at] = distance;
    if (distance >= this.gaps[i]) return;
    this.gaps[i] = distance;
    this.nearest[i] = j;
  }

  /** Of several equally near, the first. */
  findNearest(i: number): void {
    const { bounds, spans } = this;
    for (;;) {
      const at = firstLeast(bounds, i * spans + Math.floor(i / SPAN), (i + 1) * spans);
      const bound = bounds[at];
      this.nearest[i] = this.tighten(i, at - i * spans);
      this.gaps[i] = bounds[at];
      if (bounds[at] === bound) return;
    }
  }

  /** The first i of the nearest pairs. */
  closest(): number {
    return firstLeast(this.gaps, 0, this.count);
  }

  /** Raises a span's bound to its least distance, and returns the first j at that distance. */
  private tighten(i: number, span: number): number {
    const start = this.rowStart(i);
    const first = Math.max(i + 1, span * SPAN);
    const end = Math.min(this.count, (span + 1) * SPAN);
    const at = firstLeast(this.values, start + first, start + end);
    this.bounds[i * this.spans + span] = first < end ? this.values[at] : Infinity;
    return at - start;
  }

  /** Where the pair (i, 0) would lie, if rows were whole. */
  private rowStart(i: number): number {
    return i * this.count - ((i + 1) * (i + 2)) / 2;
  }
}

function firstLeast(values: Float64Array, first: number, end: number): number {
  let found = first;
  for (let at = first, least = Infinity; at < end; at++) {
    if (values[at] >= least) continue;
    least = values[at];
    found = at;
  }
  return found;
}
