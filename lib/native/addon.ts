/* The addon's functions, as native/bindings defines them. Each checks all of its arguments. */

/** Row-major. */
export interface Dense {
  readonly rows: number;
  readonly columns: number;
  readonly data: Float64Array;
}

export type FileHandle = { readonly __brand: "MappedFile" };

interface Layout {
  readonly rows: number;
  readonly columns: number;
  readonly singlePrecision: boolean;
  readonly columnMajor: boolean;
}

/** Row i's entries run from pointers[i] to pointers[i + 1]. No row has a column twice. */
export interface SparseStorage extends Layout {
  readonly pointers: Int32Array;
  readonly indices: Int32Array;
  readonly values: Float64Array | Float32Array;
}

/** A matrix where it lies. An array must be one that no other code can detach. */
export type Storage<File = FileHandle> =
  | SparseStorage
  | (Layout &
      (
        | { readonly file: File; readonly offset: number }
        | { readonly values: Float64Array | Float32Array }
      ));

/**
 * A stored matrix as a pass sees it. Entry (i, j) is (x − center[i])·scale[i] − weight[i]·shift[j], where x
 * is what is stored at (rowIndex[i], columnIndex[j]) less entry (i, j) of coefficients·design, or is fill[i] where that is NaN.
 */
export interface View {
  readonly storage: Storage;
  readonly rowIndex?: Int32Array;
  readonly columnIndex?: Int32Array;
  readonly fill?: Float64Array;
  readonly center?: Float64Array;
  readonly scale?: Float64Array;
  readonly weight?: Float64Array;
  readonly shift?: Float64Array;
  /** Rows × terms, and terms × columns. */
  readonly coefficients?: Float64Array;
  readonly design?: Float64Array;
}

/** native/kernels/passes.h gives the formula of each. */
export type Moment = "second" | "squared" | "normWeighted" | "pairProducts" | "fourthPowers";

export interface Product {
  readonly a: Dense;
  readonly b: Dense;
  readonly transposeA: boolean;
  readonly transposeB: boolean;
  readonly out: Float64Array;
}

export interface RowFault {
  readonly kind: "ragged" | "text" | "infinite" | "quote" | "comment";
  /** The index of the cell at fault; for a ragged row, how many it has. */
  readonly column: number;
  readonly cell: string;
}

export interface ParsedRows {
  /** For each text column: its cells, each followed by a line feed. */
  readonly texts: readonly Uint8Array[];
  /** The line of each row, from 0. */
  readonly rowLines: Int32Array;
  /** Lines read; with a fault or the end mark, the line that has it. */
  readonly lines: number;
  readonly hasEnded: boolean;
  readonly fault?: RowFault;
}

export interface FeatureMoments {
  /** For each feature, how many of its values are missing. */
  readonly missing: Float64Array;
  /** Of the values present. Not finite if there are none, or if one is infinite. */
  readonly means: Float64Array;
  /** The sum of their squared deviations from that mean. */
  readonly squares: Float64Array;
  /** Its least value, or 0 if that is less. */
  readonly lowest: Float64Array;
  readonly missingBySample: Float64Array;
  /** Of each sample's values that are present. */
  readonly sampleSums: Float64Array;
}

/** Of each feature's least squares over the samples that it has. */
export interface Residuals {
  readonly missing: Float64Array;
  /** 0 if only rounding is left. */
  readonly squares: Float64Array;
  /** Their degrees of freedom. */
  readonly freedom: Float64Array;
}

