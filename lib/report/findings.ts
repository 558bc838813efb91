/* What the evidence says, in plain words. */

import { brief, counted, grouped, listed, percent, printable } from "../core/words.js";
import type { Association } from "../interpret/associations.js";
import { groupedBy } from "../interpret/grouping.js";
import { soundsTechnical } from "../interpret/phenotypes.js";
import { SIGNIFICANT, significantOf, type Tested } from "../interpret/significance.js";
import { Matrix } from "../linalg/matrix.js";
import { decreasingOrder, indicesWhere, mean, sum } from "../linalg/vector.js";
import { type Decomposition, isMeanProfile } from "../methods/decomposition.js";
import { standardized } from "../stats/descriptive.js";
import { nearestCenters } from "../stats/kmeans.js";
import type { Evidence } from "./evidence.js";

const MOST_OF_A_KIND = 4;
export const [UNSTABLE, STABLE] = [0.5, 0.8];

export interface Finding {
  /** That which it is about, if there is one. */
  readonly component?: string;
  readonly text: string;
}

/** The significant associations, the strongest first, but those that look technical after the rest. */
export function rankedAssociations({ associations }: Evidence): Association[] {
  const isTechnical = ({ phenotype }: Association): number => +soundsTechnical(phenotype);
  return significantOf(associations?.rows).toSorted((a, b) => isTechnical(a) - isTechnical(b));
}

