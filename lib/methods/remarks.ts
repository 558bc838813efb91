/* Each method's own findings, in sentences. */

import { counted, grouped, percent } from "../core/words.js";
import { range, sum } from "../linalg/vector.js";
import type { CcaDetails } from "./cca.js";
import type { Decomposition } from "./decomposition.js";
import type { IclusterDetails } from "./icluster.js";
import type { JiveDetails } from "./jive.js";
import type { RankEvidence } from "./multiblock/study.js";
import type { ParafacDetails } from "./parafac.js";

function dimensions({ rmt, jointRmt }: RankEvidence): string[] {
  if (!jointRmt) return [];
  const own = Object.entries(rmt).map(([name, { dimension }]) => `, ${dimension} in ${name}`);
  return [
    `RMT finds ${counted(jointRmt.dimension, "dimension")} in the blocks together${own.join("")}.`,
  ];
}

export function jiveRemarks({ details }: Decomposition<JiveDetails>): string[] {
  const { owners, varianceSplit } = details;
  const count = (owner: string | null): string =>
    counted(owners.filter((own) => own === owner).length, "component");
  const splits = Object.entries(varianceSplit).map(
    ([name, { joint, individual, residual }]) =>
      `Of the variance of ${name}, ${percent(joint, 1)} is joint (${count(null)}), ${percent(individual, 1)} is its own (${count(name)}), and ${percent(residual, 1)} is left.`,
  );
  return [...dimensions(details), ...splits];
}

export function parafacRemarks({
  details,
  blocks,
  scores,
}: Decomposition<ParafacDetails>): string[] {
  const isInformative = scores.columns <= Object.keys(blocks).length;
  return [
    ...dimensions(details),
    `The model explains ${percent(details.rSquared, 1)} of the sum of squares, from the best of ${counted(details.rSquaredOfStarts.length, "start")}.`,
    ...(isInformative
      ? [`Its core consistency is ${details.coreConsistency.toFixed(0)}, of at most 100.`]
      : []),
  ];
}

export function iclusterRemarks({ details, clustering }: Decomposition<IclusterDetails>): string[] {
  const { pod, grid, nonZero, lambda } = details;
  const sizes =
    clustering?.centers.map(
      (_, c) => clustering.labels.filter((label) => label === c + 1).length,
    ) ?? [];
  const choice = grid.length > 0 ? `, chosen from ${grid.length} fits` : "";
  return [
    ...dimensions(details),
    `The clusters have ${sizes.map(grouped).join(", ")} samples${choice}. Their POD is ${pod.toFixed(3)}, where 0 is wholly apart.`,
    ...Object.entries(nonZero).map(
      ([name, counts]) =>
        `In ${name}, λ = ${lambda[name].toPrecision(3)} leaves the factors ${counts.map(grouped).join(" / ")} features.`,
    ),
  ];
}

export function ccaRemarks({
  details,
  componentNames,
  options,
}: Decomposition<CcaDetails>): string[] {
  const { correlations, significance, tuning, nonZero } = details;
  const leading = correlations.slice(0, 5).map((correlation) => correlation.toFixed(3));
  const remarks = [...dimensions(details), `The leading correlations are ${leading.join(", ")}.`];
  if (tuning) remarks.push(`Permutations chose the penalty ${Number(options.penalty).toFixed(3)}.`);
  for (const [name, counts] of Object.entries(nonZero ?? {})) {
    remarks.push(
      `In ${name}, a component has ${counted(Math.round(sum(counts) / counts.length), "weight")} on average.`,
    );
  }
  if (significance) {
    const passed = range(componentNames.length).filter((k) => significance.significant[k]);
    const which = passed.length > 0 ? passed.map((k) => k + 1).join(", ") : "none";
    remarks.push(
      `Components that covary more than in any permutation (of ${grouped(significance.permutedCovariances.length)}): ${which}.`,
    );
  }
  return remarks;
}
