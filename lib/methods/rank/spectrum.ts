/* What a count of components rests on, as a result keeps it. */

import * as v from "valibot";
import { InputError } from "../../core/errors.js";
import { described, oneOf } from "../../core/options.js";
import { counted, optionName } from "../../core/words.js";
import type { NoiseLaw } from "../../stats/marchenko-pastur.js";

export const rankRule = described(
  v.optional(oneOf(["bulk", "paper"]), "bulk"),
  "count components above the noise as it is fitted, or as Teschendorff et al. 2018 assume it",
);

export type RankRule = v.InferOutput<typeof rankRule>;

export interface Spectrum {
  /** How many eigenvalues lie above the edge. */
  readonly dimension: number;
  /** The largest eigenvalue that noise would give. */
  readonly upperEdge: number;
  /** Decreasing; one for each sample or, with many samples and few features, for each feature. */
  readonly eigenvalues: readonly number[];
  /** Under the bulk rule: the law that was fitted to the eigenvalues below the edge. */
  readonly noise?: NoiseLaw;
  /** Where no rank rested on the count, and it was made on only this many of the block's features. */
  readonly sampledFeatures?: number;
  /** Where samples and features are both many, and the count was made on this many of the samples. */
  readonly sampledSamples?: number;
}

export interface RankEvidence {
  /** By block. */
  readonly rmt: Readonly<Record<string, Spectrum>>;
  /** Of the blocks together, where that gave the method a rank. */
  readonly jointRmt?: Spectrum;
}

/** A source of one block may be too weak to show in all together, and the other way round. */
export function largestDimension({ rmt, jointRmt }: RankEvidence): number {
  return Math.max(jointRmt?.dimension ?? 0, ...Object.values(rmt).map((own) => own.dimension));
}

export function dimensionRemarks({ rmt, jointRmt }: RankEvidence): string[] {
  const drawn = jointRmt?.sampledSamples;
  const ofDraw = drawn
    ? [
        `The components were counted on ${counted(drawn, "random sample")}; all of them may hold weaker ones too.`,
      ]
    : [];
  if (!jointRmt || Object.keys(rmt).length < 2) return ofDraw;
  const own = Object.entries(rmt).map(([name, { dimension }]) => `, ${dimension} in ${name}`);
  return [
    `RMT finds ${counted(jointRmt.dimension, "dimension")} in the blocks together${own.join("")}.`,
    ...ofDraw,
  ];
}

export function onlyNoise(test: string): InputError {
  return new InputError(
    "NO_COMPONENTS",
    `${test} finds no component above the noise in any block: there is only noise.`,
    `To decompose the data all the same, set ${optionName("components")}.`,
  );
}

/** Every method that counts keeps its spectra under these names. */
export function rankEvidenceOf({ details }: { readonly details: unknown }): Partial<RankEvidence> {
  return details as Partial<RankEvidence>;
}
