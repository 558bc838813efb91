import { assertFitsBudget } from "../core/budget.js";
import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { allIndices, range } from "../core/vector.js";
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
  assertFinite(points);
  const distances = await PairDistances.of(points, isSquared, run);
  const update = updates[linkage];
  // A cluster lives at the index of its first point.
  const nodes = range(n);
  const sizes = new Int32Array(n).fill(1);
  const merges: [number, number][] = [];
  const heights: number[] = [];

  while (merges.length < n - 1) {
    await run.checkpoint();
    const i = distances.closest();
    const [j, ij] = [distances.nearest[i], distances.gaps[i]];
    heights.push(isSquared ? Math.sqrt(ij) : ij);
    merges.push([Math.min(nodes[i], nodes[j]), Math.max(nodes[i], nodes[j])]);
    nodes[i] = n + merges.length - 1;
    const [ni, nj] = [sizes[i], sizes[j]];
    distances.merge(i, j, (ik, jk, k) => update(ik, jk, ij, ni, nj, sizes[k]));
    sizes[i] += nj;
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

/** No distance is over twice the longest point, and Ward's rule multiplies its square by two sizes at most. */
function assertFinite(points: Matrix): void {
  if (points.rowProducts(points).every((square) => Number.isFinite(4 * square * points.rows ** 2)))
    return;
  throw new InputError("NOT_FINITE", "A distance is not finite.", "Check the points' values.");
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
