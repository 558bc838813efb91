/* The kurtosis plot, and the charts that a method declares. */

import { brief } from "../../core/words.js";
import type { Chart } from "../../methods/chart.js";
import { methods } from "../../methods/registry.js";
import type { Evidence } from "../evidence.js";
import {
  BLUE,
  category,
  DIVERGING,
  type Figure,
  GREY,
  NOT_FROM_ZERO,
  quantity,
  records,
  type Spec,
  slug,
  TIP,
  widthFor,
} from "../figure.js";
import { cellGrid, gridOf, labelsAcross, pointGrid, stackedGrid } from "./grid.js";

export function diagnostics({
  context: { fit, blocks },
  profiles,
}: Evidence): (Figure | undefined)[] {
  const kurtoses = gridOf(blocks, (block) =>
    profiles.filter((profile) => profile.block === block).map(({ ranking }) => ranking.kurtoses[0]),
  );
  const kurtosis = {
    id: "kurtosis",
    title: "Kurtosis of the loadings",
    caption:
      "Near 0, a component is spread over all features, as noise is. A large value means that few features carry it.",
    spec: pointGrid(kurtoses, fit.componentNames, "Excess kurtosis", {
      type: "symlog",
      nice: false,
      padding: 8,
    }),
  };
  const charts = methods[fit.method].charts?.(fit) ?? [];
  return [...charts.map(figureOf), kurtosis];
}

const SCALES = { log: { type: "log" }, free: { zero: false }, linear: {} };

function figureOf(chart: Chart): Figure {
  const { id, title, caption, kind, rows, across, axis, scale } = chart;
  const specs = {
    points: (): Spec => pointGrid(rows, across, axis, scale && SCALES[scale]),
    cells: (): Spec =>
      cellGrid(rows, across, axis, symmetric(Object.values(rows).flat().map(Number))),
    shares: (): Spec => stackedGrid(rows, across, axis),
    permuted: (): Spec => againstPermutations(chart),
  };
  return { id: slug(id), title, caption, spec: specs[kind]() };
}

function againstPermutations({ rows, across, axis }: Chart): Spec {
  const kinds = ["permuted", "observed"];
  const points = Object.entries(rows).flatMap(([name, values]) =>
    values.map(Number).map((value, k) => {
      const kind = kinds[+(name === "observed")];
      return {
        column: across[k],
        value: Number(value.toPrecision(4)),
        kind,
        tip: `${kind}: ${brief(value)}`,
      };
    }),
  );
  return {
    width: widthFor(across.length),
    height: 220,
    ...records(points),
    mark: "point",
    encoding: {
      x: labelsAcross(across),
      y: quantity("value", axis, NOT_FROM_ZERO),
      color: category("kind", null, kinds, { scale: { range: [GREY, BLUE] } }),
      size: { condition: { test: "datum.kind == 'observed'", value: 70 }, value: 14 },
      ...TIP,
    },
  };
}

function symmetric(values: readonly number[]): Spec {
  const bound = Math.max(...values.map(Math.abs));
  return { ...DIVERGING, domain: [-bound, bound] };
}
