import { readFile } from "node:fs/promises";
import { ifPresent, reading } from "../core/files.js";
import { hasPlainLines, IdList } from "./id-list.js";
import {
  type Axis,
  assertIdCount,
  assertWithinLimit,
  type Labels,
  positionalLabels,
} from "./labeled-matrix.js";
import { decodeText } from "./text.js";

/** X.features.txt or X.samples.txt, for X.npy, X.npz or X.mtx. */
export function idListPath(file: string, axis: Axis): string {
  return `${file.replace(/\.(np[yz]|mtx(\.gz)?)$/i, "")}.${axis}s.txt`;
}

export async function readIdLists(
  matrixFile: string,
  rows: number,
  columns: number,
): Promise<{ features: Labels; samples: Labels }> {
  const [features, samples] = await Promise.all([
    readLabelsBeside(matrixFile, "feature", rows),
    readLabelsBeside(matrixFile, "sample", columns),
  ]);
  return { features, samples };
}

/** Positions, if the list is not there. */
export async function readLabelsBeside(
  matrixFile: string,
  axis: Axis,
  count: number,
): Promise<Labels> {
  assertWithinLimit(count, axis, { file: matrixFile });
  const file = idListPath(matrixFile, axis);
  const bytes = await reading(file, () => ifPresent(readFile(file)));
  if (!bytes) return positionalLabels(count, { file: matrixFile });

  const lines = (): string[] =>
    decodeText(bytes, { file })
      .split(/\r\n?|\n/)
      .map((line) => line.trim());
  const isTidy = hasPlainLines(bytes) && bytes.at(-1) === 0x0a;
  const ids = isTidy ? IdList.fromLines(bytes) : IdList.of(lines().filter(Boolean));
  assertIdCount(ids.length, count, axis, { file });
  const lineOf = (index: number): number => {
    let seen = 0;
    return 1 + lines().findIndex((line) => line && seen++ === index);
  };
  return { ids, locate: (index) => ({ file, line: lineOf(index) }) };
}
