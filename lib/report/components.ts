/* A part of the report for each component. */

import { groupedBy } from "../core/grouping.js";
import { pairsOf } from "../core/vector.js";
import { brief, counted, grouped, listed } from "../core/words.js";
import type { ComponentLoadings, FitContext } from "../interpret/context.js";
import { countDrivers, describeLeaders, PAPERS_RULE } from "../interpret/features.js";
import { isSignificant, type Tested } from "../interpret/significance.js";
import { describeComponent, foremost, rankedAssociations } from "./claims.js";
import type { Evidence } from "./evidence.js";
import { type Figure, slug } from "./figure.js";
import { betweenBlocks, type Pair } from "./figures/between.js";
import { enrichmentPlot } from "./figures/enrichment.js";
import { genomePlot, leadingBars } from "./figures/loadings.js";
import { phenotypePlot } from "./figures/phenotypes.js";
import type { Drawn } from "./figures/samples.js";
import { survivalPlot } from "./figures/survival.js";
import type { Finding } from "./findings.js";
import { type Content, folded, html, show, sideBySide, table } from "./markup.js";

/** These keep the page under a few megabytes, however many components and blocks there are. */
const MOST_PROFILES = 160;
const MOST_BYTES = 1_900_000;
const MOST_BLOCKS = 6;
const GENOME_POINTS = 16_000;
const TABLE_ROWS = 20;
const SETS_SHOWN = 10;
const MEMBERS_SHOWN = 10;

/** Those of the findings come first, and the first is open. */
export async function componentParts(
  evidence: Evidence,
  drawn: Drawn,
  findings: readonly Finding[],
): Promise<Content> {
  const { fit, blocks, run } = evidence.context;
  const names = [
    ...new Set([...findings.flatMap(({ component }) => component ?? []), ...fit.componentNames]),
  ];
  const blocksEach = Math.min(blocks.length, MOST_BLOCKS);
  const detailed = names.slice(0, Math.floor(MOST_PROFILES / Math.max(2, blocksEach)));
  const points = Math.min(300, Math.floor(GENOME_POINTS / (detailed.length * blocksEach)));
  const byComponent = groupedBy(evidence.profiles, ({ component }) => component);
  const shown = detailed.map((component) => {
    const profiles = strongest(evidence, byComponent.get(component) ?? [], MOST_BLOCKS);
    const compared = strongest(evidence, profiles, 3);
    return {
      component,
      profiles,
      pairs: pairsOf(compared.length).map(([t, u]): Pair => [compared[t], compared[u]]),
    };
  });
  const stage = run.stage("report");
  const between = await betweenBlocks(
    shown.flatMap(({ pairs }) => pairs),
    stage.quiet(),
  );

  const parts = await stage.mapSerial(
    shown,
    async ({ component, profiles, pairs }, part, place) => {
      const [headline, ...more] = describeComponent(evidence, component);
      await part.checkpoint();
      part.report(1);
      return html`<details class="component" id="${anchorOf(component)}"${place === 0 && " open"}>
<summary><b>${component}</b>${headline.slice(component.length)}</summary>
<p>${[...more, driverSentence(profiles)].join(" ")}</p>
${sideBySide(phenotypePlots(evidence, drawn, component))}
${sideBySide([...profiles.map(leadingBars), ...pairs.map((pair) => between.get(pair))])}
${profiles.map((profile) => show(genomePlot(profile, points)))}
${enrichmentOf(evidence, component)}
${folded("The leading features as a table", featureTable(evidence.context, profiles))}</details>\n`;
    },
  );
  let bytes = 0;
  const kept = parts.filter(({ text, figures }, place) => {
    bytes += text.length + JSON.stringify(figures).length;
    return place === 0 || bytes <= MOST_BYTES;
  });
  const left = names.length - kept.length;
  return [
    kept,
    left > 0 && html`<p>The result's tables have the other ${counted(left, "component")}.</p>`,
  ];
}

export function anchorOf(component: string): string {
  return `about-${slug(component).replace(/[^\w.-]/g, (letter) => `_${letter.charCodeAt(0)}`)}`;
}

/** Those in which the component explains the most, in the blocks' own order. */
function strongest(
  { context: { fit } }: Evidence,
  profiles: readonly ComponentLoadings[],
  count: number,
): ComponentLoadings[] {
  const shareOf = ({ block, k }: ComponentLoadings): number =>
    fit.blocks[block.name].varianceExplained[k];
  const kept = profiles
    .filter(({ ranking }) => ranking.rows.length > 0)
    .sort((a, b) => shareOf(b) - shareOf(a))
    .slice(0, count);
  return profiles.filter((profile) => kept.includes(profile));
}

