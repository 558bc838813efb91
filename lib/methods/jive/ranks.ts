/* JIVE's ranks: given, from the blocks' dimensions, or by permutation as in Lock et al. 2013. */

import { InputError, type Warning, warningOf } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { sum } from "../../core/vector.js";
import { counted, optionName, quoted } from "../../core/words.js";
import type { CompressedBlock } from "../../linalg/compressed-block.js";
import { orthonormalColumns } from "../../linalg/lanczos.js";
import { Matrix } from "../../linalg/matrix.js";
import { idOrder, seededRandom } from "../../stats/random.js";
import type { Shuffler } from "../../stats/shuffle.js";
import type { PreparedBlocks } from "../method.js";
import { largestDimension, onlyNoise, type RankEvidence } from "../rank/spectrum.js";
import { type Alternation, alternate, type Ranks } from "./alternation.js";
import { scoreSpace, sharedRank } from "./angles.js";
import { individualRank, jointRank } from "./permutation-tests.js";

const MOST_ROUNDS = 10;

interface JiveBlocks extends PreparedBlocks {
  readonly shufflers: readonly Shuffler[];
}

/** What the user has fixed. */
interface GivenRanks {
  readonly joint?: number;
  readonly individual: readonly (number | undefined)[];
}

export function isAllGiven({ joint, individual }: GivenRanks): boolean {
  return ![joint, ...individual].includes(undefined);
}

/** How many dimensions there are to share out. */
export interface RankLimits {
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
  prepared: JiveBlocks,
  cores: readonly CompressedBlock[],
  evidence: RankEvidence,
  given: GivenRanks,
  limits: RankLimits,
  settings: RankSettings,
  run: Run,
): Promise<{ ranks: Ranks; isTested: boolean; warnings: Warning[] }> {
  assertWithinLimits(given, limits, prepared.names);
  const byRmt = settings.ranksBy === "rmt";
  const { estimated, isStable } =
    isAllGiven(given) || byRmt
      ? {
          estimated: await fromDimensions(prepared, cores, evidence, given, settings, run),
          isStable: true,
        }
      : await ranksByPermutation(prepared, cores, given, limits, settings, run);
  const ranks = withinRoom(given, estimated, limits);
  if (ranks.joint + sum(ranks.individual) === 0) {
    const isOnlyNoise = byRmt ? largestDimension(evidence) === 0 : given.joint === undefined;
    if (isOnlyNoise && !isAllGiven(given)) throw onlyNoise(byRmt ? "RMT" : "The permutation test");
    throw new InputError(
      "NO_COMPONENTS",
      "Every rank is 0, whether given or found in the blocks one by one.",
      `Raise ${optionName("components")} or ${optionName("individual")}.`,
    );
  }
  const isTested = byRmt && prepared.rankRule === "bulk" && given.joint === undefined;
  const warnings = [
    ...(isStable ? [] : [UNSTABLE_RANKS]),
    ...reductionWarnings(given, estimated, ranks),
    ...(isTested && ranks.joint > 0 ? crowdingWarnings(prepared.names, estimated, ranks) : []),
  ];
  return { ranks, isTested, warnings };
}

/** A block's dimensions are joint where every block has them, and else its own. The paper takes the counts as they are. */
async function fromDimensions(
  { names, shufflers, rankRule }: JiveBlocks,
  cores: readonly CompressedBlock[],
  { rmt, jointRmt }: RankEvidence,
  given: GivenRanks,
  { seed }: RankSettings,
  run: Run,
): Promise<Ranks> {
  const dimensions = names.map((name) => rmt[name].dimension);
  if (rankRule === "paper") return { joint: jointRmt?.dimension ?? 0, individual: dimensions };
  // The smallest spaces first, where chance reaches least far. The user's order must not matter.
  const order = idOrder(names).sort((t, u) => dimensions[t] - dimensions[u]);
  const joint =
    given.joint ??
    (await sharedRank(
      Array.from(order, (t) => scoreSpace(cores[t].matrix, dimensions[t]).transposed()),
      Array.from(order, (t) => shufflers[t]),
      seededRandom(seed),
      run.stage("principal angles"),
    ));
  return { joint, individual: dimensions.map((dimension) => Math.max(0, dimension - joint)) };
}

