/* Figures in which each line or row is a method. */

import { ALL_METHODS } from "../../methods/presets.js";
import { COLORS, category, type Spec, shapeAt } from "../figure.js";

const METHOD_COLORS = [...COLORS.slice(0, 7), "#888888", "#882255"];
const DASHES = [
  [1, 0],
  [6, 3],
  [2, 2],
];

/** A method has the same colour, shape and dashes in every figure. */
function byMethod(methods: readonly string[]): Record<"color" | "shape" | "strokeDash", Spec> {
  const places = methods.map((method) => (ALL_METHODS as readonly string[]).indexOf(method));
  const channel = (range: readonly unknown[]): Spec =>
    category("method", null, methods, { scale: { range } });
  return {
    color: channel(places.map((place) => METHOD_COLORS[place])),
    shape: channel(places.map(shapeAt)),
    strokeDash: {
      ...channel(places.map((place) => DASHES[place % 3])),
      field: "dashes",
      legend: null,
    },
  };
}

/** A line for each method, with a point at each value. */
export function methodLines(methods: readonly string[], x: Spec, y: Spec, pointSize = 36): Spec {
  const { color, shape, strokeDash } = byMethod(methods);
  return {
    encoding: { x, y, color },
    layer: [
      // Under a field of their own, the dashes leave the legend to colour and shape.
      {
        transform: [{ calculate: "datum.method", as: "dashes" }],
        mark: { type: "line", strokeWidth: 1.5 },
        encoding: { strokeDash },
      },
      { mark: { type: "point", size: pointSize }, encoding: { shape, tooltip: { field: "tip" } } },
    ],
  };
}
