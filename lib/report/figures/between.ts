/* One block's loadings against another's. The bulk of a genome is counted in cells, and only leading features are points. */

import { codeOf } from "../../core/errors.js";
import { groupedBy } from "../../core/grouping.js";
import type { Run } from "../../core/run.js";
import { range } from "../../core/vector.js";
import { grouped } from "../../core/words.js";
import { joinById } from "../../dataset/join.js";
import { type ComponentLoadings, mayShareFeatures } from "../../interpret/context.js";
import type { Matrix } from "../../linalg/matrix.js";
import {
  columns,
  type Figure,
  GREY,
  quantity,
  RED,
  rounded,
  rule,
  type Spec,
  slug,
  TIP,
} from "../figure.js";
import { labelOf } from "./loadings.js";

const BINS = 40;
const MOST_POINTS = 600;
const NAMED_POINTS = 25;
const ROWS_AT_ONCE = 16_384;

/** One component in two blocks. */
export type Pair = readonly [ComponentLoadings, ComponentLoadings];

/** The rows that two blocks share, in each of them. Undefined means all, in order. */
interface Shared {
  readonly count: number;
  readonly rows: readonly (Int32Array | undefined)[];
}

/** There is none for blocks with next to no feature in common. */
export async function betweenBlocks(pairs: readonly Pair[], run: Run): Promise<Map<Pair, Figure>> {
  const figures = new Map<Pair, Figure>();
  for (const own of groupedBy(pairs, ([a, b]) => `${a.block.name} ${b.block.name}`).values()) {
    const shared = await sharedRows(own[0], run);
    if (!shared) continue;
    const density = new Density(own, shared);
    for (let first = 0; first < shared.count; first += ROWS_AT_ONCE) {
      density.add(first, Math.min(first + ROWS_AT_ONCE, shared.count));
      await run.checkpoint();
    }
    for (const [i, pair] of own.entries()) figures.set(pair, figureOf(pair, shared, density.of(i)));
  }
  return figures;
}

async function sharedRows(
  [{ block: a }, { block: b }]: Pair,
  run: Run,
): Promise<Shared | undefined> {
  if (!mayShareFeatures(a, b)) return undefined;
  const join = await joinById([a, b], "feature", run).catch((error: unknown) => {
    if (!["NO_COMMON_FEATURES", "DUPLICATE_ID"].includes(codeOf(error) as string)) throw error;
  });
  const count = join?.ids.length ?? 0;
  const isEnough = count >= 3 && 10 * count >= Math.min(a.ids.length, b.ids.length);
  return join && isEnough ? { count, rows: join.indices } : undefined;
}

function boundOf({ ranking }: ComponentLoadings): number {
  return 1.0001 * Math.abs(ranking.loadings[0]);
}

/** All components of two blocks at once, so that their loadings are read once, and in order. */
class Density {
  private readonly counts: Int32Array;
  /** For each pair: Σx, Σy, Σx², Σy² and Σxy. */
  private readonly sums: Float64Array;
  private readonly loadings: readonly Matrix[];
  private readonly components: Int32Array;
  private readonly scales: Float64Array;

  constructor(
    pairs: readonly Pair[],
    private readonly shared: Shared,
  ) {
    this.counts = new Int32Array(pairs.length * BINS * BINS);
    this.sums = new Float64Array(5 * pairs.length);
    this.loadings = pairs[0].map(({ block }) => block.loadings);
    this.components = Int32Array.from(pairs, ([{ k }]) => k);
    this.scales = Float64Array.from(pairs.flat(), (profile) => BINS / 2 / boundOf(profile));
  }

  add(first: number, end: number): void {
    const { counts, sums, components, scales } = this;
    const [{ data: xs, columns: stride }, { data: ys }] = this.loadings;
    const [rowsOfX, rowsOfY] = this.shared.rows;
    for (let i = first; i < end; i++) {
      const xStart = (rowsOfX ? rowsOfX[i] : i) * stride;
      const yStart = (rowsOfY ? rowsOfY[i] : i) * stride;
      for (let c = 0; c < components.length; c++) {
        const x = xs[xStart + components[c]] * scales[2 * c];
        const y = ys[yStart + components[c]] * scales[2 * c + 1];
        counts[(c * BINS + ((x + BINS / 2) | 0)) * BINS + ((y + BINS / 2) | 0)]++;
        sums[5 * c] += x;
        sums[5 * c + 1] += y;
        sums[5 * c + 2] += x * x;
        sums[5 * c + 3] += y * y;
        sums[5 * c + 4] += x * y;
      }
    }
  }

