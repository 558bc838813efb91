/*
 * A figure is a Vega-Lite specification with its words. A user's text goes only into data, scale domains
 * and titles: as the name of a field, or in an expression, Vega would parse it.
 */

import { printable } from "../core/words.js";

export type Spec = Readonly<Record<string, unknown>>;

/** A choice among encodings, which replace those of the specification. */
export interface Menu {
  readonly label: string;
  readonly options: readonly { readonly label: string; readonly encoding: Spec }[];
  readonly initial: number;
}

export interface Figure {
  /** Also names its file. */
  readonly id: string;
  readonly title: string;
  readonly caption: string;
  readonly spec: Spec;
  readonly menus?: readonly Menu[];
}

/** Okabe and Ito's, which stay apart under each common kind of colour blindness. */
export const COLORS: readonly string[] = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#d55e00",
  "#56b4e9",
  "#cc79a7",
  "#000000",
  "#f0e442",
];
export const [BLUE, , , RED] = COLORS;
export const GREY = "#9a9a9a";
export const SHAPES: readonly string[] = [
  "circle",
  "square",
  "triangle-up",
  "diamond",
  "cross",
  "triangle-down",
  "triangle-left",
];
export const BLUES: Spec = { range: ["#f7fbff", "#08306b"] };
export const DIVERGING: Spec = { scheme: "blueorange", domainMid: 0 };

/** Each round of the seven colours starts at another shape, so that no pairing comes twice. */
export function shapeAt(place: number): string {
  return SHAPES[(place + Math.floor(place / 7)) % SHAPES.length];
}

/** −log₁₀ q, finite even where q has underflowed to 0. */
export function strengthOf(qValue: number): number {
  return -Math.log10(Math.max(qValue, 1e-300));
}

export const THEME: Spec = {
  // Vega-Lite would build each mark's description from titles, as an expression.
  aria: false,
  font: "Helvetica, Arial, sans-serif",
  view: { stroke: null },
  axis: {
    labelFontSize: 11,
    titleFontSize: 12,
    titleFontWeight: "normal",
    gridColor: "#ececec",
    labelLimit: 170,
    titleLimit: 420,
  },
  legend: {
    labelFontSize: 11,
    titleFontSize: 12,
    labelLimit: 170,
    titleLimit: 170,
    symbolLimit: 60,
    fillColor: "white",
    symbolOpacity: 1,
  },
  header: { labelFontSize: 12, labelFontWeight: "bold", title: null },
  point: { filled: true, opacity: 0.85 },
  range: { category: COLORS, ramp: { scheme: "viridis" }, heatmap: { scheme: "viridis" } },
};

type Columns = Readonly<Record<string, readonly (string | number | boolean | null)[]>>;

/** Data by the column, which takes a third of the bytes of records. */
export function columns(values: Columns, ...transforms: readonly Spec[]): Spec {
  return {
    data: { values: [values] },
    transform: [{ flatten: Object.keys(values) }, ...transforms],
  };
}

export function records(values: readonly Spec[]): Spec {
  return { data: { values } };
}

/** To a ten-thousandth of their range, which is less than a pixel. NaN becomes null. */
export function rounded(values: ArrayLike<number>): (number | null)[] {
  const all = Array.from(values);
  const finite = all.filter(Number.isFinite);
  const [low, high] = extentOf(finite);
  const digits = 4 + Math.ceil(Math.log10(Math.max(-low, high) / (high - low)));
  const precision = Number.isFinite(digits) ? Math.min(Math.max(digits, 4), 17) : 4;
  return all.map((x) => (Number.isFinite(x) ? Number(x.toPrecision(precision)) : null));
}

export function extentOf(values: readonly number[]): [number, number] {
  return [
    values.reduce((a, b) => Math.min(a, b), Infinity),
    values.reduce((a, b) => Math.max(a, b), -Infinity),
  ];
}

export function quantity(field: string, title: string | null, more: Spec = {}): Spec {
  return { field, type: "quantitative", title: title && printable(title), ...more };
}

/** In the order given. */
export function category(
  field: string,
  title: string | null,
  domain: readonly (string | number)[],
  more: Spec = {},
): Spec {
  return {
    field,
    type: "nominal",
    title: title && printable(title),
    ...more,
    scale: { domain, ...(more.scale as Spec) },
  };
}

export const TIP: Spec = { tooltip: { field: "tip" } };
export const NOT_FROM_ZERO: Spec = { scale: { zero: false, nice: false, padding: 10 } };

/** A line across the plot at one value of x or y. */
export function rule(channel: "x" | "y", value: number, color = GREY): Spec {
  return {
    ...records([{ value }]),
    mark: { type: "rule", color, strokeDash: [4, 3] },
    encoding: { [channel]: { field: "value", type: "quantitative" } },
  };
}

/** Vega takes a text such as "constructor" for its own, unless something invisible follows it. */
export function toJson(specs: object): string {
  return JSON.stringify(specs, (_, value) =>
    typeof value === "string" && value in Object.prototype ? `${value}\u200b` : value,
  );
}

/** Outside the page, a figure carries its own words. */
export function headingOf({ title, caption }: Figure): Spec {
  const subtitle = printable(caption).match(/\S.{0,70}(?=\s|$)|\S+/g) ?? [];
  return {
    text: printable(title),
    subtitle,
    anchor: "start",
    subtitleColor: "#555",
    subtitleFontSize: 11,
    offset: 12,
  };
}

/** The width of a plot with a place for each of so many things. */
export function widthFor(count: number, step = 28): number {
  return Math.max(Math.min(count * step, 860), Math.min(count * 70, 320));
}

/** Fit for an ID and a file's name. */
export function slug(...parts: readonly string[]): string {
  return parts
    .join("-")
    .replace(/[^\p{L}\p{N}._+-]+/gu, "_")
    .slice(0, 120);
}
