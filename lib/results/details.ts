/* The `details` of each method, as result.json holds them. docs/results.md says what they mean. */

import * as v from "valibot";

const numbers = v.array(v.number());
const rows = v.array(numbers);
const byBlock = <Schema extends v.GenericSchema>(
  schema: Schema,
): v.RecordSchema<v.StringSchema<undefined>, Schema, undefined> => v.record(v.string(), schema);

const spectrum = v.object({ dimension: v.number(), upperEdge: v.number(), eigenvalues: numbers });
const spectra = { rmt: byBlock(spectrum), jointRmt: v.optional(spectrum) };

const tensor = v.object({
  modes: v.array(
    v.object({
      name: v.string(),
      levels: v.array(v.string()),
      eigenvalues: numbers,
      mixing: rows,
      unmixing: rows,
    }),
  ),
  sampleEigenvalues: numbers,
  rmt: spectra.rmt,
});

const trial = {
  clusters: v.number(),
  lambda: byBlock(v.number()),
  pod: v.number(),
  nonZero: byBlock(numbers),
  converged: v.boolean(),
};

export const DETAILS: Readonly<Record<string, v.GenericSchema>> = {
  tpca: tensor,
  tica: tensor,
  mcia: v.object({
    eigenvalues: numbers,
    blockWeights: byBlock(numbers),
    blockVariances: byBlock(v.number()),
    history: rows,
    rmt: v.optional(spectra.rmt),
  }),
  jive: v.object({
    owners: v.array(v.nullable(v.string())),
    varianceSplit: byBlock(
      v.object({ joint: v.number(), individual: v.number(), residual: v.number() }),
    ),
    blockScales: byBlock(v.number()),
    singularValues: numbers,
    ...spectra,
  }),
  parafac: v.object({
    blockWeights: byBlock(numbers),
    featureNorms: numbers,
    residualSquares: v.number(),
    rSquared: v.number(),
    rSquaredOfStarts: numbers,
    coreConsistency: v.number(),
    degenerate: v.array(v.string()),
    ...spectra,
  }),
  icluster: v.object({ ...trial, grid: v.array(v.object(trial)), ...spectra }),
  cca: v.object({
    covariances: numbers,
    correlations: numbers,
    nonZero: v.optional(byBlock(numbers)),
    significance: v.optional(
      v.object({ pValues: numbers, significant: v.array(v.boolean()), permutedCovariances: rows }),
    ),
    tuning: v.optional(
      v.array(
        v.object({
          penalty: v.number(),
          correlation: v.number(),
          z: v.number(),
          pValue: v.number(),
        }),
      ),
    ),
    ...spectra,
  }),
};
