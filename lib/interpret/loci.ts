/* A block's features in a probe manifest. */

import { InputError, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { indicesWhere } from "../core/vector.js";
import { counted, examples, grouped, quoted } from "../core/words.js";
import { findListed } from "../dataset/match-ids.js";
import { ABSENT, type IdList } from "../formats/id-list.js";
import {
  type Locus,
  type ManifestColumns,
  type ProbeManifest,
  readProbeManifest,
} from "../formats/probe-manifest.js";
import type { Weights } from "./inquiry.js";

export interface Chromosome {
  readonly name: string;
  /** The block's features that it has, and where the last of them lies. */
  readonly rows: Int32Array;
  readonly length: number;
}

export const NOWHERE: Locus = { chromosome: null, position: null, genes: [] };

export class Loci {
  readonly found: number;
  readonly file: string;
  private genome?: Chromosome[];
  private byGene?: Map<string, number[]>;

  constructor(
    private readonly manifest: ManifestColumns,
    /** For each feature, its row in the manifest, or ABSENT. */
    private readonly entries: Int32Array,
  ) {
    this.file = manifest.file;
    this.found = indicesWhere(entries.length, (i) => entries[i] !== ABSENT).length;
  }

  at(row: number): Locus {
    return this.entries[row] === ABSENT ? NOWHERE : this.manifest.at(this.entries[row]);
  }

  /** Its position or, for want of one, its row in the manifest. */
  placeOf(row: number): number {
    return this.manifest.positionAt(this.entries[row]) ?? this.entries[row];
  }

  /** Numbers first, then X, Y and the rest. */
  chromosomes(): readonly Chromosome[] {
    this.genome ??= this.surveyGenome();
    return this.genome;
  }

  /** The rows of each gene's features. */
  genes(): ReadonlyMap<string, readonly number[]> {
    this.byGene ??= this.surveyGenes();
    return this.byGene;
  }

  private surveyGenome(): Chromosome[] {
    const found = new Map<string, { name: string; rows: number[]; length: number }>();
    for (let row = 0; row < this.entries.length; row++) {
      const entry = this.entries[row];
      const name = entry === ABSENT ? null : this.manifest.chromosomeAt(entry);
      if (name === null) continue;
      const own = found.get(name) ?? { name, rows: [], length: 0 };
      if (own.rows.push(row) === 1) found.set(name, own);
      own.length = Math.max(own.length, this.manifest.positionAt(entry) ?? 0);
    }
    const place = ({ name }: Chromosome): number =>
      Number(name) || (/^[XY]$/.test(name) ? 1e6 : 2e6);
    return [...found.values()]
      .map((own) => ({ ...own, rows: new Int32Array(own.rows) }))
      .sort((a, b) => place(a) - place(b) || (a.name < b.name ? -1 : 1));
  }

  private surveyGenes(): Map<string, number[]> {
    const rowsOf = new Map<string, number[]>();
    this.entries.forEach((entry, row) => {
      if (entry === ABSENT) return;
      for (const gene of this.manifest.genesAt(entry)) {
        if (!rowsOf.get(gene)?.push(row)) rowsOf.set(gene, [row]);
      }
    });
    return rowsOf;
  }
}

/** A manifest often covers one layer of several, so only one that has no block's features is refused. */
export async function locate(
  blocks: readonly Weights[],
  given: string | ProbeManifest,
  run: Run,
): Promise<{ blocks: Weights[]; warnings: Warning[] }> {
  const manifest = (
    typeof given === "string" ? await readProbeManifest(given, { signal: run.signal }) : given
  ) as ManifestColumns;
  const all = await oncePerIdList(blocks, async ({ ids, isUnnamed }) => {
    const entries = new Int32Array(ids.length).fill(ABSENT);
    const visit = (entry: number, row: number): void => {
      if (entries[row] === ABSENT) entries[row] = entry;
    };
    if (!isUnnamed) await findListed(ids, manifest.ids, "feature", visit, run);
    return new Loci(manifest, entries);
  });
  if (all.every(({ found }) => found === 0)) {
    throw noneShared(blocks, manifest.ids, "Give the manifest of these features.", manifest.file);
  }
  return {
    blocks: blocks.map((block, t) => (all[t].found > 0 ? { ...block, loci: all[t] } : block)),
    warnings: blocks.flatMap(({ name, ids }, t) => {
      const absent = ids.length - all[t].found;
      const message = `The manifest lacks ${grouped(absent)} of the ${counted(ids.length, "feature")} of ${quoted(name)}.`;
      return absent > 0 ? [{ code: "NOT_IN_MANIFEST", message }] : [];
    }),
  };
}

/** Blocks with the same features share one result. */
export async function oncePerIdList<Result>(
  blocks: readonly Weights[],
  work: (block: Weights) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const block of blocks) {
    results.push(
      results[blocks.findIndex(({ ids }) => ids.equals(block.ids))] ?? (await work(block)),
    );
  }
  return results;
}

export function noneShared(
  blocks: readonly Pick<Weights, "name" | "ids">[],
  listed: IdList,
  remedy: string,
  file?: string,
): InputError {
  if (blocks.every(({ ids }) => ids.countsFromOne())) {
    const problem =
      "The features have no IDs, only row numbers, which would meet numeric IDs by chance.";
    return new InputError(
      "NO_COMMON_FEATURES",
      problem,
      "Give them IDs: for X.npy, in X.features.txt.",
      { file },
    );
  }
  const own = blocks
    .slice(0, 3)
    .map(({ name, ids }) => `${quoted(name)} has ${examples(ids.first(4))}`);
  const problem = `No feature is among ${examples(listed.first(4))}: ${own.join("; ")}.`;
  return new InputError("NO_COMMON_FEATURES", problem, remedy, { file });
}
