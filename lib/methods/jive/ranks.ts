/* JIVE's ranks: given, by RMT as in Teschendorff et al. 2018, or by permutation as in Lock et al. 2013. */

import { InputError, type Warning } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { range, sum } from "../../core/vector.js";
import { optionName, quoted } from "../../core/words.js";
import { shuffledGrams } from "../../dataset/products.js";
import type { Core } from "../../linalg/core-matrix.js";
import { eigenvalues } from "../../linalg/eigen.js";
import { difference, pickedRows, summed, transposed } from "../../linalg/large.js";
import { Matrix } from "../../linalg/matrix.js";
import { gram, multiply } from "../../linalg/multiply.js";
import type { View } from "../../native/addon.js";
import { quantile } from "../../stats/descriptive.js";
import { idOrder, permutation, type Random, seededRandom } from "../../stats/random.js";
import {
  dimensionsOf,
  onlyNoise,
  type PreparedBlocks,
  type RankEvidence,
  spectraOf,
} from "../multiblock.js";
import { type Alternation, alternate, type Ranks, without } from "./alternation.js";

const MOST_ROUNDS = 10;
const LEVEL = 0.05;
/** What the Gram matrices of one pass's permutations may take, on each thread. */
const BATCH_BYTES = 32e6;

/** What the user has fixed. */
interface GivenRanks {
  readonly joint?: number;
  readonly individual: readonly (number | undefined)[];
}

/** How many dimensions there are to share out. */
export interface Room {
  readonly pooled: number;
  readonly ofBlocks: readonly number[];
  readonly orthogonal: boolean;
}

interface RankSettings extends Alternation {
  readonly ranksBy: "rmt" | "permutation";
  readonly permutations: number;
  readonly seed: number;
}

/** Estimates the ranks that are not given, and lowers them until the blocks have room for all. */
export async function chooseRanks(
  prepared: PreparedBlocks,
  cores: readonly Core[],
  given: GivenRanks,
  room: Room,
  settings: RankSettings,
  run: Run,
): Promise<{ ranks: Ranks; evidence: RankEvidence; warnings: Warning[] }> {
  assertRoom(given, room, prepared.names);
  const isAllGiven = ![given.joint, ...given.individual].includes(undefined);
  let estimated: Ranks = { joint: 0, individual: cores.map(() => 0) };
  let evidence: RankEvidence | undefined;
  const warnings: Warning[] = [];
  if (!isAllGiven && settings.ranksBy === "rmt") {
    const dimensions = await dimensionsOf(prepared, run);
    estimated = { joint: dimensions.joint, individual: dimensions.ofBlocks };
    evidence = dimensions.evidence;
    warnings.push(...dimensions.warnings);
  } else if (!isAllGiven) {
    const tested = await ranksByPermutation(prepared, cores, given, room, settings, run);
    estimated = tested.estimated;
    if (!tested.isStable) warnings.push(UNSTABLE_RANKS);
  }
  const ranks = withinRoom(given, estimated, room);
  if (ranks.joint + sum(ranks.individual) === 0) {
    if (!isAllGiven) throw onlyNoise(settings.ranksBy === "rmt" ? "RMT" : "The permutation test");
    throw new InputError(
      "NO_COMPONENTS",
      "Every rank is 0.",
      `Raise ${optionName("components")} or ${optionName("individual")}.`,
    );
  }
  return {
    ranks,
    evidence: evidence ?? (await spectraOf(prepared, run)),
    warnings: [...warnings, ...reductionWarnings(given, estimated, ranks)],
  };
}

/** The given ranks, and as much of the estimated ones as fits beside them. */
function withinRoom(given: GivenRanks, estimated: Ranks, room: Room): Ranks {
  const joint =
    given.joint ?? Math.min(estimated.joint, room.pooled - demand(onlyGiven(given), room));
  const individual = estimated.individual.map(
    (rank, t) => given.individual[t] ?? Math.max(0, Math.min(rank, room.ofBlocks[t] - joint)),
  );
  const ranks = { joint, individual };
  while (demand(ranks, room) > room.pooled) {
    const estimates = individual.map((rank, t) => (given.individual[t] === undefined ? rank : 0));
    individual[estimates.lastIndexOf(Math.max(...estimates))]--;
  }
  return ranks;
}

function assertRoom(given: GivenRanks, room: Room, names: readonly string[]): void {
  const ranks = onlyGiven(given);
  const remedy = `Lower ${optionName("components")} or ${optionName("individual")}.`;
  const tooSmall = ranks.individual.findIndex((rank, t) => rank > room.ofBlocks[t]);
  if (tooSmall >= 0) {
    const problem = `${quoted(names[tooSmall])} has rank ${room.ofBlocks[tooSmall]}, too low for ${ranks.individual[tooSmall]} individual components.`;
    throw new InputError("RANK_EXCEEDED", problem, remedy);
  }
  if (demand(ranks, room) <= room.pooled) return;
  const problem = `These ranks need ${demand(ranks, room)} dimensions, and the blocks have ${room.pooled}.`;
  throw new InputError("RANK_EXCEEDED", problem, remedy);
}

