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
  for (let i = 0, unmoved = 0; unmoved < rows; i = (i + 1) % rows, unmoved++) {
    const home = labels[i];
    if (sizes[home] === 1) continue;
    let least = (margin * squaredGap(points, i, centers, home) * sizes[home]) / (sizes[home] - 1);
    for (let c = 0; c < sizes.length; c++) {
      const cost = (squaredGap(points, i, centers, c) * sizes[c]) / (sizes[c] + 1);
      if (c === home || cost >= least) continue;
      least = cost;
      labels[i] = c;
    }
    if (labels[i] === home) continue;
    transfer(i, home, -1);
    transfer(i, labels[i], 1);
    unmoved = -1;
  }
  let squares = 0;
  for (let i = 0; i < rows; i++) squares += squaredGap(points, i, centers, labels[i]);
  return { labels, centers, squares };
}
