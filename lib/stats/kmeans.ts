import type { Run } from "../core/run.js";
import { sum } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
import { largestFirst } from "./labels.js";
import type { Random } from "./random.js";

export interface Partition {
  /** For each point, its cluster. Clusters count from 0, largest first. */
  readonly labels: Int32Array;
  /** Clusters × dimensions. */
  readonly centers: Matrix;
  /** Of the distances from the points to their centres. */
  readonly squares: number;
}

/** With fewer, measuring every point costs less than finding out which to pass over. */
const MANY_VALUES = 2000;

/** The best of several starts, for points in rows. With fewer than k distinct points, there are as many clusters. */
export async function kmeans(
  points: Matrix,
  k: number,
  starts: number,
  random: Random,
  run: Run,
): Promise<Partition> {
  let best = refine(points, spreadCenters(points, k, random));
  for (let start = 1; start < starts; start++) {
    await run.checkpoint();
    const found = refine(points, spreadCenters(points, k, random));
    if (found.squares < best.squares) best = found;
  }
  const { labels, order } = largestFirst(best.labels);
  return { labels, centers: best.centers.pickRows(order), squares: best.squares };
}

/** For each point, its nearest centre. */
export function nearestCenters(points: Matrix, centers: Matrix): Int32Array {
  const labels = new Int32Array(points.rows);
  for (let i = 0; i < points.rows; i++) {
    let least = Infinity;
    for (let c = 0; c < centers.rows; c++) {
      const distance = squaredGap(points, i, centers, c);
      if (distance >= least) continue;
      least = distance;
      labels[i] = c;
    }
  }
  return labels;
}

function squaredGap(a: Matrix, i: number, b: Matrix, j: number): number {
  const { columns } = a;
  let total = 0;
  for (let d = 0; d < columns; d++) {
    const gap = a.data[i * columns + d] - b.data[j * columns + d];
    total += gap * gap;
  }
  return total;
}

/** k-means++ (Arthur and Vassilvitskii 2007): each centre is a point, drawn by its squared distance to the others. */
function spreadCenters(points: Matrix, k: number, random: Random): Matrix {
  const chosen = [random.below(points.rows)];
  const gaps = new Float64Array(points.rows).fill(Infinity);
  while (chosen.length < k) {
    const latest = chosen[chosen.length - 1];
    for (let i = 0; i < gaps.length; i++) {
      gaps[i] = Math.min(gaps[i], squaredGap(points, i, points, latest));
    }
    const target = random.uniform() * sum(gaps);
    let next = 0;
    for (let passed = gaps[0]; passed <= target && next < gaps.length; ) passed += gaps[++next];
    if (next === gaps.length) break;
    chosen.push(next);
  }
  return points.pickRows(chosen);
}

/** Hartigan's method: moves one point at a time, as long as any move lowers the sum of squares. */
function refine(points: Matrix, seeds: Matrix): Partition {
  const { rows, columns } = points;
  const labels = nearestCenters(points, seeds);
  const centers = new Matrix(seeds.rows, columns);
  const sizes = new Int32Array(seeds.rows);
  const transfer = (i: number, c: number, count: 1 | -1): void => {
    sizes[c] += count;
    for (let d = 0, at = c * columns; d < columns; d++, at++) {
      centers.data[at] += (count * (points.data[i * columns + d] - centers.data[at])) / sizes[c];
    }
  };
  for (let i = 0; i < rows; i++) transfer(i, labels[i], 1);

  // The margin keeps rounding from moving a point to and fro.
  const margin = 1 - 1e-9;
  const settled =
    points.data.length < MANY_VALUES ? undefined : new Settled(points, centers, sizes);
  for (let i = 0, unmoved = 0; unmoved < rows; i = i + 1 < rows ? i + 1 : 0, unmoved++) {
    if (i === 0) settled?.beginSweep(labels);
    const home = labels[i];
    if (sizes[home] === 1 || settled?.has(i)) continue;
    let least = (margin * squaredGap(points, i, centers, home) * sizes[home]) / (sizes[home] - 1);
    for (let c = 0; c < sizes.length; c++) {
      if (c === home) continue;
      const cost = (squaredGap(points, i, centers, c) * sizes[c]) / (sizes[c] + 1);
      if (cost >= least) continue;
      least = cost;
      labels[i] = c;
    }
    if (labels[i] === home) continue;
    transfer(i, home, -1);
    transfer(i, labels[i], 1);
    settled?.moved(home, labels[i]);
    unmoved = -1;
  }
  let squares = 0;
  for (let i = 0; i < rows; i++) squares += squaredGap(points, i, centers, labels[i]);
  return { labels, centers, squares };
}

/** The points that cannot gain by a move, since they lay far from every border when the sweep began. */
class Settled {
  /** For each point, then: at most this far from its centre, and at least that far from the others. */
  private readonly own: Float64Array;
  private readonly other: Float64Array;
  private readonly squares: Float64Array;
  private atStart: Matrix;
  /** The furthest that a centre has been from there since. */
  private drift = 0;
  /** The least ratio that the clusters' sizes can give two equal distances. */
  private discount = 0;

  constructor(
    private readonly points: Matrix,
    private readonly centers: Matrix,
    private readonly sizes: Int32Array,
  ) {
    this.own = new Float64Array(points.rows);
    this.other = new Float64Array(points.rows);
    this.squares = points.rowProducts(points);
    this.atStart = centers;
    this.weighSizes();
  }

  /** One product gives all distances, though with less precision than their sums. */
  beginSweep(labels: Int32Array): void {
    const { points, centers, squares } = this;
    const { data: products } = points.times(centers.transposed());
    const ofCenters = centers.rowProducts(centers);
    const largest = Math.max(...ofCenters);
    for (let i = 0, k = centers.rows; i < points.rows; i++) {
      let least = Infinity;
      for (let c = 0; c < k; c++) {
        if (c !== labels[i]) least = Math.min(least, ofCenters[c] - 2 * products[i * k + c]);
      }
      const rounding = 1e-12 * (squares[i] + largest);
      this.own[i] = Math.sqrt(
        squares[i] + ofCenters[labels[i]] - 2 * products[i * k + labels[i]] + rounding,
      );
      this.other[i] = Math.sqrt(Math.max(0, squares[i] + least - rounding));
    }
    this.atStart = centers.copy();
    this.drift = 0;
  }

  has(i: number): boolean {
    return (this.other[i] - this.drift) * this.discount > this.own[i] + this.drift;
  }

  moved(from: number, to: number): void {
    const { centers, atStart } = this;
    const square = Math.max(
      squaredGap(centers, from, atStart, from),
      squaredGap(centers, to, atStart, to),
    );
    this.drift = Math.max(this.drift, Math.sqrt(square));
    this.weighSizes();
  }

  private weighSizes(): void {
    let fewest = Infinity;
    for (let c = 0; c < this.sizes.length; c++) fewest = Math.min(fewest, this.sizes[c]);
    this.discount = Math.sqrt((fewest - 1) / (fewest + 1));
  }
}
