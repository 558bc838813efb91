import { InputError } from "../core/errors.js";
import { range } from "../linalg/vector.js";
import { type BlockFit, featureIdsOf } from "../methods/decomposition.js";

export interface RankedFeature {
  readonly id: string;
  readonly loading: number;
}

/** For each component, the `count` features of largest absolute loading, largest first. None has a loading of 0. */
export function topFeatures(block: BlockFit, count: number): RankedFeature[][] {
  if (!block?.loadings || !Number.isInteger(count) || count < 1) {
    const remedy = "Give one of fit.blocks, and a count of 1 or more.";
    throw new InputError("INVALID_ARGUMENT", "These are not a block and a count.", remedy);
  }
  const { loadings } = block;
  const ids = featureIdsOf(block);
  const { rows, columns, data } = loadings;
  const candidates = range(columns).map((): number[] => []);
  const thresholds = new Float64Array(columns);
  const prune = (k: number): void => {
    const size = (i: number): number => Math.abs(data[i * columns + k]);
    const best = candidates[k].sort((a, b) => size(b) - size(a)).slice(0, count);
    candidates[k] = best;
    if (best.length === count) thresholds[k] = size(best[count - 1]);
  };
  // One sweep in memory order; few features beat a component's threshold once it has settled.
  for (let i = 0; i < rows; i = nextContender(data, i + 1, thresholds)) {
    for (let k = 0; k < columns; k++) {
      const contends = Math.abs(data[i * columns + k]) > thresholds[k];
      if (contends && candidates[k].push(i) >= 2 * count) prune(k);
    }
  }
  return range(columns).map((k) => {
    prune(k);
    return candidates[k].map((i) => ({ id: ids.at(i), loading: loadings.get(i, k) }));
  });
}

/** The first row from `start` on that beats any column's threshold; past the end if none does. */
function nextContender(data: Float64Array, start: number, thresholds: Float64Array): number {
  const columns = thresholds.length;
  let row = start;
  for (let at = start * columns; at < data.length; at += columns, row++) {
    for (let k = 0; k < columns; k++) if (Math.abs(data[at + k]) > thresholds[k]) return row;
  }
  return row;
}
