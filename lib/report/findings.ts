/* The findings that a report opens with: which components to tell of, and what holds for the fit as a whole. */

import { groupedBy } from "../core/grouping.js";
import { decreasingOrder, indicesWhere, mean, sum } from "../core/vector.js";
import { counted, grouped, listed, percent, printable } from "../core/words.js";
import { soundsTechnical } from "../dataset/sheet/variables.js";
import type { Association } from "../interpret/outcomes.js";
import { SIGNIFICANT, significantOf, type Tested } from "../interpret/significance.js";
import { Matrix } from "../linalg/matrix.js";
import { clusterSizes } from "../methods/clustering.js";
import { type Decomposition, isMeanProfile } from "../methods/decomposition.js";
import { standardized } from "../stats/descriptive.js";
import { nearestCenters } from "../stats/kmeans.js";
import { describeComponent, rankedAssociations, STABLE, UNSTABLE } from "./claims.js";
import type { Evidence } from "./evidence.js";
import { fewSampleSentences } from "./few-samples.js";

const MOST_OF_A_KIND = 4;

export interface Finding {
  /** The component that it is about, if there is one. */
  readonly component?: string;
  readonly text: string;
}

/** The most telling first: the best component for each phenotype and set, and then the largest. */
export function findingsOf(evidence: Evidence): Finding[] {
  const { context, associations, enrichment, gsea } = evidence;
  const { componentNames, clustering, stability } = context.fit;
  const bestOfEach = <Row extends { component: string }>(
    rows: readonly Row[],
    keyOf: (row: Row) => string,
  ): string[] =>
    [...new Set([...groupedBy(rows, keyOf).values()].map(([best]) => best.component))].slice(
      0,
      MOST_OF_A_KIND,
    );
  const ranked = rankedAssociations(evidence);
  const [biological, technical] = [false, true].map((kind) =>
    bestOfEach(
      ranked.filter(({ phenotype }) => soundsTechnical(phenotype) === kind),
      ({ phenotype }) => phenotype,
    ),
  );
  const enriched = [enrichment, gsea].flatMap((tests) =>
    bestOfEach(
      significantOf<Tested & { component: string; set: string }>(tests?.rows),
      ({ set }) => set,
    ),
  );
  const largest = largestComponents(context.fit).map((k) => componentNames[k]);
  const telling = new Set([...biological, ...enriched, ...technical]);
  for (const component of largest) if (telling.size < 3) telling.add(component);

  const findings: Finding[] = [...telling].map((component) => ({
    component,
    text: describeComponent(evidence, component).join(" "),
  }));
  if (clustering) {
    const sizes = clusterSizes(clustering).map(grouped);
    const doubt = context.fit.warnings.find(({ code }) => code === "NO_CLUSTERS");
    findings.unshift({
      text: doubt
        ? `The samples were cut into ${counted(sizes.length, "group")}, of ${listed(sizes)}. ${doubt.message}`
        : `The samples fall into ${counted(sizes.length, "cluster")}, of ${listed(sizes)}.`,
    });
  }
  findings.push(...groupsApart(evidence, ranked));
  if (stability) {
    const [stable, unstable] = [
      stability.scores.filter((x) => x >= STABLE),
      stability.scores.filter((x) => x < UNSTABLE),
    ];
    findings.push({
      text: `When the ${stability.resample} are split in two, ${grouped(stable.length)} of the ${counted(componentNames.length, "component")} return well (stability ${STABLE} or more), and ${grouped(unstable.length)} hardly (under ${UNSTABLE}).`,
    });
  }
  findings.push(...fewSampleSentences(context.fit, telling).map((text) => ({ text })));
  if (associations) {
    const tallied = tally(associations.rows, ({ phenotype }) => phenotype, "phenotype");
    findings.push({ text: [tallied, ...associations.notes].join(" ") });
  }
  for (const tests of [enrichment, gsea]) {
    if (tests)
      findings.push({
        text: tally<Tested & { component: string; set: string }>(
          tests.rows,
          ({ set }) => set,
          "set",
          tests === gsea ? "By GSEA, " : "",
        ),
      });
  }
  return findings.map((finding) => ({ ...finding, text: printable(finding.text) }));
}

/** Where the two components that tell most of a category nearly sort the samples into it. */
function groupsApart(
  { context: { fit }, design }: Evidence,
  ranked: readonly Association[],
): Finding[] {
  const { name, levels, values } =
    design?.phenotypes.find((own) => own.name === ranked[0]?.phenotype) ?? {};
  if (!levels || !values) return [];
  const names = ranked
    .filter(({ phenotype }) => phenotype === name)
    .slice(0, 2)
    .map(({ component }) => component);
  const known = indicesWhere(values.length, (j) => !Number.isNaN(values[j]));
  const points = standardized(
    fit.scores.pickColumns(names.map((own) => fit.componentNames.indexOf(own))).pickRows(known),
  );
  const members = levels.map((_, level) =>
    indicesWhere(known.length, (i) => values[known[i]] === level),
  );
  const centers = Matrix.build(levels.length, names.length, (level, k) =>
    mean(Array.from(members[level], (i) => points.get(i, k))),
  );
  const nearest = nearestCenters(points, centers);
  const placed = members.map((own, level) => own.filter((i) => nearest[i] === level).length);
  const isApart =
    members.every(({ length }, level) => length >= 3 && placed[level] >= 0.8 * length) &&
    sum(placed) >= 0.9 * known.length;
  const groups = levels.length > 5 ? `the ${levels.length} groups of ${name}` : listed(levels);
  const text = `Along ${listed(names)}, ${groups} lie apart: ${grouped(sum(placed))} of ${counted(known.length, "sample")} are nearest the centre of their own group.`;
  return isApart ? [{ text }] : [];
}

function tally<Row extends Tested & { component: string }>(
  rows: readonly Row[],
  labelOf: (row: Row) => string,
  noun: string,
  opening = "",
): string {
  const found = significantOf(rows);
  const count = (own: readonly Row[], keyOf: (row: Row) => string): number =>
    new Set(own.map(keyOf)).size;
  const [some, all] = [found, rows].map((own) => count(own, labelOf));
  const tested = `${counted(all, noun)} tested`;
  const rate = `at a false discovery rate of ${percent(SIGNIFICANT)}`;
  if (rows.length === 0) return `No ${noun} could be tested.`;
  const components = count(found, ({ component }) => component);
  if (components === 0)
    return `${opening}${opening ? "n" : "N"}o component goes with the ${tested}, ${rate}.`;

  const which =
    some === 1
      ? labelOf(found[0])
      : `${some === all ? "one or more" : grouped(some)} of the ${tested}`;
  return `${opening}${counted(components, "component")} ${components === 1 ? "goes" : "go"} with ${which}, ${rate}.`;
}

/** By their variance, but the mean profile last. */
export function largestComponents({ varianceExplained, scores }: Decomposition): number[] {
  const isMean = varianceExplained.map((_, k) => +isMeanProfile(scores.column(k)));
  return decreasingOrder(varianceExplained).sort((a, b) => isMean[a] - isMean[b]);
}