function reductionWarnings(given: GivenRanks, estimated: Ranks, ranks: Ranks): Warning[] {
  const wanted = [
    given.joint ?? estimated.joint,
    ...estimated.individual.map((rank, t) => given.individual[t] ?? rank),
  ];
  const used = [ranks.joint, ...ranks.individual];
  const message = `The blocks have too few dimensions for the joint and individual ranks ${wanted.join(", ")}. They were lowered to ${used.join(", ")}.`;
  return sum(used) < sum(wanted) ? [{ code: "RANKS_LOWERED", message }] : [];
}

function onlyGiven({ joint = 0, individual }: GivenRanks): Ranks {
  return { joint, individual: individual.map((rank) => rank ?? 0) };
}

function demand({ joint, individual }: Ranks, { orthogonal }: Room): number {
  return joint + (orthogonal ? sum(individual) : Math.max(...individual));
}

/** Tests the joint rank on X − A and the individual ranks on X − J, and refits, until they stand. */
async function ranksByPermutation(
  { blocks, sampleIds }: PreparedBlocks,
  cores: readonly Core[],
  given: GivenRanks,
  room: Room,
  settings: RankSettings,
  run: Run,
): Promise<{ estimated: Ranks; isStable: boolean }> {
  const { permutations } = settings;
  const random = seededRandom(settings.seed);
  const order = idOrder(sampleIds);
  const matrices = cores.map(({ matrix }) => matrix);
  let [lessIndividual, lessJoint] = [matrices, matrices];
  let jointBasis = new Matrix(sampleIds.length, 0);
  let estimated: Ranks = { joint: 0, individual: cores.map(() => 0) };
  let fitted: string | undefined;

  for (let round = 1; round <= MOST_ROUNDS; round++) {
    const stage = run.stage(`permutations, round ${round}`);
    const joint =
      given.joint ??
      (await jointRank(lessIndividual, order, permutations, random, stage.part(0, 2)));
    const individual = await stage.part(1, 2).inTurn(blocks, async ({ view }, part, t) => {
      return (
        given.individual[t] ??
        (await individualRank(view, cores[t], lessJoint[t], jointBasis, permutations, random, part))
      );
    });
    estimated = { joint: Math.max(joint, estimated.joint), individual };
    const ranks = withinRoom(given, estimated, room);
    if (JSON.stringify(ranks) === fitted) return { estimated, isStable: true };
    fitted = JSON.stringify(ranks);
    const split = await alternate(matrices, ranks, settings, run.quiet());
    lessIndividual = await run.inTurn(matrices, (core, _, t) =>
      difference(core, split.individual[t].part, run),
    );
    lessJoint = await run.inTurn(matrices, (core, _, t) =>
      difference(core, split.joint[t].part, run),
    );
    jointBasis = split.joint[0].basis;
  }
  return { estimated, isStable: false };
}

/** The null shuffles each block's samples, which only reindexes its Gram matrix. */
async function jointRank(
  blocks: readonly Matrix[],
  order: Int32Array,
  permutations: number,
  random: Random,
  run: Run,
): Promise<number> {
  const grams = await run.quiet().inTurn(blocks, gram);
  const draws = range(permutations).map(() => grams.map(() => permutation(order, random)));
  const nulls = await run.map(draws, async (shuffles, part) => {
    const shuffled = await run.inTurn(grams, async (own, _, t) =>
      pickedRows(await transposed(await pickedRows(own, shuffles[t], run), run), shuffles[t], run),
    );
    return eigenvalues(await summed(shuffled, run), part);
  });
  return leadingAbove(await eigenvalues(await summed(grams, run), run.quiet()), nulls);
}

/**
 * The null shuffles each feature on its own, so it needs the features back. Shuffling would spread
 * the variance into the joint space, which X − J lacks, and with many features all noise would then
 * look significant. So the null loses that space again, and keeps its variance.
 */
async function individualRank(
  view: View,
  { lift }: Core,
  residual: Matrix,
  jointBasis: Matrix,
  permutations: number,
  random: Random,
  run: Run,
): Promise<number> {
  const quiet = run.quiet();
  const toResidual = await multiply(lift, residual, quiet);
  const size = Math.max(1, Math.floor(BATCH_BYTES / toResidual.data.byteLength));
  const batches = range(Math.ceil(permutations / size)).map((b) =>
    Math.min(size, permutations - b * size),
  );
  const nulls = await run.inTurn(batches, async (count, part) => {
    const grams = await shuffledGrams(view, toResidual, count, random.below(2 ** 31), part);
    return quiet.map(grams, async (own) => {
      const halfway = await transposed(await without(jointBasis, own, quiet), quiet);
      const values = await eigenvalues(await without(jointBasis, halfway, quiet), quiet);
      const restored = sum(own.diagonal()) / sum(values) || 0;
      return values.map((value) => value * restored);
    });
  });
  return leadingAbove(await eigenvalues(await gram(residual, quiet), quiet), nulls.flat());
}

function leadingAbove(observed: Float64Array, nulls: readonly Float64Array[]): number {
  // The blocks have unit norm, so rounding is on this scale.
  const rounding = 1e-12;
  const limit = (k: number): number =>
    quantile(
      nulls.map((values) => values[k]),
      1 - LEVEL,
    );
  const first = observed.findIndex((value, k) => value <= limit(k) + rounding);
  return first < 0 ? observed.length : first;
}

const UNSTABLE_RANKS: Warning = {
  code: "RANKS_UNSTABLE",
  message: `The permutation tests gave other ranks in every round, and the last round's were used. Raise ${optionName("permutations")}, or give the ranks.`,
};
