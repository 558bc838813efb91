/* JIVE: each block, compressed, is a joint part, a part of its own, and noise. */

import { InputError } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { inverseRoot, mean, range, sum } from "../../core/vector.js";
import { counted, optionName } from "../../core/words.js";
import { pseudoInverse } from "../../linalg/compressed-block.js";
import { orthonormalColumns } from "../../linalg/lanczos.js";
import { Matrix } from "../../linalg/matrix.js";
import { multiply } from "../../linalg/multiply.js";
import { idOrder } from "../../stats/random.js";
import { Shuffler } from "../../stats/shuffle.js";
import { byName, componentNames, signsOf, withSigns } from "../decomposition.js";
import { unconverged } from "../messages.js";
import type { PreparedBlocks, Solution } from "../method.js";
import { countOf } from "../rank/count.js";
import { canWeigh, SampleWeights } from "../rank/sample-weights.js";
import type { RankEvidence } from "../rank/spectrum.js";
import { alternate, type Split } from "./alternation.js";
import { compress } from "./cores.js";
import type { JiveSettings } from "./options.js";
import { chooseRanks, isAllGiven } from "./ranks.js";

export interface VarianceSplit {
  readonly joint: number;
  readonly individual: number;
  readonly residual: number;
}

export interface JiveDetails extends RankEvidence {
  /** For each component, the block that it is individual to; null for a joint one. */
  readonly owners: readonly (string | null)[];
  /** By block: shares of its variance. */
  readonly varianceSplit: Readonly<Record<string, VarianceSplit>>;
  /** By block: what it was divided by. */
  readonly blockScales: Readonly<Record<string, number>>;
  /** For each component, in the blocks so divided. */
  readonly singularValues: readonly number[];
  /** Where the test of the angles gave the joint rank. */
  readonly isJointTested?: boolean;
  /** For each sample, how much it counted. Absent where all counted alike. */
  readonly sampleWeights?: readonly number[];
}

/** A component with less of a block's variance is rounding error. */
const RESOLUTION = 1e-14;

