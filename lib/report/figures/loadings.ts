/* One component's loadings: its leading features, by size and along the genome. */

import { sum } from "../../core/vector.js";
import { brief, grouped, printable } from "../../core/words.js";
import type { BlockFeatures } from "../../interpret/block-loadings.js";
import type { ComponentLoadings } from "../../interpret/context.js";
import {
  BLUE,
  COLORS,
  category,
  columns,
  type Figure,
  GREY,
  quantity,
  RED,
  records,
  rounded,
  type Spec,
  slug,
  TIP,
} from "../figure.js";

const BARS = 15;

export function labelOf({ ids, loci }: BlockFeatures, row: number): string {
  const genes = loci?.at(row).genes.slice(0, 2) ?? [];
  return printable(genes.length > 0 ? `${ids.at(row)} (${genes.join(", ")})` : ids.at(row));
}

export function leadingBars({ component, block, ranking }: ComponentLoadings): Figure | undefined {
  const labels = ranking.rows.slice(0, BARS).map((row) => labelOf(block, row));
  if (labels.length === 0) return undefined;
  const [kurtosis] = ranking.kurtoses;
  return {
    id: slug(component, "top", block.name),
    title: `Leading in ${block.name}`,
    caption: `The largest loadings of ${grouped(block.ids.length)} features.${kurtosis === null ? "" : ` Excess kurtosis: ${brief(kurtosis)}.`}`,
    spec: {
      width: 170,
      height: 15 * labels.length,
      ...columns(
        { label: labels, loading: rounded(ranking.loadings.slice(0, BARS)) },
        { calculate: "datum.label + ': ' + datum.loading", as: "tip" },
      ),
      mark: "bar",
      encoding: {
        x: quantity("loading", `${component} loading`, { axis: { tickCount: 4 } }),
        y: category("label", null, labels, { axis: { ticks: false } }),
        color: { condition: { test: "datum.loading < 0", value: BLUE }, value: COLORS[1] },
        ...TIP,
      },
    },
  };
}

/** The leading `points` features at their positions. The rest lie within a band. */
export function genomePlot(
  { component, block, ranking }: ComponentLoadings,
  points: number,
): Figure | undefined {
  const rows = ranking.rows.slice(0, points);
  const isAll = ranking.rows.length <= points && ranking.rows.length === block.ids.length;
  const band = isAll ? 0 : Math.abs(ranking.loadings[rows.length - 1]);
  const axis = `${component} loading`;
  const plot = alongGenome(block, { rows, values: ranking.loadings, axis, band: [-band, band] });
  return (
    plot && {
      id: slug(component, "genome", block.name),
      title: `Along the genome, in ${block.name}`,
      caption: `The ${grouped(plot.shown)} leading features that have a position, by chromosome.${isAll ? "" : " All others lie within the grey band."}`,
      spec: plot.spec,
    }
  );
}

interface GenomePoints {
  readonly rows: readonly number[];
  readonly values: ArrayLike<number>;
  readonly axis: string;
  readonly band: readonly [low: number, high: number];
  /** So many of the first are red. */
  readonly marked?: number;
}

/** Undefined if none has a position. */
export function alongGenome(
  block: BlockFeatures,
  { rows, values, axis, band: [low, high], marked = 0 }: GenomePoints,
): { spec: Spec; shown: number } | undefined {
  const chromosomes = block.loci?.chromosomes().filter(({ length }) => length > 0) ?? [];
  const total = sum(chromosomes.map(({ length }) => length));
  const starts = new Map<string | null, number>();
  chromosomes.reduce((start, { name, length }) => {
    starts.set(name, start);
    return start + length;
  }, 0);
  const shown = rows.flatMap((row, rank) => {
    const { chromosome = null, position = null } = block.loci?.at(row) ?? {};
    const start = starts.get(chromosome);
    return start === undefined || position === null
      ? []
      : { row, rank, at: (start + position) / total };
  });
  if (shown.length === 0) return undefined;
  const spans = chromosomes
    .map(({ name, length }, c) => ({
      name: printable(name),
      at: (starts.get(name) ?? 0) / total,
      width: length / total,
      isShaded: c % 2,
    }))
    .filter(({ width }) => width > 0.003);
  const x = (field: string): object =>
    quantity(field, null, { scale: { domain: [0, 1] }, axis: null });
  const loading = (field: string): object =>
    quantity(field, axis, { axis: { tickCount: 5, grid: false } });
  const ofSpans = columns(
    {
      name: spans.map(({ name }) => name),
      at: rounded(spans.map(({ at }) => at)),
      width: rounded(spans.map(({ width }) => width)),
      isShaded: spans.map(({ isShaded }) => isShaded),
    },
    { calculate: "datum.at + datum.width", as: "end" },
    { calculate: "datum.at + datum.width / 2", as: "middle" },
  );
  return {
    shown: shown.length,
    spec: {
      width: 940,
      height: 150,
      layer: [
        {
          ...ofSpans,
          mark: "rect",
          encoding: {
            x: x("at"),
            x2: { field: "end" },
            color: { condition: { test: "datum.isShaded", value: "#f1f4f7" }, value: "white" },
          },
        },
        {
          ...ofSpans,
          mark: { type: "text", y: "height", dy: 10, fontSize: 10 },
          encoding: { x: x("middle"), text: { field: "name" } },
        },
        {
          ...records([{ low, high }]),
          mark: { type: "rect", color: GREY, opacity: 0.35 },
          encoding: { y: loading("low"), y2: { field: "high" } },
        },
        {
          ...columns({
            at: rounded(shown.map(({ at }) => at)),
            loading: rounded(shown.map(({ rank }) => values[rank])),
            isMarked: shown.map(({ rank }) => +(rank < marked)),
            tip: shown.map(({ row }) => labelOf(block, row)),
          }),
          mark: { type: "point", size: 18 },
          encoding: {
            x: x("at"),
            y: loading("loading"),
            color: { condition: { test: "datum.isMarked", value: RED }, value: BLUE },
            ...TIP,
          },
        },
      ],
    },
  };
}
