import { resolve } from "node:path";
import { InputError } from "../core/errors.js";
import { quoted } from "../core/words.js";
import type { LineBatch } from "./line-batches.js";

/**
 * In hexadecimal, as two of the three forms are not text: "X\n" or "B\n", then version 2 or 3 as an
 * integer.
 */
const BINARY = /^(580a0000000[23]|420a0[23]000000)/;
/** The version, that of the R that wrote it, and that of the oldest R that reads it. */
const ASCII = /^A\r?\n(2\r?\n\d{6}\r?\n131840|3\r?\n\d{6}\r?\n197888)\r?\n/;
const WORKSPACE = /^RD[XAB][23]\r?\n/;
/** xz, bzip2 and zstd, whose content we cannot see. */
const COMPRESSED = /^(fd377a585a00|425a683\d314159265359|28b52ffd)/;

const AS_TABLE = 'sep = "\\t", quote = FALSE, col.names = NA';

/** `start` has a character for each byte. */
export function isRData(start: string, file: string): boolean {
  return kindOf(Buffer.from(start, "latin1"), file) !== undefined;
}

/** Gives the line of R that exports it. */
export async function refuseRData(
  batches: AsyncGenerator<LineBatch>,
  file: string,
): Promise<never> {
  const { bytes }: LineBatch = (await batches.next()).value;
  const kind = kindOf(bytes.subarray(0, 32), file);
  // JSON's escapes are all R's too. R may run in another folder.
  const path = resolve(file);
  const line =
    kind === ".rds"
      ? `write.table(as.matrix(readRDS(${quoted(path)})), ${quoted(`${path}.tsv`)}, ${AS_TABLE})`
      : `local({ e <- new.env(); for (n in load(${quoted(path)}, e)) if (length(dim(e[[n]])) == 2) ` +
        `write.table(as.matrix(e[[n]]), paste(${quoted(path)}, make.names(n), "tsv", sep = "."), ${AS_TABLE}) })`;
  const what = kind === ".rds" ? "its matrix" : "each of its matrices";
  throw new InputError(
    "UNSUPPORTED_FORMAT",
    `It is an R ${kind} file.`,
    `Export ${what} as a table, in R: ${line}`,
    { file },
  );
}

function kindOf(start: Buffer, file: string): ".rds" | ".RData" | undefined {
  if (COMPRESSED.test(start.toString("hex"))) {
    if (/\.rds(\.(xz|bz2|zst))?$/i.test(file)) return ".rds";
    return /\.rda(ta)?(\.(xz|bz2|zst))?$/i.test(file) ? ".RData" : undefined;
  }
  const prefix = WORKSPACE.exec(start.toString("latin1"))?.[0] ?? "";
  const rest = start.subarray(prefix.length);
  if (!BINARY.test(rest.toString("hex")) && !ASCII.test(rest.toString("latin1"))) return undefined;
  return prefix ? ".RData" : ".rds";
}
