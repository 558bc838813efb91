/* The tests of every feature: QQ, Manhattan and volcano plots, and the leading features' values. */

import { range } from "../../core/vector.js";
import { brief, grouped, printable } from "../../core/words.js";
import type { EwasTest } from "../../ewas/result.js";
import { type ContrastTests, type FeatureTests, strongest } from "../../ewas/statistics.js";
import { SIGNIFICANT } from "../../interpret/significance.js";
import {
  BLUE,
  columns,
  type Figure,
  GREY,
  NOT_FROM_ZERO,
  quantity,
  RED,
  records,
  rounded,
  slug,
  strengthOf,
  TIP,
} from "../figure.js";
import { alongGenome, labelOf } from "./loadings.js";
import { boxes, scatter } from "./phenotypes.js";

/** The strongest features are drawn, and as many of the others at even steps. */
const POINTS = 1500;
const MOST_SAMPLES = 1000;
const STRENGTH = "−log₁₀ p";

const BY_SIGNIFICANCE = { condition: { test: "datum.isHit", value: RED }, value: GREY };

export function qqPlot(
  id: string,
  { pValue, tested, inflation }: FeatureTests,
): Figure | undefined {
  if (tested === 0) return undefined;
  const sorted = pValue.filter((p) => p >= 0).sort();
  const ranks = [...new Set(range(POINTS).map((k) => Math.round(tested ** (k / (POINTS - 1)))))];
  const expected = ranks.map((rank) => strengthOf((rank - 0.5) / tested));
  const encoding = {
    x: quantity("expected", `Expected ${STRENGTH}`),
    y: quantity("observed", `Observed ${STRENGTH}`),
  };
  return {
    id: slug(id, "qq"),
    title: "QQ plot",
    caption: `Without any effect the points follow the line. λ = ${inflation.toFixed(2)}.`,
    spec: {
      width: 270,
      height: 240,
      layer: [
        {
          ...records([0, expected[0]].map((at) => ({ expected: at, observed: at }))),
          mark: { type: "line", color: GREY },
          encoding,
        },
        {
          ...columns({
            expected: rounded(expected),
            observed: rounded(ranks.map((rank) => strengthOf(sorted[rank - 1]))),
          }),
          mark: { type: "point", size: 14, color: BLUE },
          encoding,
        },
      ],
    },
  };
}

export function volcanoPlot(
  id: string,
  { features }: EwasTest,
  tests: ContrastTests,
): Figure | undefined {
  const { effect, pValue, qValue, tested, meaning } = tests;
  const leading = strongest(tests, POINTS);
  const step = Math.ceil(pValue.length / POINTS);
  const others = range(Math.ceil(pValue.length / step)).map((k) => k * step);
  const rows = [...new Set([...leading, ...others.filter((row) => pValue[row] >= 0)])];
  if (rows.length === 0) return undefined;
  const drawn =
    rows.length < tested
      ? ` It shows the ${grouped(leading.length)} strongest features, and a sample of the rest.`
      : "";
  return {
    id: slug(id, "volcano"),
    title: "Volcano plot",
    caption: `The effect is ${meaning}. Red has a q-value up to ${SIGNIFICANT}.${drawn}`,
    spec: {
      width: 320,
      height: 240,
      ...columns({
        effect: rounded(rows.map((row) => effect[row])),
        strength: rounded(rows.map((row) => strengthOf(pValue[row]))),
        isHit: rows.map((row) => +(qValue[row] <= SIGNIFICANT)),
        tip: rows.map((row) => labelOf(features, row)),
      }),
      mark: { type: "point", size: 16 },
      encoding: {
        x: quantity("effect", "Effect"),
        y: quantity("strength", STRENGTH),
        color: BY_SIGNIFICANCE,
        ...TIP,
      },
    },
  };
}

export function manhattanPlot(
  id: string,
  { features }: EwasTest,
  tests: FeatureTests,
): Figure | undefined {
  if (!features.loci) return undefined;
  const rows = strongest(tests, 2 * POINTS);
  const values = rows.map((row) => strengthOf(tests.pValue[row]));
  const isAll = rows.length === tests.tested;
  const plot = alongGenome(features, {
    rows,
    values,
    axis: STRENGTH,
    band: [0, isAll ? 0 : values[values.length - 1]],
    marked: tests.significant,
  });
  return (
    plot && {
      id: slug(id, "manhattan"),
      title: "Manhattan plot",
      caption: `Red has a q-value up to ${SIGNIFICANT}.${isAll ? "" : " The features that are not drawn lie within the grey band."}`,
      spec: plot.spec,
    }
  );
}

export function leadingPlots(id: string, test: EwasTest, { pValue }: FeatureTests): Figure[] {
  const { leading, tested, sampleIds, features } = test;
  if (!leading) return [];
  const levels = tested.levels?.map(printable);
  const trait = { name: printable(tested.name), field: "x", levels };
  const step = Math.ceil(sampleIds.length / MOST_SAMPLES);
  return leading.rows.map((row, k) => {
    const values = leading.values.row(k);
    const drawn = range(values.length).filter((j) => j % step === 0 && !Number.isNaN(values[j]));
    const source = columns({
      id: drawn.map((j) => printable(sampleIds[j])),
      x: drawn.map((j) => levels?.[tested.values[j]] ?? tested.values[j]),
      y: rounded(drawn.map((j) => values[j])),
    });
    const points = { type: "point", size: 20, color: BLUE, opacity: 0.6 };
    const { transform, ...plot } = (levels ? boxes : scatter)(
      trait,
      quantity("y", "Value", NOT_FROM_ZERO),
      points,
    );
    return {
      id: slug(id, "feature", `${k + 1}`),
      title: labelOf(features, row),
      caption: `p = ${brief(pValue[row])}. The values are not adjusted.${step > 1 ? ` One sample in ${step} is drawn.` : ""}`,
      spec: { height: 150, ...source, transform: [source.transform, transform].flat(), ...plot },
    };
  });
}
