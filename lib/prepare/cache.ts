/* A pass that is needed twice is made once: within a fit, or by several methods on one dataset. */

import { isDeepStrictEqual } from "node:util";
import type { Dataset } from "../dataset/dataset.js";
import type { View } from "../native/addon.js";

export class PassCache {
  /** How many passes it has spared. */
  spared = 0;
  private readonly entries: { kind: string; views: readonly View[]; result: unknown }[] = [];

  /** No caller may change what it gets. */
  async once<Result>(
    kind: string,
    views: readonly View[],
    pass: () => Promise<Result>,
  ): Promise<Result> {
    const known = this.find(kind, views);
    if (!known) return this.remember(kind, views, await pass());
    this.spared++;
    return known.result as Result;
  }

  find(kind: string, views: readonly View[]): { result: unknown } | undefined {
    return this.entries.find(
      (entry) =>
        entry.kind === kind &&
        entry.views.length === views.length &&
        entry.views.every((view, t) => isSameView(view, views[t])),
    );
  }

  remember<Result>(kind: string, views: readonly View[], result: Result): Result {
    this.entries.push({ kind, views, result });
    return result;
  }
}

const shared = new WeakMap<Dataset, PassCache>();

/** While `work` lasts, all fits of the dataset have one cache. */
export async function withSharedCache<Result>(
  dataset: Dataset,
  work: (cache: PassCache) => Promise<Result>,
): Promise<Result> {
  const cache = new PassCache();
  shared.set(dataset, cache);
  return work(cache).finally(() => shared.delete(dataset));
}

export function cacheFor(dataset: Dataset): PassCache {
  return shared.get(dataset) ?? new PassCache();
}

function isSameView(a: View, b: View): boolean {
  const fields = Object.keys({ ...a, ...b }) as (keyof View)[];
  return a.storage === b.storage && fields.every((field) => isDeepStrictEqual(a[field], b[field]));
}
