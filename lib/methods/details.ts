/* Parts for the schemas of the methods' `details`. docs/results.md says what the fields mean. */

import * as v from "valibot";

export const numbers = v.array(v.number());
export const numberRows = v.array(numbers);

export function byBlock<Schema extends v.GenericSchema>(
  schema: Schema,
): v.RecordSchema<v.StringSchema<undefined>, Schema, undefined> {
  return v.record(v.string(), schema);
}

const spectrum = v.object({
  dimension: v.number(),
  upperEdge: v.number(),
  eigenvalues: numbers,
  noise: v.optional(v.object({ size: v.number(), variance: v.number(), ratio: v.number() })),
  sampledFeatures: v.optional(v.number()),
  sampledSamples: v.optional(v.number()),
});

/** The entries of a `RankEvidence`. */
export const rankEvidence = { rmt: byBlock(spectrum), jointRmt: v.optional(spectrum) };