  of(c: number): { counts: Int32Array; correlation: number } {
    const [n, [sx, sy, sxx, syy, sxy]] = [this.shared.count, this.sums.subarray(5 * c)];
    return {
      counts: this.counts.subarray(c * BINS * BINS, (c + 1) * BINS * BINS),
      correlation: (n * sxy - sx * sy) / Math.sqrt((n * sxx - sx * sx) * (n * syy - sy * sy)) || 0,
    };
  }
}

function figureOf(
  pair: Pair,
  shared: Shared,
  { counts, correlation }: ReturnType<Density["of"]>,
): Figure {
  const [{ component, k, block: first }, { block: second }] = pair;
  const leaders = pair.flatMap(({ ranking }, side) =>
    ranking.rows.slice(0, NAMED_POINTS).map((row) => shared.rows[side]?.indexOf(row) ?? row),
  );
  const named = [...new Set(leaders)].filter((i) => i >= 0);
  const pointsOf = (places: readonly number[]): Record<"x" | "y", (number | null)[]> => {
    const [x, y] = pair.map(({ block }, side) =>
      rounded(places.map((i) => block.loadings.get(shared.rows[side]?.[i] ?? i, k))),
    );
    return { x, y };
  };
  const [x, y] = [first, second].map(({ name }, side) =>
    quantity("xy"[side], `Loading in ${name}`, {
      scale: { nice: false, padding: 6 },
      axis: { tickCount: 5, grid: false },
    }),
  );
  const bulk =
    shared.count > MOST_POINTS
      ? cellsOf(counts, pair.map(boundOf), { x, y })
      : {
          ...columns(pointsOf(range(shared.count))),
          mark: { type: "point", size: 14, color: GREY, opacity: 0.6 },
          encoding: { x, y },
        };
  const tip = named.map((i) => labelOf(first, shared.rows[0]?.[i] ?? i));
  const leading = {
    ...columns({ ...pointsOf(named), tip }),
    mark: { type: "point", size: 26, color: RED },
    encoding: { x, y, ...TIP },
  };
  const reading =
    Math.abs(correlation) > 1 - 1e-9
      ? "The model makes them proportional."
      : "Leading features are red: along a diagonal they act in both blocks, and along an axis in one.";
  return {
    id: slug(component, "between", first.name, second.name),
    title: `${second.name} against ${first.name}`,
    caption: `r = ${correlation.toFixed(2)} over ${grouped(shared.count)} features. ${reading}`,
    spec: { width: 230, height: 230, layer: [bulk, rule("x", 0), rule("y", 0), leading] },
  };
}

function cellsOf(counts: Int32Array, [xBound, yBound]: readonly number[], axes: Spec): Spec {
  const filled = range(counts.length).filter((cell) => counts[cell] > 0);
  const edge = (as: string, index: string, bound: number): Spec => ({
    as,
    calculate: `((${index}) / ${BINS / 2} - 1) * ${bound}`,
  });
  const [column, row] = [`floor(datum.cell / ${BINS})`, `datum.cell % ${BINS}`];
  const scale = { type: "log", range: ["#d5dde5", "#12304d"] };
  return {
    ...columns(
      { cell: filled, count: filled.map((cell) => counts[cell]) },
      edge("x", column, xBound),
      edge("x2", `${column} + 1`, xBound),
      edge("y", row, yBound),
      edge("y2", `${row} + 1`, yBound),
    ),
    mark: "rect",
    encoding: {
      ...axes,
      x2: { field: "x2" },
      y2: { field: "y2" },
      color: quantity("count", "Features", { scale, legend: { gradientLength: 90, tickCount: 3 } }),
    },
  };
}
