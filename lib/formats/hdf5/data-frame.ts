/* AnnData's obs and var: a group of columns, or before version 0.7 one array of records. */

import type { Run } from "../../core/run.js";
import { quoted } from "../../core/words.js";
import type { Axis } from "../labeled-matrix.js";
import { type Hdf5File, WRITE_AGAIN } from "./file.js";
import { readTexts } from "./slices.js";

export interface DataFrame {
  readonly file: Hdf5File;
  /** The group of the AnnData object that it belongs to. */
  readonly root: string;
  readonly path: string;
  readonly axis: Axis;
}

export async function readIndex(frame: DataFrame, run: Run): Promise<string[]> {
  const { file, path } = frame;
  const [name] = file.isGroup(path) ? file.attribute(path, "_index") : file.array(path, 1).fields;
  const index = name === undefined ? name : await readColumn(frame, name, run);
  if (index) return index;
  throw file.fault("UNSUPPORTED_FORMAT", `${quoted(path)} has no index of names.`, WRITE_AGAIN);
}

/** As text, which is empty where a value is missing. */
export async function readColumn(
  frame: DataFrame,
  name: string,
  run: Run,
): Promise<string[] | undefined> {
  const { file, root, path, axis } = frame;
  const isRecords = !file.isGroup(path);
  if (isRecords ? !file.array(path, 1).fields.includes(name) : !file.has(`${path}/${name}`))
    return undefined;
  const column = isRecords
    ? await readTexts(file, path, axis, run, name)
    : await readEncoded(frame, `${path}/${name}`, run);
  // Before version 0.8, the categories lay apart from their codes.
  const holder = path.endsWith("/raw.var") ? "raw.cat" : "uns";
  const apart = isRecords ? `${root}/${holder}/${name}_categories` : `${path}/__categories/${name}`;
  return file.has(apart) ? decoded(column, await readTexts(file, apart, axis, run)) : column;
}

async function readEncoded(frame: DataFrame, path: string, run: Run): Promise<string[]> {
  const { file, axis } = frame;
  const list = (name: string): Promise<string[]> => readTexts(file, `${path}/${name}`, axis, run);
  if (!file.isGroup(path)) return readTexts(file, path, axis, run);
  if (file.has(`${path}/codes`))
    return decoded(await list("codes"), await readEncoded(frame, `${path}/categories`, run));
  const mask = await list("mask");
  return (await list("values")).map((value, i) => (mask[i] === "0" ? value : ""));
}

function decoded(codes: readonly string[], categories: readonly string[]): string[] {
  return codes.map((code) => categories[Number(code)] ?? "");
}
