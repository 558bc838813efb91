/* Whether a table's rows are its features or its samples, as far as their IDs tell. */

import { InputError, type Place, type Warning } from "../../core/errors.js";
import { counted, examples, optionName } from "../../core/words.js";
import { transposedLayout } from "../../native/storage.js";
import type { LabeledMatrix, Labels, Orientation } from "../labeled-matrix.js";
import { shareOf } from "./dialect.js";

const FEATURE_ID =
  /^(cg\d{6}|ch\.\w+\.\d|rs\d{3}|ENS[A-Z]{0,4}[GTP]\d{6}|ILMN_\d|MIMAT\d|[NX][MRP]_\d{4}|(hsa|mmu)[-.]|A_\d\d_P|chr[\dXY]+[:_.-]\d|(gene|probe|feature|cpg|protein|peak|cg|g|f)[ ._-]?\d+$)|_at$|^[a-z][\w-]*\|\d+$/i;
const SAMPLE_ID =
  /^(GSM\d{3}|TCGA[-.]|GTEX[-.]|TARGET[-.]|[SED]R[RXS]\d{5}|X?\d{10,12}_R\d\dC\d\d|(sample|cell|patient|subject|donor|s)[ ._-]?\d+$)|(^|[^a-z])[ACGT]{14,}([^a-z]|$)/i;
/** Any long list of gene symbols has some of these. */
const COMMON_GENE =
  /^(A1BG|A2M|ACTB|AKT1|APOE|BRCA1|CD4|CD19|EGFR|GAPDH|MALAT1|MYC|PTEN|RPL13|TP53|XIST)$/im;
const NAMES_FEATURES =
  /gene|probe|feature|cpg|protein|symbol|ref$|transcript|mirna|peak|metabolite/i;
const NAMES_SAMPLES = /sample.?(id|name)|patient|subject|individual|donor|barcode|^cell/i;
/** Xena heads its features so, and others their samples. */
const NAMES_EITHER = /^(xena.)?samples?$/i;

/** So many IDs on the longer side are most likely features. */
const MANY = 1000;
const JUDGED_IDS = 50;

/** Takes the matrix as it lies in the file, with its rows as the features. `corner` names the rows' IDs. */
export function oriented(
  matrix: LabeledMatrix,
  corner: string,
  given: Orientation | undefined,
  place: Place,
): LabeledMatrix {
  const orientation = given ?? fromIds(matrix, corner);
  if (orientation === "samples-in-rows") return transposed(matrix);
  const { rows, columns } = matrix.storage;
  const isEither = NAMES_EITHER.test(corner);
  if (orientation || (columns <= rows && !isEither)) return matrix;

  const doubt = `It has ${counted(rows, "row")} (${firstOf(matrix.features)}) and ${counted(columns, "column")} (${firstOf(matrix.samples)}), and their IDs do not tell which are the samples.`;
  const remedy = `Set ${optionName("orientation")} to "features-in-rows" or "samples-in-rows".`;
  const isUnlikely = isEither ? rows < Math.max(columns, MANY) : columns >= MANY;
  if (isUnlikely) throw new InputError("AMBIGUOUS_FORMAT", doubt, remedy, place);
  const warning: Warning = {
    code: "ORIENTATION_ASSUMED",
    message: `${place.file}: ${doubt} The columns were taken. ${remedy}`,
  };
  return { ...matrix, warnings: [...matrix.warnings, warning] };
}

function transposed(matrix: LabeledMatrix): LabeledMatrix {
  const { storage, features, samples } = matrix;
  return {
    ...matrix,
    storage: transposedLayout(storage),
    features: samples,
    samples: features,
    orientation: "samples-in-rows",
  };
}

function fromIds(
  { features: ofRows, samples: ofColumns }: LabeledMatrix,
  corner: string,
): Orientation | undefined {
  const lean = likeFeatures(ofRows) - likeFeatures(ofColumns);
  if (lean !== 0) return lean > 0 ? "features-in-rows" : "samples-in-rows";
  if (NAMES_FEATURES.test(corner)) return "features-in-rows";
  return NAMES_SAMPLES.test(corner) ? "samples-in-rows" : undefined;
}

/** 1 for IDs like features', −1 for IDs like samples', and 0 if they do not say. */
function likeFeatures({ ids }: Labels): number {
  const first = ids.first(JUDGED_IDS);
  if (shareOf(first, (id) => SAMPLE_ID.test(id)) > 0.5) return -1;
  return +(shareOf(first, (id) => FEATURE_ID.test(id)) > 0.5 || COMMON_GENE.test(ids.toText()));
}

function firstOf({ ids }: Labels): string {
  return examples(ids.first(3), 2);
}