/** The given ranks, and as much of the estimated ones as fits beside them. */
function withinRoom(given: GivenRanks, estimated: Ranks, limits: RankLimits): Ranks {
  const joint =
    given.joint ?? Math.min(estimated.joint, limits.pooled - demand(onlyGiven(given), limits));
  const individual = estimated.individual.map(
    (rank, t) => given.individual[t] ?? Math.max(0, Math.min(rank, limits.ofBlocks[t] - joint)),
  );
  const ranks = { joint, individual };
  while (demand(ranks, limits) > limits.pooled) {
    const estimates = individual.map((rank, t) => (given.individual[t] === undefined ? rank : 0));
    individual[estimates.lastIndexOf(Math.max(...estimates))]--;
  }
  return ranks;
}

function assertWithinLimits(given: GivenRanks, limits: RankLimits, names: readonly string[]): void {
  const ranks = onlyGiven(given);
  const remedy = `Lower ${optionName("components")} or ${optionName("individual")}.`;
  const tooSmall = ranks.individual.findIndex((rank, t) => rank > limits.ofBlocks[t]);
  if (tooSmall >= 0) {
    const problem = `${quoted(names[tooSmall])} has rank ${limits.ofBlocks[tooSmall]}, too low for ${ranks.individual[tooSmall]} individual components.`;
    throw new InputError("RANK_EXCEEDED", problem, remedy);
  }
  if (demand(ranks, limits) <= limits.pooled) return;
  const problem = `These ranks need ${demand(ranks, limits)} dimensions, and the blocks have ${limits.pooled}.`;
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

function crowdingWarnings(names: readonly string[], estimated: Ranks, ranks: Ranks): Warning[] {
  const t = ranks.individual.findIndex((rank, u) => rank < estimated.individual[u]);
  if (t < 0) return [];
  const problem = `${quoted(names[t])} has ${counted(estimated.individual[t], "source")} of its own, and room for ${ranks.individual[t]}. A joint component may take up one of the rest, though it is not shared.`;
  const remedy = `Raise ${optionName("individual")}, or leave it out.`;
  return [warningOf("INDIVIDUAL_RANK_LOW", problem, remedy)];
}

function onlyGiven({ joint = 0, individual }: GivenRanks): Ranks {
  return { joint, individual: individual.map((rank) => rank ?? 0) };
}

function demand({ joint, individual }: Ranks, { orthogonal }: RankLimits): number {
  return joint + (orthogonal ? sum(individual) : Math.max(...individual));
}

/** Tests the joint rank on X − A and the individual ranks on X − J, and refits, until they stand. */
async function ranksByPermutation(
  { blocks, sampleIds, shufflers }: JiveBlocks,
  cores: readonly CompressedBlock[],
  given: GivenRanks,
  limits: RankLimits,
  settings: RankSettings,
  run: Run,
): Promise<{ estimated: Ranks; isStable: boolean }> {
  const { permutations } = settings;
  const random = seededRandom(settings.seed);
  const matrices = cores.map(({ matrix }) => matrix);
  let [lessIndividual, lessJoint] = [matrices, matrices];
  let jointBasis = new Matrix(sampleIds.length, 0);
  let estimated: Ranks = { joint: 0, individual: cores.map(() => 0) };
  let fitted: string | undefined;

  for (let round = 1; round <= MOST_ROUNDS; round++) {
    const stage = run.stage(`permutations, round ${round}`);
    const joint =
      given.joint ??
      (await jointRank(lessIndividual, shufflers, permutations, random, stage.part(0, 2)));
    const individual = await stage.part(1, 2).mapSerial(blocks, async ({ x, removed }, part, t) => {
      const lost = removed
        ? await orthonormalColumns(
            Matrix.fromBlocks([[removed.directions, jointBasis]]),
            [],
            part.quiet(),
          )
        : jointBasis;
      return (
        given.individual[t] ??
        (await individualRank(x, cores[t], lessJoint[t], lost, permutations, random, part))
      );
    });
    estimated = { joint: Math.max(joint, estimated.joint), individual };
    const ranks = withinRoom(given, estimated, limits);
    if (JSON.stringify(ranks) === fitted) return { estimated, isStable: true };
    fitted = JSON.stringify(ranks);
    const split = await alternate(matrices, ranks, settings, run.quiet());
    lessIndividual = await run.mapSerial(matrices, (core, _, t) =>
      core.minus(split.individual[t].part),
    );
    lessJoint = await run.mapSerial(matrices, (core, _, t) => core.minus(split.joint[t].part));
    jointBasis = split.joint[0].basis;
  }
  return { estimated, isStable: false };
}

const UNSTABLE_RANKS: Warning = warningOf(
  "RANKS_UNSTABLE",
  `The permutation tests gave other ranks in every round, and the last round's were used.`,
  `Raise ${optionName("permutations")}, or give the ranks.`,
);
