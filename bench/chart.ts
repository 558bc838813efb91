import { parse, View } from "vega";
import { compile, type TopLevelSpec } from "vega-lite";
import type { Rows } from "./page.js";

const GOAL = 2;
const TICKS = [0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200];

/** As SVG: how many times as fast as its fastest peer each case is. */
export async function chartOf(tables: Readonly<Record<string, Rows>>): Promise<string> {
  const values = Object.entries(tables).flatMap(([suite, rows]) =>
    rows.flatMap(({ name, seconds }) =>
      seconds?.peer ? [{ suite, name, ratio: seconds.peer / seconds.ours }] : [],
    ),
  );
  const x = {
    field: "ratio",
    type: "quantitative",
    scale: { type: "log", nice: false, padding: 12 },
    axis: { values: TICKS, format: "~g" },
    title: "Times as fast as the fastest peer (dashed: the goal of 2)",
  } as const;
  const spec: TopLevelSpec = {
    data: { values },
    background: "white",
    width: 520,
    height: { step: 12 },
    layer: [
      {
        mark: { type: "point", filled: true, size: 60, opacity: 1 },
        encoding: {
          x,
          y: { field: "name", type: "nominal", sort: "-x", title: null, axis: { grid: true } },
          color: {
            field: "suite",
            type: "nominal",
            title: "Table",
            // Okabe and Ito's colours.
            scale: { range: ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#000000"] },
          },
        },
      },
      {
        data: { values: [{ ratio: GOAL }, { ratio: 1 }] },
        mark: "rule",
        encoding: {
          x,
          strokeDash: {
            condition: { test: `datum.ratio == ${GOAL}`, value: [4, 3] },
            value: [1, 0],
          },
        },
      },
    ],
  };
  return new View(parse(compile(spec).spec), { renderer: "none" }).toSVG();
}
