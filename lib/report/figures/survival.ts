/* Kaplan–Meier curves of the samples with low and with high scores. */

import { gather, indicesWhere, sum } from "../../core/vector.js";
import { brief, counted, printable } from "../../core/words.js";
import type { Association } from "../../interpret/outcomes.js";
import { quantile } from "../../stats/descriptive.js";
import { kaplanMeier, momentsOf } from "../../stats/survival.js";
import type { Evidence } from "../evidence.js";
import { BLUE, category, columns, type Figure, quantity, RED, rounded, slug } from "../figure.js";
import { testCaption } from "./phenotypes.js";

/** For each curve. The plot is about twice as many pixels wide. */
const MOST_POINTS = 150;

export function survivalPlot(
  { design, context: { fit } }: Evidence,
  row: Association,
): Figure | undefined {
  const place = design?.survivals.findIndex(({ name }) => name === row.phenotype) ?? -1;
  if (!design || place < 0) return undefined;
  const survival = design.survivals[place];
  const scores = fit.scores.column(fit.componentNames.indexOf(row.component));
  const isKnown = (j: number): boolean =>
    [survival, ...design.covariates].every(({ values }) => !Number.isNaN(values[j]));
  const median = quantile(gather(scores, indicesWhere(scores.length, isKnown)), 0.5);

  const curves = ["Low", "High"].map((half, h) => {
    const samples = indicesWhere(scores.length, (j) => isKnown(j) && +(scores[j] > median) === h);
    const events = gather(survival.events, samples);
    const moments = momentsOf(gather(survival.values, samples), events);
    const shares = kaplanMeier(moments);
    const step = Math.ceil(moments.length / MOST_POINTS);
    const points = moments
      .map(({ time, censored }, m) => ({ time, share: shares[m], isCensored: censored.length > 0 }))
      .filter((_, m) => (moments.length - 1 - m) % step === 0);
    const label = `${half}: ${counted(sum(events), "event")} in ${counted(samples.length, "sample")}`;
    return { label, points: [{ time: 0, share: 1, isCensored: false }, ...points] };
  });
  const all = curves.flatMap(({ label, points }) => points.map((point) => ({ label, ...point })));
  const interval =
    row.lower === null
      ? ""
      : ` Its 95% interval is ${brief(row.lower)} to ${brief(row.upper ?? Infinity)}.`;
  return {
    id: slug(row.component, "survival", `${place}`, row.phenotype),
    title: `${row.component} and ${printable(row.phenotype)}`,
    caption: `Kaplan–Meier curves, with the scores cut at their median; a tick marks censoring. ${testCaption(row)} The ratio is for one standard deviation of the uncut score.${interval}`,
    spec: {
      width: 270,
      height: 200,
      ...columns({
        time: rounded(all.map(({ time }) => time)),
        share: rounded(all.map(({ share }) => share)),
        half: all.map(({ label }) => label),
        isCensored: all.map(({ isCensored }) => isCensored),
      }),
      encoding: {
        x: quantity("time", survival.timeName, { axis: { tickCount: 5 } }),
        y: quantity("share", "Share without the event", { scale: { domain: [0, 1] } }),
        color: category(
          "half",
          `${row.component} score`,
          curves.map(({ label }) => label),
          {
            scale: { range: [BLUE, RED] },
            legend: {
              orient: "bottom",
              direction: "vertical",
              labelLimit: 260,
              symbolType: "stroke",
            },
          },
        ),
      },
      layer: [
        { mark: { type: "line", interpolate: "step-after", order: false } },
        {
          transform: [{ filter: "datum.isCensored" }],
          mark: { type: "tick", orient: "vertical", size: 7, thickness: 1 },
        },
      ],
    },
  };
}
