/* What the evidence says of one component, in plain words. */

import { brief, grouped, listed } from "../core/words.js";
import { soundsTechnical } from "../dataset/sheet/variables.js";
import type { Association } from "../interpret/outcomes.js";
import { significantOf, type Tested } from "../interpret/significance.js";
import { type Decomposition, isMeanProfile } from "../methods/decomposition.js";
import type { Evidence } from "./evidence.js";
import { describeFewSamples, fewSamplesOf } from "./few-samples.js";

/** A stability under the first is poor, and from the second on good. */
export const [UNSTABLE, STABLE] = [0.5, 0.8];

/** The significant associations, the strongest first, but those that look technical after the rest. */
export function rankedAssociations({ associations }: Evidence): Association[] {
  const isTechnical = ({ phenotype }: Association): number => +soundsTechnical(phenotype);
  return significantOf(associations?.rows).toSorted((a, b) => isTechnical(a) - isTechnical(b));
}

/** The first few, and besides them the first two on survival, which others would often crowd out. */
export function foremost(rows: readonly Association[], count: number): Association[] {
  const onSurvival = rows.filter(({ test }) => test === "cox").slice(0, 2);
  return [...new Set([...rows.slice(0, count), ...onSurvival])];
}

/** Sentences, of which the first names the component and says the most. */
export function describeComponent(evidence: Evidence, component: string): string[] {
  const { fit } = evidence.context;
  const k = fit.componentNames.indexOf(component);
  const claims = [
    phenotypeClaim(evidence, component),
    shapeClaim(fit, k),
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
      listed(foremost(rows, 2).map(describeAssociation)) +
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
  lower,
  upper,
}: Association): string {
  const p = `p = ${brief(pValue)}`;
  if (measure === "hazard ratio") {
    const size =
      lower === null || upper === null
        ? "it all but sorts the events, so the ratio has no estimate"
        : `hazard ratio ${brief(effect)} for each standard deviation, 95% interval ${brief(lower)} to ${brief(upper)}`;
    return `goes with a ${effect > 1 ? "higher" : "lower"} hazard in ${phenotype} (${size}; ${p})`;
  }
  if (highest !== null)
    return `differs by ${phenotype} (highest in ${highest}, lowest in ${lowest}; ${p})`;
  return `${effect > 0 ? "rises" : "falls"} with ${phenotype} (${measure} = ${effect.toFixed(2)}, ${p})`;
}

/** Scores that are all alike, or all in a few samples, are no source of variation in the cohort. */
function shapeClaim(fit: Decomposition, k: number): string | undefined {
  if (isMeanProfile(fit.scores.column(k)))
    return "is mainly the mean profile, which all samples share";
  const few = fewSamplesOf(fit, k);
  return few && describeFewSamples(few);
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
    const { set, block, overlap, top, expected, pValue, unit, genes } = counts;
    const led = unit === "gene" ? `, led by ${listed(genes.slice(0, 3))}` : "";
    return `is enriched for ${set} (${grouped(overlap)} of its ${grouped(top)} leading ${unit}s in ${block}${led}, against ${brief(expected)} by chance; p = ${brief(pValue)})`;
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

function sizeClaim({ context: { fit }, profiles }: Evidence, k: number): string {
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
