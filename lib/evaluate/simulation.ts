/* The synthetic model of Teschendorff et al. 2018: two blocks with one joint source, and one of its own in each. */

import type * as v from "valibot";
import { assertFitsBudget } from "../core/budget.js";
import { InputError } from "../core/errors.js";
import { resolveOptions } from "../core/options.js";
import { Run, type RunOptions } from "../core/run.js";
import { allIndices, range } from "../core/vector.js";
import { counted, optionName } from "../core/words.js";
import { permutation, QuickRandom, seededRandom } from "../stats/random.js";
import { type SimulateOptions, simulateOptions } from "./options.js";

const BLOCKS = ["a", "b"] as const;
const VALUES_AT_ONCE = 1 << 18;

export interface Source {
  /** "joint", or "individual.a" and "individual.b". */
  readonly name: string;
  readonly samples: readonly string[];
  /** By block: the features that it moves, and by how much. */
  readonly blocks: Readonly<
    Record<string, { readonly features: readonly string[]; readonly effect: number }>
  >;
}

export type Model = Omit<v.InferOutput<typeof simulateOptions>, keyof RunOptions | "drivers"> & {
  readonly drivers: number;
};

export interface Simulation {
  readonly model: Model;
  /** As `openDataset` takes them. */
  readonly blocks: Readonly<
    Record<
      string,
      {
        readonly values: Float64Array;
        readonly featureIds: readonly string[];
        readonly sampleIds: readonly string[];
      }
    >
  >;
  /** The joint one first. */
  readonly truth: readonly Source[];
}

/** One synthetic draw. Which features and samples carry the sources is drawn too. */
export async function simulate(options: SimulateOptions = {}): Promise<Simulation> {
  const settings = resolveOptions(simulateOptions, options);
  const run = Run.start(settings).stage("simulating");
  const { features, samples, effect, noise, distribution, seed } = settings;
  const drivers = driversOf(settings);
  const model = { features, samples, drivers, effect, noise, distribution, seed };
  assertFitsBudget(
    run,
    "The simulation",
    { feature: features, sample: samples },
    ({ feature, sample }) => feature * (16 * sample + 100),
  );

  const random = seededRandom(seed);
  const [rows, columns] = [features, samples].map((count) =>
    dealer(permutation(allIndices(count), random)),
  );
  const tenth = Math.round(samples / 10);
  const sources = [
    {
      name: "joint",
      columns: columns(Math.round(samples / 5)),
      effects: { a: effect, b: -effect },
    },
    { name: "individual.a", columns: columns(tenth), effects: { a: effect } },
    { name: "individual.b", columns: columns(tenth), effects: { b: effect } },
  ].map(({ effects, ...source }) => ({
    ...source,
    parts: Object.entries(effects).map(([block, shift]) => ({ block, shift, rows: rows(drivers) })),
  }));

  const [featureIds, sampleIds] = [namesOf("feature", features), namesOf("sample", samples)];
  const draws = new QuickRandom(random.below(2 ** 31));
  const blocks = await run.mapSerial(BLOCKS, async (name, part) => {
    // Shared memory is opened without a copy.
    const values = new Float64Array(new SharedArrayBuffer(8 * features * samples));
    for (let at = 0; at < values.length; at += VALUES_AT_ONCE) {
      await part.checkpoint();
      draws.fillNormal(values.subarray(at, at + VALUES_AT_ONCE), noise);
      part.report(Math.min(1, (at + VALUES_AT_ONCE) / values.length));
    }
    for (const { columns, parts } of sources) {
      for (const { rows, shift } of parts.filter(({ block }) => block === name)) {
        for (const at of rows.flatMap((i) => columns.map((j) => i * samples + j))) {
          values[at] =
            shift + (distribution === "laplace" ? noise * laplace(random.uniform) : values[at]);
        }
      }
    }
    return [name, { values, featureIds, sampleIds }];
  });
  const truth = sources.map(({ name, columns, parts }) => ({
    name,
    samples: columns.map((j) => sampleIds[j]),
    blocks: Object.fromEntries(
      parts.map(({ block, rows, shift }) => [
        block,
        { features: rows.map((i) => featureIds[i]), effect: shift },
      ]),
    ),
  }));
  return { model, blocks: Object.fromEntries(blocks), truth };
}

export function driversOf({ features, drivers }: { features: number; drivers?: number }): number {
  const count = drivers ?? Math.max(1, Math.min(50, Math.floor(features / 20)));
  if (4 * count <= features) return count;
  throw new InputError(
    "INVALID_OPTION",
    `Four sets of ${counted(count, "driver")} do not fit into ${counted(features, "feature")}.`,
    `Lower ${optionName("drivers")}.`,
  );
}

/** Deals each index once. */
function dealer(deck: Int32Array): (count: number) => number[] {
  let dealt = 0;
  return (count) => {
    dealt += count;
    return Array.from(deck.slice(dealt - count, dealt).sort());
  };
}

/** Padded, so that they sort in their order. */
function namesOf(prefix: string, count: number): string[] {
  const width = `${count}`.length;
  return range(count).map((i) => prefix + `${i + 1}`.padStart(width, "0"));
}

/** Of variance 1: the difference of two exponentials. */
function laplace(uniform: () => number): number {
  return Math.log((1 - uniform()) / (1 - uniform())) / Math.SQRT2;
}
