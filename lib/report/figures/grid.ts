/* The two shapes that most figures have: a number for each component in each block, as points or as cells. */

import { brief } from "../../core/words.js";
import { category, quantity, records, SHAPES, type Spec, TIP, widthFor } from "../figure.js";

/** A value for each of `across`, for each row's name. */
type Grid = Readonly<Record<string, readonly (number | null)[]>>;

export function gridOf<Item extends { readonly name: string }>(
  items: readonly Item[],
  valuesOf: (item: Item) => readonly (number | null)[],
): Grid {
  return Object.fromEntries(items.map((item) => [item.name, valuesOf(item)]));
}

function cellsOf(
  grid: Grid,
  across: readonly string[],
): { row: string; column: string; value: number; tip: string }[] {
  return Object.entries(grid).flatMap(([row, values]) =>
    values.flatMap((value, c) =>
      value === null
        ? []
        : {
            row,
            column: across[c],
            value: Number(value.toPrecision(4)),
            tip: `${across[c]}, ${row}: ${brief(value)}`,
          },
    ),
  );
}

export function labelsAcross(names: readonly string[]): Spec {
  const isRoomy = names.every(({ length }) => 7 * length < widthFor(names.length) / names.length);
  return category("column", null, names, {
    axis: { labelAngle: isRoomy ? 0 : names.length > 40 ? -90 : -45 },
  });
}

/** On a log scale where one value would flatten the rest. */
export function pointGrid(
  grid: Grid,
  across: readonly string[],
  title: string,
  scale?: Spec,
): Spec {
  const cells = cellsOf(grid, across);
  const sizes = cells
    .map(({ value }) => value)
    .filter((value) => value > 0)
    .sort((a, b) => a - b);
  const isLog = !scale && sizes[sizes.length - 1] > 30 * sizes[sizes.length >> 1];
  const names = Object.keys(grid);
  const legend = names.length > 1 ? {} : { legend: null };
  return {
    width: widthFor(across.length),
    height: 220,
    ...records(isLog ? cells.filter(({ value }) => value > 1e-8 * sizes[sizes.length - 1]) : cells),
    mark: { type: "point", size: across.length > 40 ? 30 : 60 },
    encoding: {
      x: labelsAcross(across),
      y: quantity("value", isLog ? `${title}, log scale` : title, {
        scale: scale ?? (isLog ? { type: "log" } : {}),
        axis:
          scale?.type === "symlog"
            ? { values: [-2, 0, 1, 3, 10, 30, 100, 1e3, 1e4, 1e5] }
            : { tickCount: 5 },
      }),
      color: category("row", null, names, legend),
      shape: category("row", null, names, { ...legend, scale: { range: SHAPES } }),
      ...TIP,
    },
  };
}

export function cellGrid(grid: Grid, across: readonly string[], title: string, scale: Spec): Spec {
  const names = Object.keys(grid);
  return {
    width: widthFor(across.length),
    height: Math.max(48, 24 * names.length),
    ...records(cellsOf(grid, across)),
    mark: { type: "rect", stroke: "white" },
    encoding: {
      x: labelsAcross(across),
      y: category("row", null, names),
      color: quantity("value", title, { scale, legend: { gradientLength: 70 } }),
      ...TIP,
    },
  };
}

export function stackedGrid(grid: Grid, across: readonly string[], title: string): Spec {
  const names = Object.keys(grid);
  return {
    width: widthFor(across.length),
    height: 180,
    ...records(cellsOf(grid, across).map((cell) => ({ ...cell, place: names.indexOf(cell.row) }))),
    mark: { type: "bar", stroke: "white", strokeWidth: 0.5 },
    encoding: {
      x: labelsAcross(across),
      y: quantity("value", title, { scale: { domain: [0, 100], clamp: true } }),
      color: category("row", null, names, { legend: { values: names.toReversed() } }),
      order: { field: "place" },
      ...TIP,
    },
  };
}
