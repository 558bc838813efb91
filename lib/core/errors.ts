import { basename } from "node:path";

/** Each code is explained in docs/errors.md. */
export type ErrorCode =
  | "AMBIGUOUS_FORMAT"
  | "AMBIGUOUS_SHEET"
  | "BAD_HEADER"
  | "BAD_ID"
  | "BAD_RESULT"
  | "BAD_SPARSE_MATRIX"
  | "BAD_SURVIVAL"
  | "BLOCK_MISMATCH"
  | "CONFOUNDED"
  | "DATASET_CLOSED"
  | "DUPLICATE_BLOCK"
  | "DUPLICATE_ID"
  | "EMPTY_INPUT"
  | "FEATURES_ABSENT"
  | "ID_COUNT_MISMATCH"
  | "INFINITE_VALUE"
  | "INPUT_CHANGED"
  | "INTERNAL"
  | "INTERRUPTED"
  | "INVALID_ARGUMENT"
  | "INVALID_OPTION"
  | "LIMIT_EXCEEDED"
  | "MISSING_VALUES"
  | "NO_BINARY"
  | "NO_COMMON_FEATURES"
  | "NO_COMMON_SAMPLES"
  | "NO_COMPONENTS"
  | "NO_PREDICTOR"
  | "NO_VARIANCE"
  | "NOT_A_NUMBER"
  | "NOT_FINITE"
  | "NUMERICAL_FAILURE"
  | "OUT_OF_MEMORY"
  | "OUTPUT_EXISTS"
  | "RAGGED_ROW"
  | "RANK_EXCEEDED"
  | "READ_FAILED"
  | "TOO_FEW_BLOCKS"
  | "TOO_FEW_SAMPLES"
  | "TRUNCATED_FILE"
  | "UNKNOWN_OPTION"
  | "UNSEEN_LEVEL"
  | "UNSUPPORTED_FORMAT"
  | "WRITE_FAILED";

/** Where a fault lies. Lines and columns count from 1. */
export interface Place {
  readonly file?: string;
  readonly block?: string;
  readonly line?: number;
  readonly column?: number;
  readonly feature?: string;
  readonly sample?: string;
}

/** Something to know about a result that is still right. Only the CLI prints these. */
export interface Warning {
  readonly code: string;
  readonly message: string;
  /** What to do about it, where something can be done. The message ends with it. */
  readonly remedy?: string;
}

export function warningOf(code: string, problem: string, remedy: string): Warning {
  return { code, message: `${problem} ${remedy}`, remedy };
}

/** Each message once, though several blocks gave it. */
export function distinctWarnings(warnings: readonly Warning[]): Warning[] {
  return [...new Map(warnings.map((own) => [own.message, own])).values()];
}

/** For a reader who lacks the options that the remedy names. */
export function withoutRemedy({ code, message, remedy }: Warning): Warning {
  return { code, message: remedy ? message.slice(0, -remedy.length - 1) : message };
}

/** The message reads "place: problem remedy". */
export class TensomicsError extends Error {
  override name = "TensomicsError";

  constructor(
    readonly code: ErrorCode,
    readonly problem: string,
    readonly remedy: string,
    readonly place: Place = {},
  ) {
    const where = describePlace(place);
    super(`${where ? `${where}: ` : ""}${problem} ${remedy}`);
  }
}

/** The input or the options are at fault, so the same call would fail again. */
export class InputError extends TensomicsError {
  override name = "InputError";
}

export function describePlace({ file, block, line, column, feature, sample }: Place): string {
  const parts = [
    file ?? (block && `block ${JSON.stringify(block)}`),
    line && `line ${line}`,
    column && `column ${column}`,
    feature && `feature ${JSON.stringify(feature)}`,
    sample && `sample ${JSON.stringify(sample)}`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function codeOf(error: unknown): unknown {
  return (error as { code?: unknown } | undefined)?.code;
}

/** A result is passed on, and its warnings need not tell in which folder a file was kept. */
export function withoutFolder(
  { message, ...rest }: Warning,
  file: string | null | undefined,
): Warning {
  return { ...rest, message: file ? message.replaceAll(file, () => basename(file)) : message };
}
