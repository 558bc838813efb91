/* What is done to a block between reading and joining: repeats, lists to keep or drop, and transforms. */

import * as v from "valibot";
import { described, oneOf, perBlock, type Resolved, text } from "../core/options.js";
import { REPEAT_RULES } from "./repeats.js";
import { TRANSFORM_NAMES } from "./rewrite.js";

const ID_LIST = "the path of a list of IDs, or an array of them";
const idList = v.pipe(
  v.custom<string | readonly string[]>(
    (x) => typeof x === "string" || v.is(v.array(v.string()), x),
    ID_LIST,
  ),
  v.metadata({ syntax: "idList" }),
);

export const curationOptions = v.strictObject({
  samples: described(
    v.optional(text("SHEET")),
    "a sample sheet, which can map each block's arrays to their subjects",
  ),
  subject: described(v.optional(text("COLUMN")), "the sheet's column that names the subjects"),
  splitBy: described(
    v.optional(text("COLUMN")),
    "the sheet's column, such as tissue, that cuts a file into blocks",
  ),
  keepSamples: described(v.optional(idList), "use only these samples"),
  dropSamples: described(v.optional(idList), "leave out these samples"),
  keepFeatures: described(perBlock(idList), "use only these features"),
  dropFeatures: described(perBlock(idList), "leave out these features"),
  duplicates: described(
    perBlock(oneOf(REPEAT_RULES)),
    "what to take of a repeated feature, or of EPICv2's replicate probes (default: refuse)",
  ),
  replicates: described(
    perBlock(oneOf(REPEAT_RULES)),
    "what to take of a repeated sample, or of a TCGA sample's aliquots (default: refuse)",
  ),
  transform: described(
    perBlock(oneOf(TRANSFORM_NAMES)),
    "turn beta values into M-values, or x into log(1 + x)",
  ),
});

/** For one block. */
export type Curation = Resolved<v.InferOutput<typeof curationOptions>>;
