/* The report of a simulation study. */

import { groupedBy } from "../core/grouping.js";
import { version } from "../core/package.js";
import { mean } from "../core/vector.js";
import { brief, counted, grouped, listed } from "../core/words.js";
import type { Study, StudySummary } from "../evaluate/study.js";
import { TESCHENDORFF } from "../methods/method.js";
import { DIVERGING, type Figure, quantity, records } from "./figure.js";
import { cellGrid, pointGrid } from "./figures/grid.js";
import { methodLines } from "./figures/methods.js";
import { bullets, type Content, folded, html, show, sideBySide, table } from "./markup.js";
import type { Page } from "./page.js";

const LEVEL = 0.001;

export function studyPage(study: Study): Page {
  const { features, samples, runs, drivers, effect, seed, match } = study.options;
  const byDistribution = [...groupedBy(study.summary, ({ distribution }) => distribution)];
  return {
    title: "Simulation study",
    subtitle: `Synthetic data: ${counted(Number(runs), "run")} at each noise level, of 2 blocks × ${grouped(Number(features))} features × ${grouped(Number(samples))} samples`,
    sections: [
      { title: "Findings", content: bullets(studyFindings(study)) },
      {
        title: "Sensitivity",
        content: [
          show(curves(study, "sensitivity")),
          byDistribution.map(([name, rows]) =>
            folded(`The ${name} means as a table`, meansTable(rows)),
          ),
        ],
      },
      { title: "Specificity", content: show(curves(study, "specificity")) },
      {
        title: "Paired tests",
        content: sideBySide(byDistribution.map(([name]) => differences(study, name))),
      },
      { title: "Time", content: show(times(study)) },
      {
        title: "Methods",
        content: html`<p>The model and the scoring are those of ${TESCHENDORFF} A joint source moves ${`${drivers}`} features of each block by ±${`${effect}`} in a fifth of the samples, and each block has a source of its own. A method selects as many features as were moved, from its best component. CCA matched the ${`${match}`}. The seed was ${`${seed}`}, in tensomics ${version}.</p>`,
      },
    ],
  };
}

export function studyFindings({ summary }: Study): string[] {
  return [...groupedBy(summary, ({ distribution }) => distribution)].map(([distribution, rows]) => {
    const means = [...groupedBy(rows, ({ method }) => method)]
      .map(([method, own]) => ({ method, value: mean(own.map(({ sensitivity }) => sensitivity)) }))
      .sort((a, b) => b.value - a.value);
    return `With ${distribution === "gaussian" ? "Gaussian" : "Laplace"} sources, the mean sensitivity over the noise levels is ${listed(means.map(({ method, value }) => `${value.toFixed(3)} for ${method}`))}.`;
  });
}

function methodsOf({ summary }: Study): string[] {
  return [...new Set(summary.map(({ method }) => method))];
}

function curves(study: Study, measure: "sensitivity" | "specificity"): Figure {
  const errors = study.summary.map((row) => row[`${measure}Error`]);
  const points = study.summary.map(({ distribution, noise, method, [measure]: value }, i) => ({
    distribution,
    noise,
    method,
    value,
    tip: `${method}, σ = ${noise}: ${value.toFixed(3)} ± ${errors[i].toFixed(3)}`,
  }));
  const [x, y] = [
    quantity("noise", "Noise, σ", { scale: { zero: false } }),
    quantity("value", `Mean ${measure}`, {
      scale: measure === "sensitivity" ? { domain: [0, 1] } : { zero: false },
    }),
  ];
  return {
    id: measure,
    title: `${measure === "sensitivity" ? "Sensitivity" : "Specificity"} against noise`,
    caption: `For the features of the joint source. No standard error is above ${brief(Math.max(...errors))}.`,
    spec: {
      ...records(points),
      facet: { column: { field: "distribution", type: "nominal" } },
      spec: { width: 400, height: 300, ...methodLines(methodsOf(study), x, y) },
    },
  };
}

/** The header, and a row for each noise level. */
export function sensitivityRows(rows: readonly StudySummary[]): string[][] {
  const byNoise = [...groupedBy(rows, ({ noise }) => `${noise}`)];
  return [
    ["σ", ...byNoise[0][1].map(({ method }) => method)],
    ...byNoise.map(([noise, own]) => [
      noise,
      ...own.map(({ sensitivity }) => sensitivity.toFixed(3)),
    ]),
  ];
}

function meansTable(rows: readonly StudySummary[]): Content {
  const [header, ...body] = sensitivityRows(rows);
  return table(header, body);
}

function differences(study: Study, distribution: string): Figure | undefined {
  const methods = methodsOf(study);
  if (methods.length < 2) return undefined;
  const tests = study.tests.filter(
    (test) => test.distribution === distribution && test.measure === "sensitivity",
  );
  const wins = (a: string, b: string): number =>
    tests.filter(
      ({ method, other, difference, pValue }) =>
        pValue < LEVEL &&
        (difference > 0 ? method === a && other === b : method === b && other === a),
    ).length;
  const levels = new Set(tests.map(({ noise }) => noise)).size;
  const grid = methods.map((a) => [
    a,
    methods.map((b) => (a === b ? null : wins(a, b) - wins(b, a))),
  ]);
  return {
    id: `paired-${distribution}`,
    title: `Row against column, ${distribution}`,
    caption: `The noise levels at which the row's method is more sensitive, by Wilcoxon's signed-rank test at p < ${LEVEL}, less those at which it is less so. tests.tsv has every p-value.`,
    spec: cellGrid(Object.fromEntries(grid), methods, "Levels", {
      ...DIVERGING,
      domain: [-levels, levels],
    }),
  };
}

function times(study: Study): Figure {
  const methods = methodsOf(study);
  const milliseconds = methods.map(
    (name) =>
      1000 *
      mean(study.times.filter(({ method }) => method === name).map(({ seconds }) => seconds)),
  );
  return {
    id: "time",
    title: "Time of one fit",
    caption: `The mean, on one thread. The whole study took ${brief(study.seconds)} s.`,
    spec: pointGrid({ time: milliseconds }, methods, "Milliseconds"),
  };
}
