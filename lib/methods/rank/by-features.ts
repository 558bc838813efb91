/* The count for many samples of few features. The bulk rule runs with the two sides exchanged, on the features' Gram matrix. */

import type { Run } from "../../core/run.js";
import { inverseRoot, range } from "../../core/vector.js";
import { eigenvalues } from "../../linalg/eigen.js";
import { Matrix } from "../../linalg/matrix.js";
import type { DataMatrix } from "../../prepare/data-matrix.js";
import { featureGram } from "../../prepare/gram.js";
import { fitBulk, usualOf } from "./bulk.js";
import { papersCount } from "./paper.js";
import type { Spectrum } from "./spectrum.js";
import { meanDirection } from "./whitening.js";

/** A sample takes a component of its own once its squares exceed the usual by √(samples/features) of them. It may have this share of that. */
const HARMLESS = 0.5;

/** Of standardised blocks: each one's spectrum, and last that of all together. */
export async function bulkSpectraByFeatures(
  xs: readonly DataMatrix[],
  samples: number,
  centersSamples: boolean,
  run: Run,
): Promise<Spectrum[]> {
  const heights = xs.map(({ rows }) => rows);
  const gram = await featureGram(xs, run, (band) => {
    for (const part of band.splitRows(heights)) shrinkOutliers(part, samples);
  });
  const owners = heights.flatMap((height, t) => range(height).fill(t));
  const all = range(xs.length);
  return run
    .quiet()
    .mapSerial(
      [...all.map((t) => [t]), ...(xs.length > 1 ? [all] : [])],
      async (members, quiet) => {
        const varying = range(gram.rows).filter(
          (i) => members.includes(owners[i]) && gram.get(i, i) > 0,
        );
        const levels = centersSamples ? members : [];
        const lost = Matrix.build(
          varying.length,
          levels.length,
          (i, c) => +(owners[varying[i]] === levels[c]),
        );
        const problem = {
          gram: gram.pickRows(varying).pickColumns(varying),
          features: samples,
          lost,
        };
        return (await fitBulk(problem, quiet)).spectrum;
      },
    );
}

function shrinkOutliers(band: Matrix, samples: number): void {
  const squares = band.columnSquares();
  const most = usualOf(squares) * (1 + HARMLESS * Math.sqrt(samples / band.rows));
  band.scaleColumns(squares.map((own) => (own > most ? Math.sqrt(most / own) : 1)));
}

/** Of blocks with centred features, stacked. */
export async function papersSpectrumByFeatures(
  xs: readonly DataMatrix[],
  lost: number,
  run: Run,
): Promise<Spectrum> {
  const gram = await featureGram(xs, run, (band) => {
    const ones = meanDirection(band.rows);
    band.addProduct(ones, ones.transposedTimes(band), -1 / band.rows);
    band.scaleColumns(
      band.columnSquares().map((own) => inverseRoot((own * band.rows) / (band.rows - 1))),
    );
  });
  return papersCount(await eigenvalues(gram, run.quiet()), gram.rows, xs[0].columns, lost);
}
