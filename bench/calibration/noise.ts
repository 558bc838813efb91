/* Synthetic blocks: noise of the kinds that real studies have, and sources planted in it. */

import { Matrix } from "tensomics/linalg";
import type { Draws } from "./draws.js";

export interface Noise {
  readonly draw: (draws: Draws, features: number, samples: number) => Matrix;
  /** So many features tell as much as one independent one. */
  readonly redundancy: number;
}

const NEIGHBOURS = 5;

export const NOISES = {
  Gaussian: {
    redundancy: 1,
    draw: (draws, p, n) => draws.normals(p, n).scaleRows(unequal(draws, p, 1)),
  },
  "Beta-like": {
    redundancy: 1,
    draw(draws, p, n) {
      const levels = draws.list(p, () => (draws.uniform() < 0.5 ? -2.5 : 2.5) + draws.normal());
      const spreads = unequal(draws, p, 0.4);
      const logit = (i: number): number => levels[i] + 0.4 * spreads[i] * draws.normal();
      return Matrix.build(p, n, (i) => 1 / (1 + Math.exp(-logit(i))));
    },
  },
  Count: {
    redundancy: 1,
    draw(draws, p, n) {
      const [rates, dispersion, poisson] = [
        unequal(draws, p, 1.5),
        draws.gamma(3),
        draws.poisson(),
      ];
      return Matrix.build(p, n, (i) => poisson(2 * rates[i] * dispersion()));
    },
  },
  "Heavy-tailed": {
    redundancy: 1,
    draw(draws, p, n) {
      // Student's t with 3 degrees of freedom.
      const precision = draws.gamma(1.5);
      return Matrix.build(p, n, () => draws.normal() / Math.sqrt(precision()));
    },
  },
  "Locally correlated": {
    redundancy: 1 + (NEIGHBOURS - 1) / 4,
    draw(draws, p, n) {
      const common = draws.normals(Math.ceil(p / NEIGHBOURS), n);
      return Matrix.build(
        p,
        n,
        (i, j) => draws.normal() + common.get(Math.floor(i / NEIGHBOURS), j),
      );
    },
  },
  "Sample-dependent": {
    redundancy: 1,
    draw(draws, p, n) {
      const spreads = unequal(draws, n, 0.3).with(0, 3);
      return draws
        .normals(p, n)
        .scaleColumns(spreads)
        .scaleRows(unequal(draws, p, 1));
    },
  },
} satisfies Record<string, Noise>;

function unequal(draws: Draws, count: number, spreadOfLogs: number): number[] {
  return draws.list(count, () => Math.exp(spreadOfLogs * draws.normal()));
}

/** The kinds, one after another over the runs. */
export function noiseFor(run: number): Noise {
  const kinds = Object.values(NOISES);
  return kinds[run % kinds.length];
}

/**
 * Noise, and a source for each column of the scores. A strength of 1 is the limit of detection: a
 * variance of 1/√(np) of the noise's, for n samples and p independent features.
 */
export function planted(
  draws: Draws,
  noise: Noise,
  features: number,
  scores: Matrix,
  strengths: readonly number[],
  loadings: Matrix = draws.normals(features, strengths.length),
): Matrix {
  const samples = scores.rows;
  const block = noise.draw(draws, features, samples);
  const means = block.times(Matrix.build(samples, 1, () => 1 / samples)).data;
  const spreads = block
    .rowProducts(block)
    .map((squares, i) => Math.sqrt(Math.max(0, squares - samples * means[i] ** 2) / (samples - 1)));
  const limit = Math.sqrt(noise.redundancy / (samples * features));
  const sizes = strengths.map((strength) => Math.sqrt(strength * limit));
  return block.addProduct(
    loadings.copy().scaleRows(spreads).scaleColumns(sizes),
    scores.transposed(),
  );
}

/** From the weakest to the strongest, in equal ratios. */
export function strengthsOf(count: number, weakest: number, strongest: number): number[] {
  const ratio = (strongest / weakest) ** (1 / Math.max(1, count - 1));
  return Array.from({ length: count }, (_, k) => weakest * ratio ** k);
}

/** Loadings of mean square 1, of which only this share is not 0. */
export function sparseLoadings(
  draws: Draws,
  features: number,
  count: number,
  share: number,
): Matrix {
  return Matrix.build(features, count, () =>
    draws.uniform() < share ? draws.normal() / Math.sqrt(share) : 0,
  );
}