/** What each job takes. It adds to its sums, and overwrites its other outputs. */
export interface JobRequests {
  gram: {
    blocks: readonly View[];
    sums: readonly { gram?: Float64Array; columnSums: Float64Array }[];
    innerProducts: Float64Array;
  };
  project: {
    blocks: readonly View[];
    basis: Dense;
    targets: readonly {
      offset: Float64Array;
      out: Float64Array;
      aside?: Float64Array;
      squares?: Float64Array;
    }[];
    innerProducts: Float64Array;
  };
  projectTransposed: { block: View; basis: Dense; out: Float64Array };
  crossProduct: { x: View; y: View; sum: Float64Array };
  shuffledGrams: { block: View; factor: Dense; seed: number; sums: readonly Pick<Dense, "data">[] };
  transposedProduct: { block: View; factor: Dense; sum: Float64Array };
  gramProduct: { block: View; factor: Dense; sum: Float64Array };
  squares: { block: View; sum: Float64Array };
  rowSquares: { block: View; weights: Float64Array; out: Float64Array };
  groupByRow: {
    rowOfEntry: Int32Array;
    entries: Pick<SparseStorage, "indices" | "values">;
    out: Pick<SparseStorage, "pointers" | "indices" | "values">;
    singlePrecision: boolean;
  };
  mergeRepeats: Omit<SparseStorage, "rows" | "columnMajor"> & { unmerged: Int32Array };
  copy: { block: View; out: Float64Array };
  rowMoments: FeatureMoments & { block: View };
  regression: Residuals & {
    block: View;
    basis: Dense;
    factor: Dense;
    products: Float64Array;
    pairs?: Int32Array;
    losses?: Float64Array;
  };
  adjustment: {
    block: View;
    basis: Dense;
    toCoefficients: Dense;
    design: Float64Array;
    coefficients: Float64Array;
    fit: Residuals;
    moments: FeatureMoments;
  };
  modeMoments: {
    blocks: readonly View[];
    left: Dense;
    right: Dense;
    moment: Moment;
    modes: readonly { size: number; pairs?: Int32Array; sum: Float64Array }[];
  };
  dgemm: Product;
  eigen: { matrix: Float64Array; values: Float64Array; vectors: Float64Array };
  /** Between the columns. */
  pairDistances: { points: Dense; squared: boolean; out: Float64Array };
  jacobiSweep: {
    stack: Float64Array;
    axes: Float64Array;
    size: number;
    threshold: number;
    largestSine: Float64Array;
  };
  parseRows: {
    text: Uint8Array;
    delimiter: string;
    decimal: string;
    newline: string;
    /** A letter for each column: n for numbers, t for text, and any other to pass over it. */
    columns: string;
    /** If not empty: a line of one cell that starts with this ends the table. */
    endMark: string;
    missingMarks: readonly string[];
    values: Float64Array;
  };
  matchLines: { wanted: Uint8Array; among: Uint8Array; positions: Int32Array };
  sortLines: { text: Uint8Array; order: Int32Array };
  formatRows: {
    labels: readonly string[];
    values: Float64Array;
    endings: readonly string[];
    delimiter: string;
  };
}

interface JobResults {
  parseRows: ParsedRows;
  formatRows: Uint8Array;
}

export type JobName = keyof JobRequests;
export type JobResult<Name> = Name extends keyof JobResults ? JobResults[Name] : undefined;

export interface Job<Result> {
  readonly done: Promise<Result>;
  cancel(): void;
  progress(): number;
}

export type Jobs = {
  [Name in JobName]: (request: JobRequests[Name] & { threads: number }) => Job<JobResult<Name>>;
};

export interface Addon extends Jobs {
  reserveThreads(request: { threads: number }): void;
  /** Duplicates the descriptor. */
  mapFile(request: { descriptor: number; name: string }): FileHandle;
  /** It is valid while the handle is open. */
  descriptorOf(request: { file: FileHandle }): number;
  closeFile(request: { file: FileHandle }): void;
  /** Swaps them in one step; false, with nothing done, where the file system cannot. */
  exchangePaths(request: { first: string; second: string }): boolean;
  adviseLarge(request: { bytes: Uint8Array }): void;
  addProduct(request: Product & { factor: number }): void;
  /** In place, on and above the diagonal; false unless the matrix is positive definite. */
  invertPositive(request: { matrix: Float64Array; size: number }): boolean;
  /** Enters some rows; native/kernels/column_extremes.h describes the rest. */
  columnExtremes(request: {
    matrix: Dense;
    first: number;
    end: number;
    origins: Float64Array;
    positive: boolean;
    negative: boolean;
    leaders: Int32Array;
    powers: Float64Array;
  }): void;
  /** Where each line starts, and then where the last one ends. */
  lineStarts(request: { text: Uint8Array; starts: Int32Array }): void;
  countLines(request: { text: Uint8Array }): number;
  hasPlainLines(request: { text: Uint8Array }): boolean;
  /** Each is followed by a line feed. */
  splitCells(request: { line: string; delimiter: string }): string;
  blasInfo(request: object): { build: string; kernel: string };
}
