import type { Run } from "../../core/run.js";
import { inverseOrder, range } from "../../core/vector.js";
import { seededRandom } from "../random.js";
import { NullScores } from "./null-scores.js";
import { RandomSets } from "./random-sets.js";
import { rankGenes } from "./ranking.js";
import { extremes, hasSign, mirrored, type Sign } from "./running-sum.js";
import { bracket, scoreAtSize } from "./sizes.js";
import { Splitting } from "./splitting.js";

export interface SetScore {
  /** The running sum's largest deviation from 0, signed, with weights |statistic| (Subramanian et al. 2005). */
  readonly score: number;
  /** Over the mean |score| of random sets of that size with the same sign. */
  readonly normalized: number;
  /** Among random sets of that size and sign, the share at least as extreme. */
  readonly pValue: number;
  /** Indices into `statistics`, most extreme first. */
  readonly leadingEdge: Int32Array;
}

type Observed = Pick<SetScore, "score" | "leadingEdge">;
type Significance = Pick<SetScore, "normalized" | "pValue">;

/** P-values are not resolved below this. */
export const LEAST_P = 1e-50;

/**
 * Preranked GSEA. Statistics are finite, and each set holds distinct indices, at least one and not
 * all. A set whose statistics are all 0 has the score 0, the p-value 1 and no leading edge.
 */
export async function scoreSets(
  statistics: Float64Array,
  sets: readonly Int32Array[],
  { permutations, seed }: { permutations: number; seed: number },
  run: Run,
): Promise<SetScore[]> {
  const geneCount = statistics.length;
  const random = seededRandom(seed);
  const { genes, weights } = await rankGenes(statistics, random, run);
  const mirroredWeights = weights.toReversed();
  const rankOf = inverseOrder(genes);
  const results: SetScore[] = [];
  for (const set of sets) {
    await run.checkpoint();
    const ranks = set.map((gene) => rankOf[gene]).sort();
    results.push({ ...observe(ranks, genes, weights, mirroredWeights), normalized: 0, pValue: 1 });
  }

  const scored = range(sets.length).filter((i) => results[i].score !== 0);
  scored.sort((a, b) => sets[a].length - sets[b].length);
  const ownSizes = new Set(scored.map((i) => sets[i].length));
  const sizes = [...new Set([...ownSizes].flatMap((size) => bracket(size, geneCount)))];
  const randomSets = new RandomSets(weights, permutations, random.below(2 ** 31));
  const deviations = await randomSets.deviations(sizes, run.part(0, 2));

  const splittingSeed = random.below(2 ** 31);
  const nulls = new Map<number, NullScores>();
  const nullOf = async (size: number, sign: Sign): Promise<NullScores> => {
    const known = nulls.get(sign * size);
    if (known) return known;
    await run.checkpoint();
    const splitting = new Splitting(
      sign > 0 ? weights : mirroredWeights,
      size,
      sign,
      randomSets,
      deviations[sizes.indexOf(size)],
      (splittingSeed + sign * size) | 0,
    );
    const made = await NullScores.from(splitting, run);
    nulls.set(sign * size, made);
    return made;
  };
  const tails = run.part(1, 2);
  for (const [done, i] of scored.entries()) {
    await run.checkpoint();
    if (done % 64 === 0) tails.report(done / scored.length);
    // The sets come in order of size, so the particles of smaller sizes can go.
    const [lower] = bracket(sets[i].length, geneCount);
    for (const key of nulls.keys()) if (Math.abs(key) < lower) nulls.delete(key);
    const found = await significance(results[i].score, sets[i].length, geneCount, nullOf, run);
    results[i] = { ...results[i], ...found };
  }
  run.report(1);
  return results;
}

function observe(
  ranks: Int32Array,
  genes: Int32Array,
  weights: Float64Array,
  mirroredWeights: Float64Array,
): Observed {
  const { height, depth, leading } = extremes(weights, ranks, ranks.length);
  const genesAt = (edge: Int32Array): Int32Array => edge.map((rank) => genes[rank]);
  if (!hasSign(-1, depth, height)) {
    return { score: Math.min(1, height), leadingEdge: genesAt(ranks.subarray(0, leading)) };
  }
  const trailing = extremes(mirroredWeights, mirrored(ranks, genes.length), ranks.length).leading;
  return { score: -Math.min(1, depth), leadingEdge: genesAt(ranks.subarray(-trailing)).reverse() };
}

/** Between the neighbouring sizes of the grid. By large deviations, log p is nearly linear in the size. */
async function significance(
  score: number,
  size: number,
  geneCount: number,
  nullOf: (size: number, sign: Sign) => Promise<NullScores>,
  run: Run,
): Promise<Significance> {
  const sign = score > 0 ? 1 : -1;
  const [lower, upper] = bracket(size, geneCount);
  const [below, above] = [await nullOf(lower, sign), await nullOf(upper, sign)];
  const scoreAt = (to: number): number => scoreAtSize(Math.abs(score), size, to, geneCount);
  const share = lower === upper ? 1 : (size - lower) / (upper - lower);
  const floor = Math.log(LEAST_P);
  const logBelow = await below.logShare(scoreAt(lower), floor, run);
  // The larger size is followed just so far that the interpolation can reach the floor.
  const floorAbove = Math.max(2 * floor, Math.min(floor, logBelow + (floor - logBelow) / share));
  const logAbove = await above.logShare(scoreAt(upper), floorAbove, run);
  const pValue = Math.exp(logBelow + share * (logAbove - logBelow));
  // The mean is nearly a power of the size.
  const power = lower === upper ? 0 : Math.log(size / lower) / Math.log(upper / lower);
  return {
    normalized: score / (below.mean * (above.mean / below.mean) ** power),
    pValue: Math.max(pValue, LEAST_P, chanceOfOneSet(size, geneCount)),
  };
}

/** 1/C(geneCount, size), or any number below `LEAST_P` if it is less than that. */
function chanceOfOneSet(size: number, geneCount: number): number {
  let chance = 1;
  for (let i = 0; i < Math.min(size, geneCount - size) && chance >= LEAST_P; i++) {
    chance *= (i + 1) / (geneCount - i);
  }
  return chance;
}
