/* Keeps or drops features by the chromosome that a manifest gives them. */

import { InputError } from "../core/errors.js";
import { isRecord } from "../core/options.js";
import type { Run } from "../core/run.js";
import { allIndices, indicesWhere, range } from "../core/vector.js";
import { counted, examples, optionName, quoted } from "../core/words.js";
import type { IdList } from "../formats/id-list.js";
import { ABSENT } from "../formats/id-list.js";
import type { ManifestColumns, ProbeManifest } from "../formats/probe-manifest.js";
import { chromosomeIn, manifestFrom } from "../formats/probe-manifest.js";
import type { Block } from "./dataset.js";
import { narrowed } from "./dataset.js";
import { findListed } from "./match-ids.js";

type Lists = Partial<Record<"keepChromosomes" | "dropChromosomes", readonly string[]>>;

/** For each of these features, its row in the manifest, or ABSENT. */
export async function manifestRows(
  ids: IdList,
  manifest: ManifestColumns,
  run: Run,
): Promise<Int32Array> {
  const entries = new Int32Array(ids.length).fill(ABSENT);
  const visit = (entry: number, row: number): void => {
    if (entries[row] === ABSENT) entries[row] = entry;
  };
  if (!ids.countsFromOne()) await findListed(ids, manifest.ids, "feature", visit, run);
  return entries;
}

/** A manifest often covers one layer of several. The others stay whole, unless the option names them. */
export async function byChromosome(
  blocks: readonly Block[],
  listsFor: (block: Block) => Lists,
  settings: { readonly manifest?: string | ProbeManifest } & Partial<Record<keyof Lists, unknown>>,
  run: Run,
): Promise<readonly Block[]> {
  const option = (["keepChromosomes", "dropChromosomes"] as const).find((name) => settings[name]);
  if (!option) return blocks;
  if (!settings.manifest) {
    const problem = `${optionName(option)} needs to know where each feature lies.`;
    throw new InputError("INVALID_OPTION", problem, `Give ${optionName("manifest")}.`);
  }
  const manifest = await manifestFrom(settings.manifest, run);
  const known = new Set(
    range(manifest.ids.length).flatMap((entry) => manifest.chromosomeAt(entry) ?? []),
  );
  const uncovered: Block[] = [];
  const result = await run.mapSerial(blocks, async (block) => {
    const lists = listsFor(block);
    const [keep, drop] = [lists.keepChromosomes, lists.dropChromosomes].map(
      (own) => own && named(own, known, manifest.file),
    );
    if (!keep && !drop) return block;
    const entries = await manifestRows(block.features.ids, manifest, run);
    const places = Array.from(entries, (entry) =>
      entry === ABSENT ? null : manifest.chromosomeAt(entry),
    );
    const unplaced = places.filter((place) => place === null).length;
    if (unplaced === places.length) uncovered.push(block);
    const isKept = (i: number): boolean => (keep?.has(places[i]) ?? true) && !drop?.has(places[i]);
    const kept =
      unplaced === places.length ? allIndices(unplaced) : indicesWhere(places.length, isKept);
    if (kept.length === 0) {
      const problem = `No feature of ${quoted(block.name)} is left on those chromosomes.`;
      throw new InputError("EMPTY_INPUT", problem, "Choose others for it.", block.place);
    }
    const fate = keep && unplaced < places.length ? "left out" : "kept";
    const message = `The manifest gives no chromosome for ${counted(unplaced, "feature")} of ${quoted(block.name)}, which were ${fate}.`;
    const warnings =
      unplaced > 0 ? [...block.warnings, { code: "NO_CHROMOSOME", message }] : block.warnings;
    return {
      ...(kept.length < places.length ? narrowed(block, "feature", kept) : block),
      warnings,
    };
  });
  if (uncovered.length < (isRecord(settings[option]) ? 1 : blocks.length)) return result;
  const [{ name, features }] = uncovered;
  throw new InputError(
    "NO_COMMON_FEATURES",
    `It gives no chromosome for any feature of ${quoted(name)}, such as ${examples(features.ids.first(4))}.`,
    "Give the manifest of these features.",
    { file: manifest.file },
  );
}

/** A manifest may lack Y, so a list is refused only for what no genome has, or if it numbers the sex chromosomes. */
function named(
  list: readonly string[],
  known: ReadonlySet<string>,
  file: string,
): Set<string | null> {
  const names = list.map((name) => chromosomeIn(name.trim()) ?? name);
  const stranger = names.find((name) => !known.has(name) && !/^([XY]|MT?|1?\d|2[012])$/.test(name));
  if (
    stranger === undefined &&
    known.size > 0 &&
    (!known.has("23") || known.has("X") || !names.includes("X"))
  )
    return new Set(names.flatMap((name) => (/^MT?$/.test(name) ? ["M", "MT"] : name)));
  const problem = `It has no chromosome ${quoted(stranger ?? names[0])}.`;
  throw new InputError(
    "INVALID_OPTION",
    problem,
    `Its chromosomes are ${examples([...known], 30) || "not given"}.`,
    { file },
  );
}
