/* Components that a few samples make. */

import { groupedBy } from "../core/grouping.js";
import { decreasingOrder, mean, sum } from "../core/vector.js";
import { counted, listed, percent, printable } from "../core/words.js";
import type { Decomposition } from "../methods/decomposition.js";
import { medianDeviation, quantile } from "../stats/descriptive.js";

const LEAST_SAMPLES = 12;
const MOST_NAMED = 5;
/** In deviations from the median, as the median distance measures them. */
const FAR = 4;

interface FewSamples {
  readonly ids: readonly string[];
  /** Of the scores' variance. */
  readonly share: number;
}

/** The outliers that hold most of a component's variance, if they are at most 5 and a tenth of the samples. */
export function fewSamplesOf(
  { scores, sampleIds }: Decomposition,
  k: number,
): FewSamples | undefined {
  if (scores.rows < LEAST_SAMPLES) return undefined;
  const own = scores.column(k);
  const [center, median] = [mean(own), quantile(own, 0.5)];
  const limit = FAR * medianDeviation(own, median);
  const gaps = own.map((x) => (x - center) ** 2);
  const widest = gaps.reduce((a, b) => Math.max(a, b));
  // Beside a sample that is far out, one with a twentieth of its square is no part of the story.
  const far = Array.from(own.keys()).filter(
    (j) => Math.abs(own[j] - median) > limit && 20 * gaps[j] > widest,
  );
  const ranked = decreasingOrder(far.map((j) => gaps[j])).map((i) => far[i]);
  const shareOf = (samples: readonly number[]): number =>
    sum(samples.map((j) => gaps[j])) / sum(gaps);
  const named =
    ranked.length <= Math.min(MOST_NAMED, scores.rows / 10) ? ranked : ranked.slice(0, 1);
  return shareOf(named) > 0.5
    ? { ids: named.map((j) => sampleIds[j]), share: shareOf(named) }
    : undefined;
}

export function describeFewSamples({ ids, share }: FewSamples): string {
  const [count, verb] =
    ids.length > 1 ? [counted(ids.length, "sample"), "have"] : ["one sample", "has"];
  return `rests on ${count}, ${listed(ids)}, which ${verb} ${percent(share)} of its scores' variance`;
}

/** For every such component but those `told` of already. Those of the same samples share a sentence. */
export function fewSampleSentences(
  fit: Decomposition,
  told: ReadonlySet<string> = new Set(),
): string[] {
  const found = fit.componentNames.flatMap((component, k) => {
    const few = told.has(component) ? undefined : fewSamplesOf(fit, k);
    return few ? { component, ...few } : [];
  });
  const sentences = [...groupedBy(found, ({ ids }) => listed(ids.toSorted()))].map(([ids, own]) =>
    own.length > 1
      ? `${listed(own.map(({ component }) => component))} rest on ${ids}, with over half of their scores' variance.`
      : `${own[0].component} ${describeFewSamples(own[0])}.`,
  );
  return sentences.length > 0 ? [printable(sentences.join(" "))] : [];
}
