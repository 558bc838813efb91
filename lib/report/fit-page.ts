/* The report of one fit, section by section. */

import { brief, counted, examples, grouped, listed } from "../core/words.js";
import { isSignificant } from "../interpret/significance.js";
import type { Decomposition } from "../methods/decomposition.js";
import { methods } from "../methods/registry.js";
import { anchorOf, componentParts } from "./components.js";
import type { Evidence } from "./evidence.js";
import { diagnostics } from "./figures/diagnostics.js";
import { scoreHeatMap } from "./figures/heat-map.js";
import { blockWeightPlot, spectra, stabilityPlot, variancePlot } from "./figures/overview.js";
import { associationHeatMap } from "./figures/phenotypes.js";
import { drawnSamples } from "./figures/samples.js";
import { blockScorePlot, scorePlot } from "./figures/scores.js";
import type { Finding } from "./findings.js";
import { bullets, type Content, folded, html, show, sideBySide, table } from "./markup.js";
import type { Page } from "./page.js";
import { dataNotes, methodsParagraph } from "./provenance.js";

const ASSOCIATIONS_SHOWN = 100;

export async function fitPage(evidence: Evidence, findings: readonly Finding[]): Promise<Page> {
  const { fit, run } = evidence.context;
  await run.checkpoint();
  const { title, remarks } = methods[fit.method];

  const drawn = drawnSamples(evidence);
  await run.checkpoint();
  const variance = [spectraOf(fit), show(variancePlot(fit))];
  await run.checkpoint();
  const names = Object.keys(fit.blocks);
  return {
    title: `${capitalized(title(fit.options))} of ${names.length > 4 ? counted(names.length, "block") : listed(names)}`,
    subtitle: `${counted(fit.componentNames.length, "component")} in ${counted(fit.sampleIds.length, "sample")}`,
    datasets: { samples: [drawn.table] },
    sections: [
      { title: "Findings", content: findingsList(evidence, findings) },
      { title: "The data", content: dataNotes(fit, evidence.warnings) },
      { title: "Variance", content: variance },
      {
        title: "Samples",
        content: [
          show(scorePlot(evidence, drawn)),
          show(blockScorePlot(evidence, drawn)),
          show(await scoreHeatMap(evidence, drawn)),
        ],
      },
      { title: "Blocks", content: show(blockWeightPlot(fit)) },
      { title: "Stability", content: show(stabilityPlot(fit)) },
      { title: "Phenotypes", content: phenotypesOf(evidence) },
      { title: "Components", content: await componentParts(evidence, drawn, findings) },
      {
        title: "Diagnostics",
        content: [bullets(remarks?.(fit) ?? []), sideBySide(diagnostics(evidence))],
      },
      { title: "Methods", content: methodsParagraph(evidence) },
    ],
  };
}

/** A name such as "iCluster" keeps its small letter. */
function capitalized(title: string): string {
  return title.replace(/^.(?![A-Z])/, (first) => first.toUpperCase());
}

function findingsList(
  { context: { fit }, associations, enrichment }: Evidence,
  findings: readonly Finding[],
): Content {
  const items = findings.map(({ component, text }) =>
    component
      ? html`<a href="#${anchorOf(component)}"><b>${component}</b></a>${text.slice(component.length)}`
      : text,
  );
  const doubts = fit.warnings.filter(({ code }) =>
    ["NOT_CONVERGED", "DEGENERATE_COMPONENTS"].includes(code),
  );
  const hints = [
    !associations && "a sample sheet (--samples)",
    !enrichment && "gene sets or known features (--sets)",
  ].filter((hint) => hint !== false);
  return [
    bullets(items),
    doubts.length > 0 &&
      html`<p><b>Take care:</b> the fit has <a href="#section-the-data">${counted(doubts.length, "warning")}</a> on how far its components can be trusted.</p>`,
    hints.length > 0 &&
      html`<p class="subtitle">With ${listed(hints)}, <code>tensomics report</code> says more, without a new fit.</p>`,
  ];
}

function spectraOf(fit: Decomposition): Content {
  const figures = spectra(fit).slice(0, 12);
  const { whyNoSpectrum } = methods[fit.method];
  if (figures.length === 0) return whyNoSpectrum && html`<p>${whyNoSpectrum}</p>`;
  const curve =
    fit.options.rankRule === "bulk"
      ? "the noise, as it was fitted to the other eigenvalues, with the features standardised and each sample scaled to the same noise"
      : "what pure noise of the same size would give; the rest fall below it where strong components take much of the variance";
  return html`<p>Eigenvalues above the edge are sources of variation. The curve is ${curve}.</p>${sideBySide(figures)}`;
}

function phenotypesOf(evidence: Evidence): Content {
  if (!evidence.associations) return undefined;
  const { rows, untested, selectivity } = evidence.associations;
  const found = rows.filter(isSignificant);
  const shown = found
    .slice(0, ASSOCIATIONS_SHOWN)
    .map((row) => [
      row.component,
      row.phenotype,
      row.test,
      grouped(row.samples),
      `${row.measure} = ${row.effect.toFixed(2)}`,
      brief(row.pValue),
      brief(row.qValue),
    ]);
  return [
    show(associationHeatMap(evidence)),
    selectivity !== null &&
      html`<p>The selectivity is ${selectivity.toFixed(2)}; it would be 1 if components and phenotypes paired one to one.</p>`,
    folded(
      `${shown.length < found.length ? `The ${shown.length} strongest of ` : "The "}${counted(found.length, "association")} as a table`,
      table(["Component", "Phenotype", "Test", "Samples", "Effect", "p", "q"], shown),
    ),
    folded(
      `Not tested: ${examples(
        untested.map(({ phenotype }) => phenotype),
        6,
      )}`,
      table(
        ["Column", "Reason"],
        untested.map(({ phenotype, reason }) => [phenotype, reason]),
      ),
    ),
  ];
}