function driverSentence(profiles: readonly ComponentLoadings[]): string {
  const counts = profiles.flatMap((profile) => {
    const { drivers, block } = countDrivers(profile, PAPERS_RULE);
    return drivers === null ? [] : { drivers, block };
  });
  if (counts.length < profiles.length && counts.every(({ drivers }) => drivers === 0))
    return "Its loadings are sparse, so its drivers cannot be counted.";
  if (counts.every(({ drivers }) => drivers === 0))
    return "It has no drivers: its loadings are spread over all features.";
  const each = counts.map(
    ({ drivers, block }) =>
      `${grouped(drivers)}${drivers === PAPERS_RULE.maxDrivers ? " or more" : ""} in ${block}`,
  );
  return `Its drivers, without which its loadings would look normal, number ${listed(each)}.`;
}

/** The significant ones, or else the nearest to it. */
function phenotypePlots(
  evidence: Evidence,
  drawn: Drawn,
  component: string,
): (Figure | undefined)[] {
  const isOwn = (row: { component: string }): boolean => row.component === component;
  const found = foremost(rankedAssociations(evidence).filter(isOwn), 3);
  const rows =
    found.length > 0 ? found : (evidence.associations?.rows.filter(isOwn).slice(0, 1) ?? []);
  return rows.map((row) =>
    row.test === "cox" ? survivalPlot(evidence, row) : phenotypePlot(evidence, drawn, row),
  );
}

function enrichmentOf(
  { enrichment, gsea, chromosomes, context }: Evidence,
  component: string,
): Content {
  const best = <Row extends Tested & { component: string }>(rows: readonly Row[] = []): Row[] => {
    const own: Row[] = [];
    for (const row of rows) {
      if (own.length === SETS_SHOWN || (own.length > 0 && !isSignificant(row))) break;
      if (row.component === component) own.push(row);
    }
    return own;
  };
  const [counts, ranks, places] = [
    best(enrichment?.rows),
    best(gsea?.rows),
    best(chromosomes?.rows).filter(isSignificant),
  ];
  const blocks = context.blocks.map(({ name }) => name);
  const tested = ({ pValue, qValue }: Tested): string[] => [brief(pValue), brief(qValue)];
  const few = (ids: readonly string[], most = 3): string =>
    ids.slice(0, most).join(", ") + (ids.length > most ? ", …" : "");
  return [
    sideBySide([
      enrichmentPlot(
        slug(component, "enrichment"),
        "Sets among the leading features",
        counts,
        blocks,
      ),
      enrichmentPlot(slug(component, "gsea"), "Sets by GSEA", ranks, blocks),
    ]),
    table(
      [
        "Set, by Fisher's test",
        "Block",
        "Overlap",
        "By chance",
        "Odds ratio",
        "p",
        "q",
        "Genes or features",
      ],
      counts.map((row) => [
        row.set,
        row.block,
        grouped(row.overlap),
        brief(row.expected),
        brief(row.oddsRatio),
        ...tested(row),
        few(row.unit === "gene" ? row.genes : row.features, MEMBERS_SHOWN),
      ]),
    ),
    table(
      ["Set, by GSEA", "Block", "Size", "Normalised score", "p", "q", "Leading edge"],
      ranks.map((row) => [
        row.set,
        row.block,
        grouped(row.size),
        row.normalized.toFixed(2),
        ...tested(row),
        few(row.leadingEdge),
      ]),
    ),
    table(
      ["Chromosome", "Block", "Leading features", "By chance", "p", "q"],
      places.map((row) => [
        row.chromosome,
        row.block,
        grouped(row.overlap),
        brief(row.expected),
        ...tested(row),
      ]),
    ),
  ];
}

function featureTable(context: FitContext, profiles: readonly ComponentLoadings[]): Content {
  const rows = profiles.flatMap((profile) => describeLeaders(context, profile, TABLE_ROWS));
  const isLocated = rows.some(({ genes }) => genes);
  return table(
    [
      "Block",
      "Rank",
      "Feature",
      "Loading",
      ...(isLocated ? ["Genes", "Chromosome", "Position"] : []),
    ],
    rows.map(({ block, rank, feature, loading, genes = [], chromosome, position }) => [
      block,
      rank,
      feature,
      brief(loading),
      ...(isLocated
        ? [genes.slice(0, 5).join(", "), chromosome ?? "", position ? grouped(position) : ""]
        : []),
    ]),
  );
}
