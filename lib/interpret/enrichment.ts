/* Whether a component's leading features gather in a set, or on a chromosome. */

import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { sum } from "../core/vector.js";
import type { Sign } from "../results/ranking.js";
import { binomialUpperTail } from "../stats/distributions.js";
import { type FisherTest, fisherTest } from "../stats/fisher.js";
import { groupedBy } from "./grouping.js";
import { type Inquiry, leadingRows, type Profile, required } from "./inquiry.js";
import { forEachSet, type NamedSet, placeSets, type Universe } from "./sets.js";
import { type Tested, type Tests, testsOf } from "./significance.js";

const NONE: readonly string[] = Object.freeze([]);

interface Overlap extends Tested {
  readonly component: string;
  readonly block: string;
  /** The leading features that are in the set or on the chromosome, and how many chance would put there. */
  readonly overlap: number;
  readonly expected: number;
  /** The counts of leading features, of the set's features, and of all that were analysed. */
  readonly top: number;
  readonly size: number;
  readonly universe: number;
}

export interface Enrichment extends Overlap {
  readonly set: string;
  /** The conditional maximum-likelihood estimate. */
  readonly oddsRatio: number;
  /** Those of the overlap, largest loading first. */
  readonly features: readonly string[];
}

export interface ChromosomeEnrichment extends Overlap {
  readonly chromosome: string;
}

export interface Leading {
  readonly top?: number;
  readonly sign?: Sign;
  readonly maxQ?: number;
}

/** Fisher's exact test. */
export async function enrichmentOf(
  inquiry: Inquiry,
  sets: readonly NamedSet[],
  { top, sign, maxQ, alternative = "greater" }: Leading & { alternative?: "greater" | "two-sided" },
): Promise<Tests<Enrichment>> {
  const { universes, warnings } = await placeSets(inquiry, sets);
  const profiles = await inquiry.profiles(top ?? 1, sign);

  const rows: Enrichment[] = [];
  const known = new Map<readonly Universe[], PlacedSets>();
  await inquiry.run.stage("enrichment").inTurn(inquiry.blocks, async (block, part) => {
    const universe = block.ids.length;
    const ownUniverses = universes.get(block) ?? [];
    const alike = profiles.filter((profile) => universes.get(profile.block) === ownUniverses);
    const wanted = (): number[] => alike.flatMap((profile) => leadingRows(profile, top));
    const { placed, setsOf } =
      known.get(ownUniverses) ?? (await setsByRow(ownUniverses, wanted(), universe, part));
    known.set(ownUniverses, { placed, setsOf });
    const own = profiles.filter((profile) => profile.block === block);
    const tests = new Map<number, FisherTest[][]>();
    // Thousands of sets make only a few different tables.
    const test = (overlap: number, top: number, size: number): FisherTest => {
      const bySize = tests.get(top) ?? (tests.set(top, []).get(top) as FisherTest[][]);
      bySize[size] ??= [];
      bySize[size][overlap] ??= fisherTest(
        [overlap, top - overlap, size - overlap, universe - top - size + overlap],
        alternative,
      );
      return bySize[size][overlap];
    };
    for (const profile of own) {
      const leading = leadingRows(profile, top);
      if (leading.length === 0) continue;
      const shared = placed.map((): readonly string[] => NONE);
      for (const row of leading) {
        const id = block.ids.at(row);
        for (const s of setsOf.get(row) ?? []) {
          if (shared[s] === NONE) shared[s] = [id];
          else (shared[s] as string[]).push(id);
        }
      }
      for (let s = 0; s < placed.length; s++) {
        const { name, size } = placed[s];
        const overlap = shared[s].length;
        const { pValue, oddsRatio } = test(overlap, leading.length, size);
        rows.push({
          component: profile.component,
          block: block.name,
          set: name,
          overlap,
          expected: (leading.length * size) / universe,
          top: leading.length,
          size,
          universe,
          oddsRatio,
          pValue,
          qValue: 1,
          features: shared[s],
        });
      }
      await part.checkpoint();
    }
    part.report(1);
  });
  return testsOf(inquiry, rows, ({ set }) => set, { maxQ, warnings });
}

interface PlacedSets {
  /** Each with its count of features. */
  readonly placed: readonly { readonly name: string; readonly size: number }[];
  /** For each row that was asked for, the sets that hold it. */
  readonly setsOf: ReadonlyMap<number, readonly number[]>;
}

async function setsByRow(
  universes: readonly Universe[],
  rows: readonly number[],
  features: number,
  run: Run,
): Promise<PlacedSets> {
  const isWanted = new Uint8Array(features);
  for (const row of rows) isWanted[row] = 1;
  const setsOf = new Map(rows.map((row): [number, number[]] => [row, []]));
  const placed: { name: string; size: number }[] = [];
  await forEachSet(universes, features, run, (name, members) => {
    for (let i = 0; i < members.length; i++)
      if (isWanted[members[i]]) setsOf.get(members[i])?.push(placed.length);
    placed.push({ name, size: members.length });
  });
  return { placed, setsOf };
}

/** The binomial test, against each chromosome's share of the features that have one. */
export async function chromosomesOf(
  inquiry: Inquiry,
  { top, sign, maxQ }: Leading,
): Promise<Tests<ChromosomeEnrichment>> {
  const { loci } = required(
    "manifest",
    inquiry.blocks.find((block) => block.loci),
    "a manifest",
  );
  if (!inquiry.blocks.some((block) => block.loci?.chromosomes().length)) {
    const remedy = 'Give a manifest with a column "chr".';
    throw new InputError("BAD_HEADER", "No feature has a chromosome.", remedy, {
      file: loci?.file,
    });
  }
  const profiles = await inquiry.profiles(top ?? 1, sign);
  const rows = profiles.flatMap((profile) => byChromosome(profile, top));
  return testsOf(inquiry, rows, ({ chromosome }) => chromosome, { maxQ });
}

function byChromosome(profile: Profile, count: number | undefined): ChromosomeEnrichment[] {
  const { component, block } = profile;
  const chromosomes = block.loci?.chromosomes() ?? [];
  const leading = leadingRows(profile, count).flatMap(
    (row) => block.loci?.at(row).chromosome ?? [],
  );
  const found = groupedBy(leading, (name) => name);
  const [top, universe] = [leading.length, sum(chromosomes.map(({ features }) => features))];
  if (top === 0) return [];
  return chromosomes.map(({ name: chromosome, features: size }) => {
    const overlap = found.get(chromosome)?.length ?? 0;
    const [expected, pValue] = [
      (top * size) / universe,
      binomialUpperTail(overlap, top, size / universe),
    ];
    return {
      component,
      block: block.name,
      chromosome,
      overlap,
      expected,
      top,
      size,
      universe,
      pValue,
      qValue: 1,
    };
  });
}
