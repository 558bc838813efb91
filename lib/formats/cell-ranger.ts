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
  await run.checkpoint();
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
  const texts = (await readWholeText(file, run)).split("\n");
  const [ids, types, lines]: [string[], string[], number[]] = [[], [], []];
  await run.inPieces(texts.length, 500, (first, end) => {
    for (let i = first; i < end; i++) {
      if (!texts[i].trim()) continue;
      const [id, , type = ""] = texts[i].split("\t");
      ids.push(id);
      types.push(type.trim());
      lines.push(i + 1);
    }
  });
  assertIdCount(ids.length, count, axis, { file });
  await run.checkpoint();
  return { labels: labelsFrom(ids, axis, (i) => ({ file, line: lines[i] })), types };
}
