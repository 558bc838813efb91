/* Preranked gene set enrichment analysis, with each component's loadings as the ranking. */

import { InputError, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { gather, inverseOrder, sum } from "../core/vector.js";
import { counted, grouped, optionName } from "../core/words.js";
import { scoreSets } from "../stats/gsea/test.js";
import { evened } from "../stats/strata.js";
import type { FitContext } from "./context.js";
import type { TestRule } from "./options.js";
import { type NamedSet, placeSets } from "./sets.js";
import { type Tested, type Tests, testsOf } from "./significance.js";
import type { Universe } from "./universe.js";
import { strataOf } from "./variability.js";

export interface SetEnrichment extends Tested {
  readonly component: string;
  readonly block: string;
  readonly set: string;
  /** Of the set, in the block's features or genes. */
  readonly size: number;
  /** Positive where the set gathers at the positive loadings. */
  readonly score: number;
  readonly normalized: number;
  /** The members up to the running sum's peak, most extreme first. */
  readonly leadingEdge: readonly string[];
}

interface GseaSettings {
  readonly minSize: number;
  readonly maxSize: number;
  readonly permutations: number;
  readonly seed: number;
  readonly testRule: TestRule;
  readonly maxQ: number;
}

export async function gseaOf(
  context: FitContext,
  sets: readonly NamedSet[],
  settings: GseaSettings,
): Promise<Tests<SetEnrichment>> {
  const { blocks, components, fit } = context;
  const { universes, warnings } = await placeSets(context, sets, settings.testRule);
  const placed = blocks.flatMap((block) =>
    (universes.get(block) ?? []).map((universe) => ({ block, universe })),
  );
  const withSets = placed.flatMap(({ block, universe }) => {
    const most = Math.min(settings.maxSize, universe.names.length - 1);
    const kept = universe.sets.filter(
      ({ members: { length } }) => length >= settings.minSize && length <= most,
    );
    return kept.length > 0 ? { block, universe, kept } : [];
  });
  const suited = await context.run.mapSerial(withSets, async ({ block, universe, kept }, run) => ({
    block,
    universe,
    ...(await inIdOrder({ ...universe, sets: kept }, run)),
  }));
  const tested = new Set(suited.flatMap(({ names }) => names));
  const placedSets = placed.flatMap(({ universe }) => universe.sets);
  if (tested.size === 0) throw noSuitedSet(placedSets, settings);

  const tasks = components.flatMap((k) => suited.map((own) => ({ k, ...own })));
  const rows = await context.run.stage("enrichment").mapSerial(tasks, async (task, part) => {
    const { k, block, universe, order, names, members } = task;
    const plain = statisticsOf(block.loadings.column(k), universe);
    const strata = settings.testRule === "paper" ? [] : strataOf(fit, task, universe.rowsOf);
    const statistics = gather(strata.reduce(evened, plain), order);
    if (statistics.every((x) => x === 0)) return [];
    const ids = universe.names.toArray();
    return (await scoreSets(statistics, members, settings, part)).map(
      ({ score, normalized, pValue, leadingEdge }, s): SetEnrichment => ({
        component: fit.componentNames[k],
        block: block.name,
        set: names[s],
        size: members[s].length,
        score,
        normalized,
        pValue,
        qValue: 1,
        leadingEdge: Array.from(leadingEdge, (place) => ids[order[place]]),
      }),
    );
  });
  const untested = new Set(placedSets.map(({ name }) => name)).size - tested.size;
  return testsOf(context, rows.flat(), ({ set }) => set, {
    maxQ: settings.maxQ,
    warnings: [...warnings, ...skipped(untested, settings)],
  });
}

/** So that the order of a file changes no draw. */
async function inIdOrder(
  { names, sets }: Universe,
  run: Run,
): Promise<{ order: Int32Array; names: string[]; members: Int32Array[] }> {
  const order = await names.order(run);
  const places = inverseOrder(order);
  return {
    order,
    names: sets.map(({ name }) => name),
    members: sets.map(({ members }) => members.map((member) => places[member])),
  };
}

/** A gene's probes add up over the root of their count, so that noise is as large in a long gene as in a short one. */
function statisticsOf(loadings: Float64Array, { rowsOf }: Universe): Float64Array {
  if (!rowsOf) return loadings;
  return Float64Array.from(
    rowsOf,
    (rows) => sum(rows.map((row) => loadings[row])) / Math.sqrt(rows.length),
  );
}

function skipped(count: number, { minSize, maxSize }: GseaSettings): Warning[] {
  const message = `GSEA skipped ${counted(count, "set")} with fewer than ${grouped(minSize)} or more than ${grouped(maxSize)} members in the fit.`;
  return count > 0 ? [{ code: "SETS_SKIPPED", message }] : [];
}

function noSuitedSet(sets: Universe["sets"], { minSize, maxSize }: GseaSettings): InputError {
  const sizes = sets.map(({ members }) => members.length).sort((a, b) => a - b);
  return new InputError(
    "NO_COMMON_FEATURES",
    `No set has from ${grouped(minSize)} to ${grouped(maxSize)} members in the fit: they have from ${grouped(sizes[0])} to ${grouped(sizes[sizes.length - 1])}.`,
    `Change ${optionName("minSize")} or ${optionName("maxSize")}.`,
  );
}
