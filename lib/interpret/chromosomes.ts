/* Whether a component's leading features gather on a chromosome. */

import { InputError } from "../core/errors.js";
import { groupedBy } from "../core/grouping.js";
import { range, sum } from "../core/vector.js";
import { binomialUpperTail } from "../stats/distributions.js";
import { countBelow } from "../stats/gsea/ranking.js";
import { chancesOf, sumOver } from "../stats/strata.js";
import { type ComponentLoadings, type FitContext, leadingRows, required } from "./context.js";
import type { Leading, Overlap } from "./enrichment.js";
import type { Chromosome, Loci } from "./loci.js";
import { type Tests, testsOf } from "./significance.js";
import { strataOf } from "./variability.js";

export interface ChromosomeEnrichment extends Overlap {
  readonly chromosome: string;
  /** So many leading features count as one, because they lie in clumps. */
  readonly clumping: number;
}

/** In bases. Neighbours that move together lie within one segment or two, and an amplified arm spans many. */
const SEGMENT = 2e6;
const [LEAST_SEGMENTS, MOST_SEGMENTS] = [10, 1000];

/** Consecutive parts of a chromosome. */
interface Segments {
  /** The last place of each but the last. */
  readonly ends: Float64Array;
  readonly sizes: readonly number[];
}

/** The binomial test, against each chromosome's share of the features that have one. */
export async function chromosomesOf(
  context: FitContext,
  settings: Leading,
): Promise<Tests<ChromosomeEnrichment>> {
  const { blocks, run } = context;
  const { loci } = required(
    "manifest",
    blocks.find((block) => block.loci),
    "a manifest",
  );
  if (!blocks.some((block) => block.loci?.chromosomes().length)) {
    const remedy = 'Give a manifest with a column "chr".';
    throw new InputError("BAD_HEADER", "No feature has a chromosome.", remedy, {
      file: loci?.file,
    });
  }
  const profiles = await context.profiles(settings.top ?? 1, settings.sign);
  const known = new Map<Loci, Segments[]>();
  const rows = await run.quiet().mapSerial(profiles, async (profile) => {
    const { loci } = profile.block;
    if (!loci) return [];
    await run.checkpoint();
    if (settings.testRule !== "paper" && !known.has(loci))
      known.set(
        loci,
        loci.chromosomes().map((own) => segmentsOf(own, loci)),
      );
    return byChromosome(context, profile, loci, known.get(loci), settings.top);
  });
  return testsOf(context, rows.flat(), ({ chromosome }) => chromosome, { maxQ: settings.maxQ });
}

/** Without `segments`, every feature is independent and as likely to lead. */
function byChromosome(
  { fit }: FitContext,
  profile: ComponentLoadings,
  loci: Loci,
  segments: readonly Segments[] | undefined,
  count: number | undefined,
): ChromosomeEnrichment[] {
  const chromosomes = loci.chromosomes();
  const leading = leadingRows(profile, count);
  const found = groupedBy(leading, (row) => loci.at(row).chromosome);
  const onEach = chromosomes.map(({ name }) => found.get(name) ?? []);
  const top = sum(onEach.map(({ length }) => length));
  if (top === 0) return [];

  const strata = segments ? strataOf(fit, profile) : [];
  const chances = strata.length > 0 ? chancesOf(leading, strata) : undefined;
  const weights = chromosomes.map(({ rows }) => (chances ? sumOver(rows, chances) : rows.length));
  const scatters = segments?.map((own, c) =>
    scatterOf(
      own,
      onEach[c].map((row) => loci.placeOf(row)),
    ),
  );
  const [observed, binomial] = [0, 1].map((i) => sum(scatters?.map((own) => own[i]) ?? []));
  return chromosomes.map(({ name, rows }, c) => {
    const [overlap, share] = [onEach[c].length, weights[c] / sum(weights)];
    const own = scatters?.[c] ?? [0, 0];
    // The others' clumps show what this chromosome could have had by chance; its own, what it has.
    const ratios = [own[0] / own[1], (observed - own[0]) / (binomial - own[1])];
    const clumping = Math.max(1, ...ratios.filter(Number.isFinite));
    return {
      component: profile.component,
      block: profile.block.name,
      chromosome: name,
      overlap,
      expected: top * share,
      top,
      size: rows.length,
      universe: sum(chromosomes.map((chromosome) => chromosome.rows.length)),
      pValue: share < 1 ? binomialUpperTail(overlap / clumping, top / clumping, share) : 1,
      qValue: 1,
      clumping,
    };
  });
}

function segmentsOf({ rows }: Chromosome, loci: Loci): Segments {
  const places = Float64Array.from(rows, (row) => loci.placeOf(row)).sort();
  const span = places[places.length - 1] - places[0];
  const count = Math.min(MOST_SEGMENTS, Math.max(LEAST_SEGMENTS, Math.round(span / SEGMENT)));
  const ends = Float64Array.from(range(count - 1), (s) => places[0] + ((s + 1) * span) / count);
  return { ends, sizes: countsIn(ends, places) };
}

function countsIn(ends: Float64Array, places: Iterable<number>): number[] {
  const counts = Array<number>(ends.length + 1).fill(0);
  for (const place of places) counts[countBelow(ends, place)]++;
  return counts;
}

/** The squares of the segments' counts about the chromosome's own rate, and what independent features would give. */
function scatterOf({ ends, sizes }: Segments, places: readonly number[]): [number, number] {
  const counts = countsIn(ends, places);
  const features = sum(sizes);
  const rate = places.length / features;
  return [
    sum(counts.map((own, s) => (own - rate * sizes[s]) ** 2)),
    sum(sizes.map((size) => rate * (1 - rate) * size * (1 - size / features))),
  ];
}
