/* While several methods analyse one dataset, a pass that two of them need is made once. */

import { isDeepStrictEqual } from "node:util";
import type { Storage, View } from "../native/addon.js";
import { contentsOf, type Dataset } from "./dataset.js";

interface Entry {
  readonly kind: string;
  readonly views: readonly View[];
  readonly result: unknown;
}

export interface PassMemory {
  readonly entries: Entry[];
  /** How many passes it has spared. */
  spared: number;
}

const memories = new WeakMap<Storage, PassMemory>();

export async function withPassMemory<Result>(
  dataset: Dataset,
  work: (memory: PassMemory) => Promise<Result>,
): Promise<Result> {
  const storages = contentsOf(dataset).blocks.map(({ storage }) => storage);
  const memory: PassMemory = { entries: [], spared: 0 };
  for (const storage of storages) memories.set(storage, memory);
  try {
    return await work(memory);
  } finally {
    for (const storage of storages) memories.delete(storage);
  }
}

/** No caller may change what it gets. Outside `withPassMemory`, it just makes the pass. */
export async function once<Result>(
  kind: string,
  views: readonly View[],
  pass: () => Promise<Result>,
): Promise<Result> {
  const memory = memories.get(views[0].storage);
  const known = memory?.entries.find(
    (entry) =>
      entry.kind === kind &&
      entry.views.length === views.length &&
      entry.views.every((view, t) => isSameView(view, views[t])),
  );
  if (!memory || !known) return remember(kind, views, await pass());
  memory.spared++;
  return known.result as Result;
}

/** For a result that came by the way. */
export function remember<Result>(kind: string, views: readonly View[], result: Result): Result {
  memories.get(views[0].storage)?.entries.push({ kind, views, result });
  return result;
}

/** Lets a copy of a block share its memory. */
export function inherit(copy: View, original: View): View {
  const memory = memories.get(original.storage);
  if (memory) memories.set(copy.storage, memory);
  return copy;
}

function isSameView(a: View, b: View): boolean {
  const fields = Object.keys({ ...a, ...b }) as (keyof View)[];
  return a.storage === b.storage && fields.every((field) => isDeepStrictEqual(a[field], b[field]));
}
