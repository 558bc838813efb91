/*
 * How well each component comes back. The data is split in two, and each half is fitted. A component scores by how its
 * two counterparts agree with each other: they share no noise, as either would with the fit itself.
 */

import { InputError } from "../core/errors.js";
import { resolveOptions } from "../core/options.js";
import { Run } from "../core/run.js";
import { indicesWhere, mean, range } from "../core/vector.js";
import { contentsOf, type Dataset } from "../dataset/dataset.js";
import { matchIds } from "../dataset/match-ids.js";
import { withFeatures, withSamples } from "../dataset/subset.js";
import { ABSENT } from "../formats/id-list.js";
import { copied } from "../linalg/copy.js";
import { decompose } from "../methods/decompose.js";
import { blockFit, type Decomposition, featureIdsOf } from "../methods/decomposition.js";
import { methods } from "../methods/registry.js";
import { derivedSeed, longPermutation, seededRandom } from "../stats/random.js";
import { type StabilityOptions, stabilityOptions } from "./options.js";
import { likenessByLoadings, likenessByScores, pairUp } from "./similarity.js";

/** A block of fewer features goes whole into both halves. */
const FEWEST_TO_SPLIT = 8;

/** The fit, with its `stability`. The dataset must be the one that it was fitted to. */
export async function stability<Fit extends Decomposition>(
  fit: Fit,
  dataset: Dataset,
  options: StabilityOptions = {},
): Promise<Fit & Required<Pick<Decomposition, "stability">>> {
  const { splits, resample, seed, ...controls } = resolveOptions(stabilityOptions, options);
  const run = Run.start(controls);
  const rows = await rowsOf(fit, dataset, run);
  const halve =
    resample === "features"
      ? await featureHalves(fit, dataset, rows, run)
      : await sampleHalves(withFeatures(dataset, rows), run);
  const similarity = resample === "features" ? likenessByScores : likenessByLoadings;
  const refitTo = refitter(fit, resample, run);
  const reference = resample === "samples" ? await withOwnLoadings(fit, run) : fit;

  const bySplit = await run.stage("stability").mapSerial(range(splits), async (split, part) => {
    const [first, second] = await part.mapSerial(
      await halve(derivedSeed(seed, split)),
      async (half, own) => {
        const refit = await refitTo(half);
        own.report(1);
        return { refit, counterparts: pairUp(await similarity(reference, refit, own.quiet())) };
      },
    );
    const between = await similarity(first.refit, second.refit, part.quiet());
    return fit.componentNames.map((_, k) => {
      const [a, b] = [first.counterparts[k], second.counterparts[k]];
      return a && b ? a.sign * b.sign * between.get(a.index, b.index) : 0;
    });
  });
  const agreements = fit.componentNames.map((_, k) => bySplit.map((own) => own[k]));
  return {
    ...fit,
    stability: { resample, scores: agreements.map((own) => Math.max(0, mean(own))), agreements },
  };
}

/** Fits a half as the whole was fitted. */
function refitter(
  fit: Decomposition,
  resample: string,
  run: Run,
): (half: Dataset) => Promise<Decomposition> {
  const { options: schema, refitOptions, spareComponents } = methods[fit.method];
  // The most variable features are chosen already.
  const options = { ...fit.options, mostVariable: undefined, ...refitOptions, ...run.controls };
  resolveOptions(schema, options);
  const spare = spareComponents
    ? { components: fit.componentNames.length + spareComponents }
    : undefined;
  return (half) =>
    decompose(methods[fit.method], half, { ...options, ...spare })
      .catch((error: unknown) => {
        if (!spare || !(error instanceof InputError)) throw error;
        return decompose(methods[fit.method], half, options);
      })
      .catch((error: unknown) => {
        throw error instanceof InputError ? ofHalf(error, resample) : error;
      });
}

/** Threads will read them, and the caller could detach its own. */
async function withOwnLoadings(fit: Decomposition, run: Run): Promise<Decomposition> {
  const blocks = await run.mapSerial(Object.entries(fit.blocks), async ([name, block]) => {
    const { varianceExplained, loadings } = block;
    return [
      name,
      blockFit(featureIdsOf(block), { varianceExplained, loadings: await copied(loadings, run) }),
    ];
  });
  return { ...fit, blocks: Object.fromEntries(blocks) };
}

/** For each block, where the dataset has the fit's features. */
async function rowsOf(fit: Decomposition, dataset: Dataset, run: Run): Promise<Int32Array[]> {
  const { blocks } = contentsOf(dataset);
  const stranger = (): InputError =>
    new InputError(
      "BLOCK_MISMATCH",
      "The fit is not of this dataset.",
      "Open the blocks as they were opened for the fit.",
    );
  const isOfFit =
    blocks.length === Object.keys(fit?.blocks ?? {}).length &&
    blocks.every(({ name }) => Object.hasOwn(fit.blocks, name));
  if (!isOfFit || fit.sampleIds.join("\n") !== dataset.sampleIds.join("\n")) throw stranger();
  return run.mapSerial(blocks, async ({ name, features: { ids } }) => {
    const { positions } = await matchIds(
      featureIdsOf(fit.blocks[name]),
      { name, ids },
      "feature",
      run,
    );
    if (positions.includes(ABSENT)) throw stranger();
    return positions;
  });
}

/** Blocks with the same features are split alike. */
async function featureHalves(
  fit: Decomposition,
  dataset: Dataset,
  rows: readonly Int32Array[],
  run: Run,
): Promise<(seed: number) => Promise<Dataset[]>> {
  const lists = dataset.blockNames.map((name) => featureIdsOf(fit.blocks[name]));
  const firstAlike = lists.map((ids) => lists.findIndex((other) => other.equals(ids)));
  const splitters = await run.mapSerial(lists, async (ids, _, t) =>
    firstAlike[t] === t ? splitter(await ids.order(run), run) : undefined,
  );
  return async (seed) => {
    const halves = await run.mapSerial(splitters, async (split, _, t) =>
      split?.(derivedSeed(seed, t)),
    );
    const keptIn = (half: number): Int32Array[] =>
      rows.map((own, t) =>
        own.length < FEWEST_TO_SPLIT
          ? own
          : (halves[firstAlike[t]]?.[half].map((i) => own[i]) ?? own),
      );
    return [0, 1].map((half) => withFeatures(dataset, keptIn(half)));
  };
}

async function sampleHalves(
  dataset: Dataset,
  run: Run,
): Promise<(seed: number) => Promise<Dataset[]>> {
  const split = splitter(await contentsOf(dataset).samples.ids.order(run), run);
  return async (seed) => (await split(seed)).map((places) => withSamples(dataset, places));
}

/** Draws two halves, in a way that the order of a file does not change. */
function splitter(order: Int32Array, run: Run): (seed: number) => Promise<Int32Array[]> {
  const isEarly = new Uint8Array(order.length);
  for (const i of order.subarray(0, order.length >> 1)) isEarly[i] = 1;
  return async (seed) => {
    const shuffled = await longPermutation(order, seededRandom(seed), run);
    return [1, 0].map((side) => indicesWhere(order.length, (i) => isEarly[shuffled[i]] === side));
  };
}

function ofHalf({ code, problem, remedy, place }: InputError, resample: string): InputError {
  return new InputError(
    code,
    `Half of the ${resample} cannot be fitted: ${problem}`,
    remedy,
    place,
  );
}
