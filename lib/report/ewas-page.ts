/* The report of an EWAS. */

import { version } from "../core/package.js";
import type { Run } from "../core/run.js";
import { brief, counted, examples, grouped, listed } from "../core/words.js";
import { hiddenNames } from "../ewas/meaning.js";
import type { Ewas, EwasTest } from "../ewas/result.js";
import { mainOf, type Statistics, strongest } from "../ewas/statistics.js";
import { SIGNIFICANT } from "../interpret/significance.js";
import {
  bestAssociations,
  ewasFindings,
  overviewOf,
  type TestSummary,
  withMostHits,
} from "./ewas-summary.js";
import { enrichmentPlot } from "./figures/enrichment.js";
import { leadingPlots, manhattanPlot, qqPlot, volcanoPlot } from "./figures/ewas.js";
import { labelOf } from "./figures/loadings.js";
import { bullets, type Content, folded, html, show, sideBySide, table } from "./markup.js";
import type { Page } from "./page.js";
import { dataNotes, optionsParagraph } from "./provenance.js";

const ROWS = 15;

export async function ewasPage(
  result: Ewas,
  summaries: readonly TestSummary[],
  run: Run,
): Promise<Page> {
  const { tests, inputs } = result;
  const sections = await run.mapSerial(withMostHits(summaries), async (k) => ({
    title: `${k + 1}. ${tests[k].column} in ${tests[k].block}`,
    content: testSection(`test${k + 1}`, tests[k], await tests[k].statistics(run.controls)),
  }));
  const [header, ...rows] = overviewOf(summaries);
  return {
    title: "Tests of every feature",
    subtitle: `${examples([...new Set(tests.map(({ column }) => column))], 6)} in ${listed(inputs.map(({ name }) => name))}`,
    sections: [
      {
        title: "Findings",
        content: [
          bullets(ewasFindings(result, summaries).map(({ text }) => text)),
          table(header, rows),
        ],
      },
      ...sections,
      {
        title: "Across tissues",
        content:
          result.across.length > 0 &&
          result.across.slice(0, 3).map((own, k) => acrossSection(result, own, k)),
      },
      { title: "Data", content: dataNotes(result, []) },
      { title: "Methods", content: methodsOf(result) },
    ],
  };
}

function testSection(id: string, test: EwasTest, statistics: Statistics): Content {
  const main = mainOf(statistics);
  const { contrasts, n } = statistics;
  const shown = contrasts.slice(0, 4);
  const leading = strongest(main, ROWS).map((row) => [
    labelOf(test.features, row),
    ...shown.map(({ effect }) => (Number.isNaN(effect[row]) ? "" : brief(effect[row]))),
    brief(main.pValue[row]),
    brief(main.qValue[row]),
    grouped(n[row]),
  ]);
  const effects = shown.map(({ name }) => (contrasts.length > 1 ? name : "Effect"));
  const regions = (test.regions ?? [])
    .filter(({ adjustedP }) => adjustedP <= SIGNIFICANT)
    .slice(0, ROWS);
  const hidden = bestAssociations(test).map((row, k) => [
    hiddenNames(k + 1)[k],
    row?.phenotype ?? "nothing in the sheet",
    row ? brief(row.qValue) : "",
  ]);
  return [
    sideBySide([
      qqPlot(id, main),
      ...shown.map((own, c) => volcanoPlot(`${id}-${c + 1}`, test, own)),
    ]),
    show(manhattanPlot(id, test, main)),
    html`<h3>Leading features</h3>`,
    table(["Feature", ...effects, "p", "q", "Samples"], leading),
    sideBySide(leadingPlots(id, test, main)),
    regions.length > 0 && html`<h3>Regions</h3>`,
    table(
      ["Region", "Genes", "Contrast", "Features", "Mean effect", "Adjusted p"],
      regions.map((own) => [
        `${own.chromosome}:${own.start}–${own.end}`,
        own.genes.slice(0, 3).join(", "),
        own.contrast,
        own.size,
        brief(own.effect),
        brief(own.adjustedP),
      ]),
    ),
    show(
      enrichmentPlot(
        `${id}-sets`,
        "Sets in which the hits gather",
        test.enrichment?.slice(0, ROWS) ?? [],
        [test.block],
      ),
    ),
    folded(
      counted(hidden.length, "hidden variable"),
      table(["Variable", "Goes most with", "q"], hidden),
    ),
  ];
}

function acrossSection({ tests }: Ewas, across: Ewas["across"][number], k: number): Content {
  const { column, blocks, joint, heterogeneity, effects, rows } = across;
  const { features } = tests.find(({ block }) => block === blocks[0]) as EwasTest;
  return [
    html`<h3>${column}</h3>`,
    show(qqPlot(`joint${k + 1}`, joint)),
    table(
      ["Feature", ...blocks.map((name) => `Effect in ${name}`), "Joint q", "q that they differ"],
      strongest(joint, ROWS).map((i) => [
        labelOf(features, rows[0][i]),
        ...[...effects, joint.qValue, heterogeneity.qValue].map((own) =>
          Number.isNaN(own[i]) ? "" : brief(own[i]),
        ),
      ]),
    ),
  ];
}

function methodsOf({
  tests,
  across,
  inputs,
  options: { manifest, sets, covariatesFrom, ...options },
}: Ewas): Content {
  const any = (has: (test: EwasTest) => unknown): boolean => tests.some(has);
  const covariates = [...new Set(tests.flatMap((test) => test.covariates))];
  const sentences = [
    `We fitted a linear model to each feature, on the samples that had a value, with tensomics ${version}.`,
    ...inputs.map(
      ({ name, transform }) =>
        transform !== "none" && `The values of ${name} were transformed by ${transform}.`,
    ),
    covariates.length > 0 && `The model adjusted for ${listed(covariates)}.`,
    any(({ hidden }) => hidden.columns > 0) &&
      "Hidden variables were taken from the residuals, and their overlap with the tested column was estimated by robust regression (Wang, Zhao, Hastie and Owen 2017, Ann Stat 45:1863).",
    `Variances were moderated by empirical Bayes${any(({ hasTrend }) => hasTrend) ? ", with a trend in the mean" : ""} (Smyth 2004, Stat Appl Genet Mol Biol 3:3).`,
    any(({ subjects, sampleIds }) => subjects < sampleIds.length) &&
      "For related samples, the effects between and within subjects were estimated apart, and combined by their precision.",
    "P-values were adjusted by the method of Benjamini and Hochberg, within each table.",
    across.length > 0 &&
      "Tissues were tested jointly by Hotelling's T², with each feature's own correlation between them.",
    any(({ regions }) => regions) &&
      "Regions were runs of features at most 500 bp apart, with p < 0.05 and one sign, cut to their strongest stretches (after Suderman et al. 2018, bioRxiv 508556). Their summed t-statistics allowed for the features' correlation, and were adjusted by Bonferroni's method.",
    any(({ enrichment }) => enrichment) &&
      "The features at 5% FDR were tested against each set by Fisher's exact test, in which each gene was compared with those of a like number of features.",
  ];
  return [html`<p>${sentences.filter(Boolean).join(" ")}</p>`, optionsParagraph(options)];
}
