/*
 * Whether points have clusters at all. Any algorithm cuts a cloud into parts, so the test asks for a gap
 * between two parts that is wider than in evenly spread points, which of all single clouds part best.
 */

import type { Run } from "../core/run.js";
import { allIndices, gather, indicesWhere, mean, range, sum } from "../core/vector.js";
import { eigenvalues } from "../linalg/eigen.js";
import { positiveInverse } from "../linalg/inverse.js";
import { Matrix } from "../linalg/matrix.js";
import { centred, quantile } from "./descriptive.js";
import { hierarchy } from "./hierarchy.js";
import { permutation, type Random } from "./random.js";

export const CLUSTER_LEVEL = 0.05;
const SIMULATIONS = 59;
/** No more are needed once so many simulations reach the data's gap (Besag and Clifford 1991). */
const ENOUGH_AS_WIDE = 5;
const MOST_POINTS = 300;
/** The first splits of Ward's tree, and as many axes, are where the search for a gap starts. */
const STARTS = 9;
const MOST_STEPS = 20;
/** Fewer points that lie apart are outliers. */
const LEAST_CLUSTER = 4;
export const FEWEST_TO_TEST: number = 2 * LEAST_CLUSTER;
/** The medians of an even spread's halves lie this many of their mean deviations apart. */
const EVEN_SEPARATION = 4;

/** Some points, and for each a 1 or a 0 for its side. */
interface Split {
  readonly points: Matrix;
  readonly sides: Float64Array;
}

/** The p-value, for points in rows. */
export async function testClusters(all: Matrix, random: Random, run: Run): Promise<number> {
  const chosen = permutation(allIndices(all.rows), random).subarray(0, MOST_POINTS);
  const points = centred(all.pickRows(chosen));
  const observed = await widestGap(points, run);
  if (observed === -Infinity) return 1;
  const variances = await eigenvalues(points.transposedTimes(points), run);
  const widths = variances.map((variance) => Math.sqrt(Math.max(variance, 0)));

  let asWide = 0;
  for (let made = 1; made <= SIMULATIONS; made++) {
    const even = Matrix.build(points.rows, points.columns, (_, d) => widths[d] * random.uniform());
    asWide += +((await widestGap(even, run)) >= observed);
    if (asWide === ENOUGH_AS_WIDE) return asWide / made;
  }
  return (1 + asWide) / (1 + SIMULATIONS);
}

async function widestGap(points: Matrix, run: Run): Promise<number> {
  if (points.rows < FEWEST_TO_TEST) return -Infinity;
  const { merges } = await hierarchy(points, "ward", run);
  const leavesOf = (node: number): number[] =>
    node < points.rows ? [node] : merges[node - points.rows].flatMap(leavesOf);
  const ofTree = merges.slice(-STARTS).map((pair): Split => {
    const [a, b] = pair.map(leavesOf);
    const sides = new Float64Array(a.length + b.length).fill(1, 0, a.length);
    return { points: centred(points.pickRows([...a, ...b])), sides };
  });
  const whole = centred(points);
  const ofAxes = range(Math.min(STARTS, points.columns)).map(
    (d): Split => ({ points: whole, sides: whole.column(d).map((x) => +(x > 0)) }),
  );
  const splits = [...ofTree, ...ofAxes].filter(({ sides }) => smallerSide(sides) >= LEAST_CLUSTER);
  const gaps = await run.mapSerial(splits, async (split) => {
    await run.checkpoint();
    return gapOf(split);
  });
  return Math.max(...gaps);
}

function smallerSide(sides: Float64Array): number {
  return Math.min(sum(sides), sides.length - sum(sides));
}

/** Moves the centred points between the sides by Fisher's discriminant until they rest, and measures the gap along it. */
function gapOf({ points, sides: start }: Split): number {
  const { rows: n, columns } = points;
  const total = points.transposedTimes(points).scaled(1 / n);
  for (let step = 1, sides = start; ; step++) {
    const share = mean(sides);
    const line = new Matrix(1, n, sides).times(points).scaled(1 / (n * share * (1 - share)));
    const within = total.plus(line.transposedTimes(line), -share * (1 - share));
    // With few points in many dimensions, some direction would part any two sides.
    const ridge = (2 * within.trace()) / n + 1e-9 * total.trace();
    const direction = line.times(positiveInverse(within.plus(Matrix.identity(columns), ridge)));
    const places = points.timesTransposed(direction).data;
    const [distance] = direction.rowProducts(line);
    const border = distance * (0.5 - share) - Math.log(share / (1 - share));
    const next = places.map((place) => +(place > border));
    const isSettled = step === MOST_STEPS || next.every((side, i) => side === sides[i]);
    if (isSettled || smallerSide(next) < LEAST_CLUSTER) return gapAlong(places, sides);
    sides = next;
  }
}

/** In the spread of the wider side, so that a long tail is no cluster. It is about 0 for an even spread. */
function gapAlong(places: Float64Array, sides: Float64Array): number {
  const [low, high] = [0, 1].map((side) => {
    const own = gather(
      places,
      indicesWhere(sides.length, (i) => sides[i] === side),
    );
    const median = quantile(own, 0.5);
    return { median, spread: mean(own.map((place) => Math.abs(place - median))) };
  });
  const separation = Math.abs(high.median - low.median) / Math.max(low.spread, high.spread) || 0;
  return Math.sqrt(smallerSide(sides) - 1) * Math.log(separation / EVEN_SEPARATION);
}
