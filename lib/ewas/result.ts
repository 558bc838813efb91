import type { Warning } from "../core/errors.js";
import type { RunOptions } from "../core/run.js";
import type { Variable } from "../dataset/sheet/variables.js";
import type { BlockFeatures } from "../interpret/block-loadings.js";
import type { Enrichment } from "../interpret/enrichment.js";
import type { Association } from "../interpret/outcomes.js";
import type { Matrix } from "../linalg/matrix.js";
import type { InputReport } from "../prepare/select.js";
import type { AcrossTests } from "./across.js";
import type { Region } from "./regions.js";
import type { Statistics } from "./statistics.js";

/** One column of the sheet, tested in every feature of one block. */
export interface EwasTest {
  readonly block: string;
  readonly column: string;
  readonly featureIds: readonly string[];
  /** The same IDs, with their places in the manifest. */
  readonly features: BlockFeatures;
  /** Those that have the column and every covariate, and the column's values for them. */
  readonly sampleIds: readonly string[];
  readonly tested: Variable;
  readonly samplesLeftOut: number;
  /** Each with how it was taken. */
  readonly covariates: readonly string[];
  /** How many independent groups the samples form, and the columns that say so. */
  readonly subjects: number;
  readonly relatedBy: readonly string[];
  /** Whether the usual variance depended on the mean. */
  readonly hasTrend: boolean;
  /** Samples × hidden variables, each standardised, and their tests against the sheet. */
  readonly hidden: Matrix;
  /** The share of the features that would be significant without them, by the ordinary t or F. */
  readonly unadjustedShare: number;
  readonly hiddenAssociations: readonly Association[];
  /** With a manifest, and with sets. */
  readonly regions?: readonly Region[];
  readonly enrichment?: readonly Enrichment[];
  /** For a block's first few columns: the rows of the strongest features, and their values. */
  readonly leading?: { readonly rows: readonly number[]; readonly values: Matrix };
  /** It needs no open dataset. Of many columns, each table is made when it is asked for, to save memory. */
  statistics(options?: RunOptions): Promise<Statistics>;
}

export interface Ewas {
  /** By block, then by column. */
  readonly tests: readonly EwasTest[];
  /** For each column that was tested in several tissues of the same subjects. */
  readonly across: readonly (AcrossTests & { readonly column: string })[];
  readonly options: Readonly<Record<string, unknown>>;
  readonly inputs: readonly InputReport[];
  readonly warnings: readonly Warning[];
}
