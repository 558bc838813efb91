/* The report of a comparison of the methods. */

import { version } from "../core/package.js";
import { mean } from "../core/vector.js";
import { brief, counted, grouped, listed, percent, printable } from "../core/words.js";
import type { Consensus } from "../evaluate/agreement.js";
import type { ComparedFit, Comparison } from "../evaluate/compare.js";
import type { Sensitivity } from "../evaluate/sensitivity.js";
import { significantOf } from "../interpret/significance.js";
import { TESCHENDORFF } from "../methods/method.js";
import { standardDeviation } from "../stats/descriptive.js";
import {
  comparisonFindings,
  methodWarnings,
  overviewRows,
  strongestByPhenotype,
} from "./comparison-findings.js";
import { BLUE, BLUES, category, type Figure, quantity, records, strengthOf } from "./figure.js";
import { cellGrid, pointGrid } from "./figures/grid.js";
import { methodLines } from "./figures/methods.js";
import { bullets, type Content, folded, html, show, sideBySide, table } from "./markup.js";
import type { Page } from "./page.js";
import { dataNotes } from "./provenance.js";

const MOST_GROUPS = 40;
const MOST_PHENOTYPES = 30;

export function comparisonPage(comparison: Comparison): Page {
  const { fits, inputs, sampleIds, dimensions, skipped } = comparison;
  const ranks = Object.entries(dimensions.blocks).map(([name, count]) => `${count} in ${name}`);
  return {
    title: `The methods compared on ${inputs.length > 4 ? counted(inputs.length, "block") : listed(inputs.map(({ name }) => name))}`,
    subtitle: `${counted(fits.length, "method")} on ${counted(sampleIds.length, "sample")}`,
    sections: [
      {
        title: "Findings",
        content: [
          bullets(comparisonFindings(comparison)),
          overview(comparison),
          bullets(skipped.map(({ method, reason }) => `${method} was not run. ${reason}`)),
        ],
      },
      { title: "The data", content: dataNotes(comparison, methodWarnings(comparison)) },
      { title: "Agreement", content: fits.length > 1 && agreementOf(comparison) },
      { title: "Phenotypes", content: show(phenotypeMap(fits)) },
      {
        title: "Known features",
        content: fits[0].recovery && [curves(fits), show(resampling(comparison))],
      },
      { title: "Time", content: show(times(comparison)) },
      {
        title: "Methods",
        content: [
          html`<p>${comparison.options.rankRule === "paper" ? "The ranks, settings and" : "Each method ran with its defaults. The"} sensitivities follow ${TESCHENDORFF} RMT finds ${listed(ranks)}, and ${dimensions.joint} dimensions in the blocks together. This is tensomics ${version}.</p>`,
          folded(
            "Each method's options",
            table(
              ["Method", "Options"],
              fits.map(({ method, options }) => [
                method,
                JSON.stringify(options, null, 1).replace(/["\n]|^\{|\}$/g, ""),
              ]),
            ),
          ),
        ],
      },
    ],
  };
}

function overview(comparison: Comparison): Content {
  const [header, ...rows] = overviewRows(comparison);
  return table(header, rows);
}

function agreementOf({ fits, agreement: { groups, overall } }: Comparison): Content {
  const methods = fits.map(({ method }) => method);
  const shown = groups.slice(0, MOST_GROUPS);
  const cellOf = ({ members }: Consensus, name: string): string => {
    const member = members.find(({ method }) => method === name);
    return !member
      ? ""
      : member === members[0]
        ? member.component
        : `${member.component}\u00a0(${member.correlation.toFixed(2)})`;
  };
  const phenotypeOf = ({ members }: Consensus): string => {
    const rows = members.flatMap(({ method, component }) =>
      significantOf(fits[methods.indexOf(method as never)].associations).filter(
        (row) => row.component === component,
      ),
    );
    const [best] = rows.sort((a, b) => a.pValue - b.pValue);
    return best ? `${best.phenotype} (p\u00a0=\u00a0${brief(best.pValue)})` : "";
  };
  const hasPhenotypes = fits.some(({ associations }) => associations.length > 0);
  return [
    html`<p>Each row is a group of components that agree; a source that the methods cut differently can fill two. In brackets is each component's absolute correlation with the row's unbracketed one, or for a mean profile its cosine.${shown.length < groups.length && ` These are the first ${shown.length} of ${groups.length}.`}</p>`,
    table(
      ["Found by", ...(hasPhenotypes ? ["Best phenotype"] : []), ...methods],
      shown.map((group) => [
        group.members.length,
        ...(hasPhenotypes ? [phenotypeOf(group)] : []),
        ...methods.map((name) => cellOf(group, name)),
      ]),
    ),
    show({
      id: "agreement",
      title: "How well each method's components return in another",
      caption:
        "Over the components of the row's method, the mean of the best absolute correlation with any of the column's.",
      spec: cellGrid(
        Object.fromEntries(methods.map((name, m) => [name, overall[m]])),
        methods,
        "Correlation",
        { ...BLUES, domain: [0, 1] },
      ),
    }),
  ];
}

function phenotypeMap(fits: readonly ComparedFit[]): Figure | undefined {
  const tested = fits.flatMap(({ associations }) => associations.map(({ phenotype }) => phenotype));
  const names = [
    ...new Set([...strongestByPhenotype(fits).map(({ phenotype }) => phenotype), ...tested]),
  ].slice(0, MOST_PHENOTYPES);
  if (names.length === 0) return undefined;
  const strength = ({ associations }: ComparedFit, name: string): number =>
    strengthOf(associations.find(({ phenotype }) => phenotype === name)?.qValue ?? 1);
  return {
    id: "phenotypes",
    title: "Each method's best component for each phenotype",
    caption:
      "The false discovery rate (q) is over all of a method's tests. Above 1.3, it is under 5%.",
    spec: cellGrid(
      Object.fromEntries(
        names.map((name) => [printable(name), fits.map((fit) => strength(fit, name))]),
      ),
      fits.map(({ method }) => method),
      "−log₁₀ q",
      { ...BLUES, zero: true },
    ),
  };
}

function curves(fits: readonly ComparedFit[]): Content {
  const figure = (
    id: string,
    measure: Exclude<keyof Sensitivity, "selected">,
    title: string,
    caption: string,
  ): Figure => {
    const points = fits.flatMap(({ method, recovery }) =>
      (recovery?.curve ?? []).map(({ selected, [measure]: value }) => ({
        method,
        selected,
        value: Number(value.toFixed(4)),
        tip: `${method}, ${grouped(selected)}: ${percent(value, 1)}`,
      })),
    );
    const [x, y] = [
      quantity("selected", "Features selected from each component"),
      quantity(
        "value",
        measure.endsWith("Normalized") ? "Share of those selected" : "Share of those known",
      ),
    ];
    return {
      id,
      title,
      caption,
      spec: {
        width: 380,
        height: 260,
        ...records(points),
        ...methodLines(
          fits.map(({ method }) => method),
          x,
          y,
          14,
        ),
      },
    };
  };
  return sideBySide([
    figure(
      "sensitivity-max",
      "max",
      "Sensitivity of the best component",
      "The known features among the leading ones of one component in one block.",
    ),
    figure(
      "sensitivity-union",
      "union",
      "Sensitivity of all enriched components",
      "The known features in any component that passes the binomial test, after Bonferroni's correction.",
    ),
    figure(
      "sensitivity-max-normalized",
      "maxNormalized",
      "The best component, normalised",
      "The same count, over the features selected.",
    ),
    figure(
      "sensitivity-union-normalized",
      "unionNormalized",
      "All enriched components, normalised",
      "The same count, over all the features that those components select. More components select more.",
    ),
  ]);
}

function resampling({ fits, resampled, options }: Comparison): Figure | undefined {
  if (resampled.length === 0) return undefined;
  const methods = fits.map(({ method }) => method);
  const bars = (["max", "union"] as const).flatMap((measure) =>
    methods.map((method) => {
      const values = resampled.filter((row) => row.method === method).map((row) => row[measure]);
      const [value, spread] = [mean(values), standardDeviation(values)];
      return {
        measure,
        method,
        value,
        low: Math.max(0, value - spread),
        high: Math.min(1, value + spread),
        tip: `${value.toFixed(3)} ± ${spread.toFixed(3)}`,
      };
    }),
  );
  const y = (field: string): object =>
    quantity(field, "Sensitivity", { scale: { domain: [0, 1] } });
  return {
    id: "sensitivity-resampled",
    title: "Sensitivity over random backgrounds",
    caption: `The mean and standard deviation of ${grouped(resampled.length / fits.length)} refits, each on the known features and ${grouped(Number(options.background))} others.`,
    spec: {
      ...records(bars),
      facet: { column: { field: "measure", type: "nominal" } },
      spec: {
        width: 380,
        height: 240,
        encoding: { x: category("method", null, methods, { axis: { labelAngle: -45 } }) },
        layer: [
          {
            mark: { type: "bar", color: BLUE },
            encoding: { y: y("value"), tooltip: { field: "tip" } },
          },
          { mark: "rule", encoding: { y: y("low"), y2: { field: "high" } } },
        ],
      },
    },
  };
}

function times({ fits, shared }: Comparison): Figure {
  return {
    id: "time",
    title: "Time of each method",
    caption: `RMT makes the first passes over the data. The methods used ${grouped(shared.sparedPasses)} earlier passes again, so each would take longer alone.`,
    spec: pointGrid(
      { time: [shared.seconds, ...fits.map(({ seconds }) => seconds)] },
      ["RMT", ...fits.map(({ method }) => method)],
      "Seconds",
    ),
  };
}
