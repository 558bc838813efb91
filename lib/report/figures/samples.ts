/* The samples that the figures draw, with their scores and phenotypes, and how a phenotype colours them. */

import { decreasingOrder, gather, range } from "../../core/vector.js";
import { grouped, printable } from "../../core/words.js";
import type { Variable } from "../../dataset/sheet/variables.js";
import { methods } from "../../methods/registry.js";
import { idOrder, permutation, seededRandom } from "../../stats/random.js";
import { rankedAssociations } from "../claims.js";
import { type Evidence, variablesOf } from "../evidence.js";
import { BLUE, COLORS, category, GREY, quantity, rounded, type Spec, shapeAt } from "../figure.js";

const MOST_SAMPLES = 5000;
const MOST_BYTES = 1_400_000;
const MOST_PHENOTYPES = 40;
/** Seven colours, each in four shapes. */
const MOST_LEVELS = 28;
const [OTHER, MISSING] = ["(other)", "(missing)"];

/** A phenotype as it is drawn. */
export interface Trait {
  readonly name: string;
  readonly field: string;
  /** Its rarest levels may be merged into one. */
  readonly levels?: readonly string[];
  /** For each sample of the fit. */
  readonly valueAt: (sample: number) => string | number | null;
}

export interface Drawn {
  /** Of the fit's samples, in a random order, so that any first few are a fair sample and no group hides another. */
  readonly samples: Int32Array;
  readonly traits: readonly Trait[];
  /** Columns: `id`, `c0`, `c1`, … for the components, and each trait's field. */
  readonly table: Readonly<Record<string, readonly (string | number | null)[]>>;
  /** Data and transforms for a specification. */
  readonly source: Spec;
}

export function drawnSamples(evidence: Evidence): Drawn {
  const { sampleIds, scores } = evidence.context.fit;
  const traits = phenotypesToDraw(evidence).map(traitOf);
  const bytesOf = (j: number): number =>
    JSON.stringify([sampleIds[j], traits.map(({ valueAt }) => valueAt(j))]).length +
    8 * scores.columns;
  const order = idOrder(sampleIds);
  const shuffled = permutation(order, seededRandom(1));
  const samples = order
    .map((j) => shuffled[j])
    .subarray(0, Math.min(MOST_SAMPLES, MOST_BYTES / bytesOf(0)));
  const table = {
    id: Array.from(samples, (j) => printable(sampleIds[j])),
    ...Object.fromEntries(
      range(scores.columns).map((k) => [`c${k}`, rounded(gather(scores.column(k), samples))]),
    ),
    ...Object.fromEntries(
      traits.map(({ field, valueAt }) => [field, Array.from(samples, valueAt)]),
    ),
  };
  return {
    samples,
    traits,
    table,
    source: { data: { name: "samples" }, transform: [{ flatten: Object.keys(table) }] },
  };
}

/** The most telling first. */
function phenotypesToDraw(evidence: Evidence): Variable[] {
  const { design, associations, settings, context } = evidence;
  const all = variablesOf(design);
  const ranked = [...rankedAssociations(evidence), ...(associations?.rows ?? [])].map(
    ({ phenotype }) => phenotype,
  );
  const asked = all.find(({ name }) => name.toLowerCase() === settings.color?.toLowerCase());
  const names = new Set([asked?.name, ...ranked, ...all.map(({ name }) => name)]);
  const kept = [...names]
    .flatMap((name) => all.find((own) => own.name === name) ?? [])
    .slice(0, MOST_PHENOTYPES);
  const { clustering, method, options } = context.fit;
  if (!clustering) return kept;
  const levels = clustering.centers.map((_, c) => `${c + 1}`);
  return [
    ...kept,
    {
      name: `${methods[method].title(options)}'s cluster`,
      levels,
      values: Float64Array.from(clustering.labels, (label) => label - 1),
    },
  ];
}

function traitOf({ name, levels, values }: Variable, index: number): Trait {
  const identity = { name: printable(name), field: `p${index}` };
  if (!levels) return { ...identity, valueAt: (j) => (Number.isNaN(values[j]) ? null : values[j]) };
  const counts = new Int32Array(levels.length);
  for (const level of values) counts[level]++;
  const common = new Set(decreasingOrder(counts).slice(0, MOST_LEVELS));
  const labels = levels.map((level, l) => (common.has(l) ? printable(level) : OTHER));
  const rest = [
    ...(common.size < levels.length ? [OTHER] : []),
    ...(values.some(Number.isNaN) ? [MISSING] : []),
  ];
  return {
    ...identity,
    levels: [...new Set(labels.filter((label) => label !== OTHER)), ...rest],
    valueAt: (j) => labels[values[j]] ?? MISSING,
  };
}

export function isKnown(level: string): boolean {
  return level !== MISSING;
}

export function colorOf(trait: Trait | undefined, gradientLength = 160): Spec {
  if (!trait) return { value: BLUE };
  const { name, field, levels } = trait;
  if (!levels)
    return quantity(field, name, {
      scale: { scheme: "viridis" },
      legend: { gradientLength },
      condition: { test: `!isValid(datum.${field})`, value: GREY },
    });
  const range = levels.map((level, l) => ([OTHER, MISSING].includes(level) ? GREY : COLORS[l % 7]));
  return category(field, name, levels, {
    scale: { range },
    legend: { columns: Math.ceil(levels.length / 20) },
  });
}

/** Shapes repeat what the colours say, and tell apart the levels that share one. */
export function shapeOf(trait: Trait | undefined): Spec {
  if (!trait?.levels) return { value: "circle" };
  const range = trait.levels.map((_, l) => shapeAt(l));
  return category(trait.field, trait.name, trait.levels, { scale: { range } });
}

export function pointSize(count: number): number {
  return count > 1500 ? 9 : count > 300 ? 22 : 55;
}

export function subsetNote(shown: number, total: number): string {
  return shown < total
    ? ` It shows ${grouped(shown)} of the ${grouped(total)} samples, drawn at random.`
    : "";
}