/** The most telling first: the best component for each phenotype and set, and then the largest. */
export function findingsOf(evidence: Evidence): Finding[] {
  const { inquiry, associations, enrichment, gsea } = evidence;
  const { componentNames, clustering, stability } = inquiry.fit;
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
  const largest = largestComponents(inquiry.fit).map((k) => componentNames[k]);
  const telling = new Set([...biological, ...enriched, ...technical]);
  for (const component of largest) if (telling.size < 3) telling.add(component);

  const findings: Finding[] = [...telling].map((component) => ({
    component,
    text: describeComponent(evidence, component).join(" "),
  }));
  if (clustering) {
    const sizes = clustering.centers.map((_, c) =>
      grouped(clustering.labels.filter((label) => label === c + 1).length),
    );
    findings.unshift({
      text: `The samples fall into ${counted(sizes.length, "cluster")}, of ${listed(sizes)}.`,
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
  if (associations)
    findings.push({ text: tally(associations.rows, ({ phenotype }) => phenotype, "phenotype") });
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
  { inquiry: { fit }, design }: Evidence,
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
      : `one or more of ${some === all ? "" : `${grouped(some)} of `}the ${tested}`;
  return `${opening}${counted(components, "component")} ${components === 1 ? "goes" : "go"} with ${which}, ${rate}.`;
}

/** Sentences, of which the first names the component and says the most. */
export function describeComponent(evidence: Evidence, component: string): string[] {
  const { fit } = evidence.inquiry;
  const k = fit.componentNames.indexOf(component);
  const claims = [
    phenotypeClaim(evidence, component),
    shapeClaim(fit.scores.column(k), fit.sampleIds),
    setClaim(evidence, component),
    chromosomeClaim(evidence, component),
    sizeClaim(evidence, k),
    fit.stability && stabilityClaim(fit.stability.scores[k]),
  ].filter((claim) => claim !== undefined);
  return claims.map((claim, i) => `${i === 0 ? component : "It"} ${claim}.`);
}

function phenotypeClaim(evidence: Evidence, component: string): string | undefined {
  const own = rankedAssociations(evidence).filter((row) => row.component === component);
  const kinds = [false, true]
    .map((isTechnical) => own.filter(({ phenotype }) => soundsTechnical(phenotype) === isTechnical))
    .filter((rows) => rows.length > 0)
    .sort(([a], [b]) => a.pValue - b.pValue);
  const claims = kinds.map(
    (rows) =>
      listed(rows.slice(0, 2).map(describeAssociation)) +
      (soundsTechnical(rows[0].phenotype) ? ", which may be technical" : ""),
  );
  return claims.join(". It also ") || undefined;
}

function describeAssociation({
  phenotype,
  highest,
  lowest,
  effect,
  measure,
  pValue,
}: Association): string {
  const p = `p = ${brief(pValue)}`;
  if (highest !== null)
    return `differs by ${phenotype} (highest in ${highest}, lowest in ${lowest}; ${p})`;
  return `${effect > 0 ? "rises" : "falls"} with ${phenotype} (${measure} = ${effect.toFixed(2)}, ${p})`;
}

/** By their variance, but the mean profile last. */
export function largestComponents({ varianceExplained, scores }: Decomposition): number[] {
  const isMean = varianceExplained.map((_, k) => +isMeanProfile(scores.column(k)));
  return decreasingOrder(varianceExplained).sort((a, b) => isMean[a] - isMean[b]);
}

/** Scores that are all alike, or all in one sample, are no source of variation in the cohort. */
function shapeClaim(scores: Float64Array, sampleIds: readonly string[]): string | undefined {
  const center = mean(scores);
  if (isMeanProfile(scores)) return "is mainly the mean profile, which all samples share";
  const gaps = scores.map((x) => (x - center) ** 2);
  const farthest = gaps.reduce((best, gap, j) => (gap > gaps[best] ? j : best), 0);
  const share = gaps[farthest] / sum(gaps);
  if (!(share > 0.5 && scores.length >= 12)) return undefined;
  return `rests on one sample, ${sampleIds[farthest]}, which has ${percent(share)} of its scores' variance`;
}

function stabilityClaim(score: number): string {
  const verdict =
    score >= STABLE ? "returns" : score >= UNSTABLE ? "returns only in part" : "does not return";
  return `${verdict} when the data is split in two (stability ${score.toFixed(2)})`;
}

function setClaim({ enrichment, gsea }: Evidence, component: string): string | undefined {
  const isOwn = (row: Tested & { component: string }): boolean => row.component === component;
  const [counts, ranks] = [
    significantOf(enrichment?.rows).find(isOwn),
    significantOf(gsea?.rows).find(isOwn),
  ];
  if (counts) {
    const { set, block, overlap, top, expected, pValue } = counts;
    return `is enriched for ${set} (${grouped(overlap)} of its ${grouped(top)} leading features in ${block}, against ${brief(expected)} by chance; p = ${brief(pValue)})`;
  }
  return (
    ranks &&
    `is enriched for ${ranks.set} (among its ${ranks.score > 0 ? "positive" : "negative"} loadings in ${ranks.block}; p = ${brief(ranks.pValue)} by GSEA)`
  );
}

function chromosomeClaim({ chromosomes }: Evidence, component: string): string | undefined {
  const row = significantOf(chromosomes?.rows).find((own) => own.component === component);
  return (
    row &&
    `gathers on chromosome ${row.chromosome} (${grouped(row.overlap)} of its ${grouped(row.top)} leading features in ${row.block}; p = ${brief(row.pValue)})`
  );
}

function sizeClaim({ inquiry: { fit }, profiles }: Evidence, k: number): string {
  const shareOf = (name: string): number => fit.blocks[name].varianceExplained[k];
  const own = profiles.filter((profile) => profile.k === k);
  const { block, ranking } = own.reduce((a, b) =>
    shareOf(b.block.name) > shareOf(a.block.name) ? b : a,
  );
  const leaders = ranking.rows.slice(0, 3).map((row) => {
    const [gene] = block.loci?.at(row).genes ?? [];
    return gene ? `${block.ids.at(row)} (${gene})` : block.ids.at(row);
  });
  if (leaders.length === 0) return "has no feature with a loading";
  const where = own.length > 1 ? `, and is strongest in ${block.name}, led by` : ", led by";
  return `explains ${brief(100 * fit.varianceExplained[k])}% of the variance${where} ${listed(leaders)}`;
}
