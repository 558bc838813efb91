import { assertFitsBudget } from "../core/budget.js";
import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { allIndices, range, squaredDistance } from "../core/vector.js";
import { counted, grouped } from "../core/words.js";
import type { Matrix } from "../linalg/matrix.js";
import { largestFirst } from "./labels.js";
import { PairDistances } from "./pair-distances.js";

/** On Euclidean distances. "ward" is R's ward.D2. */
export const LINKAGES = ["ward", "average", "complete", "single"] as const;

export type Linkage = (typeof LINKAGES)[number];

/** Of n points, the leaves are the nodes 0, 1, …, n − 1, and merge m makes the node n + m. */
export interface Tree {
  /** The left and the right node of each merge. The left is the lower. */
  readonly merges: readonly (readonly [number, number])[];
  readonly heights: readonly number[];
  /** The leaves, from left to right. */
  readonly order: readonly number[];
}

/** Their distances take 1.6 GB. */
const MAX_POINTS = 20_000;

/** The distance from k to the union of i and j, from the three distances and the three sizes. */
type Update = (ik: number, jk: number, ij: number, ni: number, nj: number, nk: number) => number;

/** Lance and Williams (1967). Ward's works on squared distances. */
const updates: Record<Linkage, Update> = {
  ward: (ik, jk, ij, ni, nj, nk) => ((ni + nk) * ik + (nj + nk) * jk - nk * ij) / (ni + nj + nk),
  average: (ik, jk, _ij, ni, nj) => (ni * ik + nj * jk) / (ni + nj),
  complete: (ik, jk) => Math.max(ik, jk),
  single: (ik, jk) => Math.min(ik, jk),
};

/**
 * Agglomerative clustering of points in rows. It always merges the closest pair: a chain of nearest
 * neighbours would settle ties otherwise than R's hclust does.
 */
export async function hierarchy(points: Matrix, linkage: Linkage, run: Run): Promise<Tree> {
  const n = points.rows;
  assertFewEnough(n, run);
  const isSquared = linkage === "ward";
  const distances = await distancesOf(points, isSquared, run);
  // A cluster lives at the index of its first point.
  const nodes = range(n);
  const sizes = new Int32Array(n).fill(1);
  const merges: [number, number][] = [];
  const heights: number[] = [];
  const scratch = [new Float64Array(n), new Float64Array(n)];
  while (merges.length < n - 1) {
    await run.checkpoint();
    const i = distances.closest();
    const j = distances.nearest[i];
    heights.push(isSquared ? Math.sqrt(distances.gaps[i]) : distances.gaps[i]);
    merges.push([Math.min(nodes[i], nodes[j]), Math.max(nodes[i], nodes[j])]);
    nodes[i] = n + merges.length - 1;
    absorb(i, j, distances, sizes, updates[linkage], scratch);
  }
  return { merges, heights, order: leafOrder(merges, n) };
}

/** For each point, its cluster among k, or among n if k is more. From 0, largest first. */
export function cutTree({ merges, order }: Tree, k: number): Int32Array {
  const n = order.length;
  const roots = allIndices(n + merges.length);
  for (let m = n - k - 1; m >= 0; m--) {
    for (const child of merges[m]) roots[child] = roots[n + m];
  }
  return largestFirst(roots.subarray(0, n)).labels;
}

function assertFewEnough(count: number, run: Run): void {
  const step = `Building a tree of ${counted(count, "point")}`;
  const remedy = "Use k-means instead.";
  if (count > MAX_POINTS) {
    const problem = `${step} is beyond the limit of ${grouped(MAX_POINTS)}.`;
    throw new InputError("LIMIT_EXCEEDED", problem, remedy);
  }
  assertFitsBudget(run, "The tree", { point: count }, ({ point }) => PairDistances.bytes(point), {
    remedy,
  });
}

async function distancesOf(points: Matrix, isSquared: boolean, run: Run): Promise<PairDistances> {
  const rows = range(points.rows).map((i) => points.row(i));
  const distances = new PairDistances(rows.length);
  const row = new Float64Array(rows.length);
  const measure = (i: number): void => {
    for (let j = i + 1; j < rows.length; j++) {
      const distance = Math.sqrt(squaredDistance(rows[i], rows[j]));
      if (!Number.isFinite(distance)) {
        throw new InputError(
          "NOT_FINITE",
          "A distance is not finite.",
          "Check the points' values.",
        );
      }
      // Squaring the root rounds as R does, and rounding decides between ties.
      row[j] = isSquared ? distance * distance : distance;
    }
    distances.setRow(i, row);
  };
  for (let i = 0; i < rows.length; i++) {
    await run.checkpoint();
    measure(i);
  }
  return distances;
}

/** Cluster i takes in j > i, which is left empty and infinitely far from all. */
function absorb(
  i: number,
  j: number,
  distances: PairDistances,
  sizes: Int32Array,
  update: Update,
  scratch: readonly Float64Array[],
): void {
  const { nearest, gaps } = distances;
  const ij = gaps[i];
  const row = distances.from(i, sizes, scratch[0]);
  const other = distances.from(j, sizes, scratch[1]);
  row[j] = Infinity;
  for (let k = 0; k < sizes.length; k++) {
    if (sizes[k] === 0 || k === i || k === j) continue;
    row[k] = update(row[k], other[k], ij, sizes[i], sizes[j], sizes[k]);
    if (k < i) distances.set(k, i, row[k]);
    if (k < j) distances.set(k, j, Infinity);
    if (nearest[k] === i || nearest[k] === j) distances.findNearest(k);
  }
  distances.setRow(i, row);
  sizes[i] += sizes[j];
  sizes[j] = 0;
  gaps[j] = Infinity;
}

/** Without recursion, since a tree may be as deep as it has leaves. */
function leafOrder(merges: Tree["merges"], n: number): number[] {
  const order: number[] = [];
  const pending = [n + merges.length - 1];
  while (order.length < n) {
    const node = pending.pop() as number;
    if (node < n) order.push(node);
    else pending.push(...merges[node - n].toReversed());
  }
  return order;
}
