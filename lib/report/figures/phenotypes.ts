/* Components against phenotypes. */

import { brief, counted, grouped, percent, printable } from "../../core/words.js";
import type { Association } from "../../interpret/outcomes.js";
import { isSignificant, SIGNIFICANT } from "../../interpret/significance.js";
import { rankedAssociations } from "../claims.js";
import type { Evidence } from "../evidence.js";
import {
  BLUE,
  BLUES,
  category,
  type Figure,
  NOT_FROM_ZERO,
  quantity,
  RED,
  records,
  type Spec,
  slug,
  strengthOf,
  TIP,
  widthFor,
} from "../figure.js";
import { labelsAcross } from "./grid.js";
import { type Drawn, isKnown, pointSize, subsetNote, type Trait } from "./samples.js";

const MOST_ROWS = 40;
const MOST_CELLS = 2500;

const TEST_NAMES = {
  wilcoxon: "Wilcoxon's test",
  "kruskal-wallis": "Kruskal–Wallis test",
  "rank regression": "Regression on ranks",
  regression: "Regression",
  "mixed model": "Mixed model",
  "cluster-robust": "Cluster-robust test",
  cox: "Cox regression",
};

export function associationHeatMap(evidence: Evidence): Figure | undefined {
  const { rows = [] } = evidence.associations ?? {};
  if (rows.length === 0) return undefined;
  const { componentNames } = evidence.context.fit;
  const all = [
    ...new Set([...rankedAssociations(evidence), ...rows].map(({ phenotype }) => phenotype)),
  ];
  const names = all.slice(0, Math.min(MOST_ROWS, Math.ceil(MOST_CELLS / componentNames.length)));
  const cells = rows
    .filter(({ phenotype }) => names.includes(phenotype))
    .map((row) => ({
      row: printable(row.phenotype),
      column: row.component,
      value: Number(strengthOf(row.qValue).toFixed(2)),
      mark: isSignificant(row) ? "•" : "",
      tip: printable(`${row.component}, ${row.phenotype}: ${figuresOf(row)}`),
    }));
  const darkest = Math.max(4, Math.ceil(cells[0].value));
  const cut =
    names.length < all.length
      ? ` It has the ${names.length} strongest of ${grouped(all.length)} phenotypes.`
      : "";
  return {
    id: "phenotypes",
    title: "Components against phenotypes",
    caption: `Darker is stronger evidence. A dot marks a false discovery rate (q) of ${percent(SIGNIFICANT)} or less.${cut}`,
    spec: {
      width: widthFor(componentNames.length, 34),
      height: Math.max(48, 24 * names.length),
      ...records(cells),
      encoding: {
        x: labelsAcross(componentNames),
        y: category("row", null, names.map(printable)),
        ...TIP,
      },
      layer: [
        {
          mark: { type: "rect", stroke: "white" },
          encoding: {
            color: quantity("value", "−log₁₀ q", {
              scale: { ...BLUES, type: "sqrt", domain: [0, darkest] },
              legend: { gradientLength: 70, values: [0, darkest] },
            }),
          },
        },
        {
          mark: { type: "text", fontSize: 15 },
          encoding: {
            text: { field: "mark" },
            color: {
              condition: { test: `datum.value > ${darkest / 4}`, value: "white" },
              value: "black",
            },
          },
        },
      ],
    },
  };
}

function figuresOf({ measure, effect, pValue, qValue, samples, subjects }: Association): string {
  const groups = subjects < samples ? ` in ${counted(subjects, "independent group")}` : "";
  return `${measure} = ${effect.toFixed(2)}, p = ${brief(pValue)}, q = ${brief(qValue)}, n = ${grouped(samples)}${groups}`;
}

export function testCaption(row: Association): string {
  const adjusted = row.adjustedFor.length > 0 ? " The test is adjusted; the plot is not." : "";
  return `${TEST_NAMES[row.test]}: ${figuresOf(row)}.${adjusted}`;
}

export function phenotypePlot(
  evidence: Evidence,
  drawn: Drawn,
  row: Association,
): Figure | undefined {
  const { componentNames, sampleIds } = evidence.context.fit;
  const trait = drawn.traits.find(({ name }) => name === printable(row.phenotype));
  if (!trait) return undefined;
  const score = `c${componentNames.indexOf(row.component)}`;
  const y = quantity(score, `${row.component} score`, NOT_FROM_ZERO);
  const points = {
    type: "point",
    size: pointSize(drawn.samples.length) / 2,
    color: BLUE,
    opacity: 0.6,
  };
  const { transform, ...plot } = (trait.levels ? boxes : scatter)(trait, y, points);
  return {
    id: slug(row.component, "against", trait.field.slice(1), trait.name),
    title: `${row.component} and ${trait.name}`,
    caption: `${testCaption(row)}${subsetNote(drawn.samples.length, sampleIds.length)}`,
    spec: {
      height: 200,
      ...drawn.source,
      transform: [drawn.source.transform, transform].flat(),
      ...plot,
    },
  };
}

type Axis = Pick<Trait, "name" | "field" | "levels">;

export function boxes({ name, field, levels = [] }: Axis, y: Spec, points: Spec): Spec {
  const known = levels.filter(isKnown);
  const width = Math.max(270, 22 * known.length);
  const isRoomy = known.every(({ length }) => 7 * length < width / known.length);
  const x = category(field, name, known, {
    axis: { labelAngle: isRoomy ? 0 : -45, labelLimit: 110 },
  });
  const step = width / known.length;
  return {
    width,
    transform: [
      { filter: `datum.${field} != '(missing)'` },
      { window: [{ op: "row_number", as: "place" }] },
      { calculate: "(datum.place * 0.618) % 1 - 0.5", as: "offset" },
    ],
    layer: [
      {
        mark: { ...points, xOffset: { expr: `datum.offset * ${Math.min(36, step / 2)}` } },
        encoding: { x, y, tooltip: { field: "id" } },
      },
      {
        mark: { type: "bar", size: Math.min(46, 0.7 * step), fill: null, stroke: "#333" },
        encoding: { x, y: { ...y, aggregate: "q1" }, y2: { field: y.field, aggregate: "q3" } },
      },
      {
        mark: {
          type: "tick",
          size: Math.min(46, 0.7 * step),
          color: RED,
          thickness: 2.5,
          opacity: 1,
        },
        encoding: { x, y: { ...y, aggregate: "median" } },
      },
    ],
  };
}

export function scatter({ name, field }: Axis, y: Spec, points: Spec): Spec {
  const x = quantity(field, name, { ...NOT_FROM_ZERO, axis: { tickCount: 5 } });
  return {
    width: 270,
    transform: [{ filter: `isValid(datum.${field})` }],
    layer: [
      { mark: points, encoding: { x, y, tooltip: { field: "id" } } },
      {
        transform: [{ regression: y.field, on: field }],
        mark: { type: "line", color: RED },
        encoding: { x, y },
      },
    ],
  };
}