export async function solveJive(
  data: PreparedBlocks,
  settings: JiveSettings,
  given: Parameters<typeof isAllGiven>[0],
  run: Run,
): Promise<Solution<JiveDetails>> {
  const needsCount = (!isAllGiven(given) && settings.ranksBy === "rmt") || canWeigh(settings);
  const { evidence, joint } = await countOf(data, needsCount, run);
  const weights = canWeigh(settings) ? SampleWeights.of(joint, data.blocks) : undefined;
  const needed = data.names.map((name, t) => {
    const { dimension } = evidence.rmt[name];
    return Math.max(dimension, (given.joint ?? 0) + (given.individual[t] ?? dimension));
  });
  const {
    prepared,
    cores,
    norms,
    rank,
    matrices,
    toScores: asScores,
  } = await compress(data, needed, weights, run);
  const { blocks, names, sampleIds } = prepared;
  const order = idOrder(sampleIds);
  const shufflers = await run.mapSerial(
    blocks,
    async ({ removed }) =>
      new Shuffler(
        order,
        removed &&
          (weights
            ? await orthonormalColumns(weights.coefficients(removed.directions), [], run.quiet())
            : removed.directions),
      ),
  );
  const limits = {
    pooled: rank,
    ofBlocks: cores.map(({ matrix }) => matrix.rows),
    orthogonal: settings.orthogonal,
  };
  const { ranks, isTested, warnings } = await chooseRanks(
    { ...prepared, shufflers },
    cores,
    evidence,
    given,
    limits,
    settings,
    run,
  );
  const owners = [
    ...range(ranks.joint).map(() => null),
    ...names.flatMap((name, t) => range(ranks.individual[t]).map(() => name)),
  ];
  data.assertFits(owners.length);

  const { converged, iterations, ...split } = await alternate(
    matrices,
    ranks,
    settings,
    run.stage("alternating"),
  );
  const { scores, coreLoadings } = await factorsOf(split, asScores, run.quiet());
  const shares = coreLoadings.map((own) => Array.from(own.columnSquares()));
  const explained = owners.map((_, k) => mean(shares.map((own) => own[k])));
  if (Math.min(...explained) < RESOLUTION) throw nothingLeft();

  const toScores = await scoringMap(matrices, coreLoadings, scores, run.quiet());
  const fits = await run.stage("loadings").mapSerial(blocks, async ({ x, statistics }, part, t) => {
    const coefficients = await multiply(cores[t].lift, coreLoadings[t], part.quiet());
    return {
      loadings: await x.times(coefficients.scaled(norms[t]), part),
      varianceExplained: shares[t],
      toScores: toScores.scaled(norms[t] ** -2),
      statistics,
    };
  });
  const splits = matrices.map((core, t) => {
    const [j, a] = [split.joint[t].part, split.individual[t].part];
    const [joint, individual, residual] = [j, a, core.minus(j).minus(a)].map((x) =>
      x.sumOfSquares(),
    );
    const uncompressed = prepared.hasManySamples ? Math.max(0, 1 - core.sumOfSquares()) : 0;
    return { joint, individual, residual: residual + uncompressed };
  });
  const values = sampleIds.length * sum(blocks.map(({ featureIds }) => featureIds.length));
  return {
    componentNames: [
      ...componentNames("Joint", ranks.joint),
      ...names.flatMap((name, t) =>
        componentNames("Individual", ranks.individual[t]).map((own) => `${own}.${name}`),
      ),
    ],
    scores: asScores(scores),
    blocks: fits,
    varianceExplained: explained,
    options: {
      components: ranks.joint,
      individual: byName(blocks, (t) => ranks.individual[t]),
    },
    convergence: { converged, iterations },
    warnings: [
      ...warnings,
      ...(converged ? [] : [unconverged("JIVE", counted(iterations, "round"))]),
    ],
    details: {
      owners,
      varianceSplit: byName(blocks, (t) => splits[t]),
      blockScales: byName(blocks, (t) => norms[t] * Math.sqrt(values)),
      singularValues: explained.map((share) => Math.sqrt((share * blocks.length) / values)),
      ...(isTested && { isJointTested: true }),
      ...(weights && { sampleWeights: weights.toArray() }),
      ...evidence,
    },
  };
}

/** Each core ≈ its loadings × scoresᵀ. Its loadings on another block's individual components are 0. */
async function factorsOf(
  { joint, individual }: Split,
  asScores: (basis: Matrix) => Matrix,
  run: Run,
): Promise<{ scores: Matrix; coreLoadings: Matrix[] }> {
  const [shared, ...own] = [joint[0], ...individual].map(({ basis }) =>
    withSigns(basis, signsOf(asScores(basis))),
  );
  const coreLoadings = await run.mapSerial(individual, async ({ part }, _, t) => {
    const loadings = await multiply(part, own[t], run);
    const ofIndividual = own.map(({ columns }, u) =>
      u === t ? loadings : new Matrix(part.rows, columns),
    );
    return Matrix.fromBlocks([[await multiply(joint[t].part, shared, run), ...ofIndividual]]);
  });
  return { scores: Matrix.fromBlocks([[shared, ...own]]), coreLoadings };
}

/**
 * Takes the samples' products with the loadings to their scores. Without `orthogonal` this is (LᵀL)⁻¹,
 * the least squares. With it, least squares would miss the scores, which that constraint has turned.
 */
async function scoringMap(
  cores: readonly Matrix[],
  loadings: readonly Matrix[],
  scores: Matrix,
  run: Run,
): Promise<Matrix> {
  const products = Matrix.sum(
    await run.mapSerial(cores, (core, _, t) =>
      multiply(core, loadings[t], run, { transposeA: true }),
    ),
  );
  const toUnit = products.columnSquares().map(inverseRoot);
  return (await pseudoInverse(products.scaleColumns(toUnit), run)).times(scores).scaleRows(toUnit);
}

function nothingLeft(): InputError {
  return new InputError(
    "RANK_EXCEEDED",
    "The blocks have no variance left for the last of these components.",
    `Lower ${optionName("components")} or ${optionName("individual")}.`,
  );
}
