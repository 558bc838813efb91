/* What Cell Ranger puts beside a Matrix Market file: features.tsv or genes.tsv, and barcodes.tsv. */

import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { examples } from "../core/words.js";
import { type Annotation, groupByType } from "./feature-types.js";
import { readLabelsBeside } from "./id-files.js";
import { type Axis, assertIdCount, type Labels, labelsFrom } from "./labeled-matrix.js";
import type { Shape } from "./sparse.js";
import { readWholeText } from "./whole-text.js";

const MATRIX_NAME = /matrix\.mtx(\.gz)?$/i;

interface Listing {
  readonly labels: Labels;
  /** Each row's third cell. */
  readonly types?: readonly string[];
}

export async function matrixFileIn(folder: string): Promise<string> {
  const found = (await readdir(folder)).filter((name) => MATRIX_NAME.test(name) && name[0] !== ".");
  if (found.length === 1) return join(folder, found[0]);
  throw new InputError(
    "UNSUPPORTED_FORMAT",
    found.length === 0
      ? "It is a folder without a matrix.mtx."
      : `It holds several matrices: ${examples(found)}.`,
    "Give the path of one file, or of a Cell Ranger folder such as filtered_feature_bc_matrix.",
    { file: folder },
  );
}

/** Without Cell Ranger's files, the IDs come from the lists that a .npy would have. */
export async function readAnnotation(
  file: string,
  [rows, columns]: Shape,
  run: Run,
): Promise<Annotation> {
  const features = await readListing(file, /^(features|genes)\.tsv(\.gz)?$/i, "feature", rows, run);
  const { labels: samples } = await readListing(
    file,
    /^barcodes\.tsv(\.gz)?$/i,
    "sample",
    columns,
    run,
  );
  return { samples, ...groupByType(features.labels, features.types) };
}

async function readListing(
  matrixFile: string,
  name: RegExp,
  axis: Axis,
  count: number,
  run: Run,
): Promise<Listing> {
  const prefix = basename(matrixFile).replace(MATRIX_NAME, "");
  const siblings = MATRIX_NAME.test(matrixFile) ? await readdir(dirname(matrixFile)) : [];
  const sibling = siblings.find(
    (own) => own.startsWith(prefix) && name.test(own.slice(prefix.length)),
  );
  if (!sibling) return { labels: await readLabelsBeside(matrixFile, axis, count) };

  const file = join(dirname(matrixFile), sibling);
  const rows = (await readWholeText(file, run))
    .split("\n")
    .map((text, i) => ({ line: i + 1, cells: text.split("\t").map((cell) => cell.trim()) }))
    .filter(({ cells }) => cells.some(Boolean));
  assertIdCount(rows.length, count, axis, { file });
  const ids = rows.map(({ cells }) => cells[0]);
  return {
    labels: labelsFrom(ids, axis, (i) => ({ file, line: rows[i].line })),
    types: rows.map(({ cells }) => cells[2] ?? ""),
  };
}
