/* What is done to the blocks between reading and joining: lists, repeats, the sample sheet, and transforms. */

import * as v from "valibot";
import { InputError, type Warning, withoutFolder } from "../core/errors.js";
import { described, nameList, oneOf, optionsFor, perBlock, text } from "../core/options.js";
import type { Run } from "../core/run.js";
import { optionName } from "../core/words.js";
import type { IdList } from "../formats/id-list.js";
import { type Axis, assertUsableIds } from "../formats/labeled-matrix.js";
import type { SampleSheet } from "../formats/sheet/read.js";
import { readSampleSheet } from "../formats/sheet/read.js";
import { byChromosome } from "./chromosomes.js";
import { type Block, narrowed } from "./dataset.js";
import { IdFilter } from "./id-filter.js";
import { manifestOption, TRANSFORM_NAMES } from "./options.js";
import { REPEAT_RULES, withoutRepeats } from "./repeats.js";
import type { Pairing } from "./sheet/subjects.js";
import { pairBySheet } from "./sheet/subjects.js";
import { transformed } from "./transform.js";

export const idList = v.pipe(
  v.custom<string | readonly string[]>(
    (x) => typeof x === "string" || v.is(v.array(v.string()), x),
    "the path of a list of IDs, or an array of them",
  ),
  v.metadata({ syntax: "idList" }),
);

export const curationOptions = v.strictObject({
  samples: described(
    v.optional(text("SHEET")),
    "a sample sheet, which can map each block's arrays to their subjects",
  ),
  subject: described(v.optional(text("COLUMN")), "the sheet's column that names the subjects"),
  splitBy: described(
    v.optional(text("COLUMN")),
    "the sheet's column, such as tissue, that cuts a file into blocks",
  ),
  keepSamples: described(v.optional(idList), "use only these samples"),
  dropSamples: described(v.optional(idList), "leave out these samples"),
  keepFeatures: described(perBlock(idList), "use only these features"),
  dropFeatures: described(perBlock(idList), "leave out these features"),
  keepChromosomes: described(
    perBlock(nameList("1,2")),
    "use only the features that the manifest puts on these",
  ),
  dropChromosomes: described(
    perBlock(nameList("X,Y")),
    "leave out the features that it puts on these",
  ),
  manifest: manifestOption,
  duplicates: described(
    perBlock(oneOf(REPEAT_RULES)),
    "what to take of a repeated feature, or of EPICv2's replicate probes (default: refuse)",
  ),
  replicates: described(
    perBlock(oneOf(REPEAT_RULES)),
    "what to take of a repeated sample, or of a TCGA sample's aliquots (default: refuse)",
  ),
  transform: described(
    perBlock(oneOf(TRANSFORM_NAMES)),
    "what to do to each value first (default: none, or one that allows for depth on raw counts that need it)",
  ),
});

type Settings = v.InferOutput<typeof curationOptions>;
type List = string | readonly string[];

interface Curated {
  readonly blocks: readonly Block[];
  readonly pairing?: Pairing;
  readonly warnings: readonly Warning[];
}

/** One opening's options, with its lists and its sheet. The sheet is read first, so that its faults cost no wait. */
export class Curator {
  private readonly filters = new Map<string, IdFilter>();
  private sheet?: SampleSheet;

  private constructor(
    private readonly settings: Settings,
    private readonly run: Run,
  ) {}

  static async of(settings: Settings, run: Run): Promise<Curator> {
    const curator = new Curator(settings, run.quiet());
    const needsSheet = (["subject", "splitBy"] as const).find((option) => settings[option]);
    if (settings.samples) {
      curator.sheet = await readSampleSheet(settings.samples, { signal: run.signal });
    } else if (needsSheet) {
      throw new InputError(
        "INVALID_OPTION",
        `${optionName(needsSheet)} names a column of the sample sheet, and there is none.`,
        `Give it in ${optionName("samples")}.`,
      );
    }
    return curator;
  }

  /** `hold` is told of each block, as it may have a new storage to close. */
  async curate(read: readonly Block[], hold: (block: Block) => Block, run: Run): Promise<Curated> {
    const { keepSamples, dropSamples } = this.settings;
    const namesArrays =
      keepSamples &&
      (await (await this.filter("keep", "sample", keepSamples)).matchExactly(read, this.run));
    // Samples are kept before replicates merge, unless the list may name subjects, which only the sheet gives.
    const [keptEarly, keptLate] =
      namesArrays || !this.sheet ? [keepSamples] : [undefined, keepSamples];
    if (dropSamples)
      await (await this.filter("drop", "sample", dropSamples)).matchExactly(read, this.run);
    const tidy = await run.mapSerial(
      await byChromosome(read, (block) => this.optionsOf(block), this.settings, this.run),
      async (given) => {
        const { keepFeatures, dropFeatures, duplicates, replicates } = this.optionsOf(given);
        let block = await this.filtered(given, "drop", "sample", dropSamples);
        block = await this.filtered(block, "keep", "sample", keptEarly);
        block = await this.filtered(block, "drop", "feature", dropFeatures);
        block = await this.filtered(block, "keep", "feature", keepFeatures);
        block = hold(await withoutRepeats(block, "feature", duplicates, this.run));
        return hold(await withoutRepeats(block, "sample", replicates, this.run));
      },
    );
    await assertIdsOf(tidy, run);

    const { named, pairing, warnings } = await this.bySubject(tidy);
    const chosen = await run.mapSerial(named, async ({ block, formerIds }) => {
      const kept = await this.filtered(block, "keep", "sample", keptLate, formerIds);
      return formerIds ? this.filtered(kept, "drop", "sample", dropSamples) : kept;
    });
    const ofLists = [...this.filters.values()].flatMap((filter) => filter.reportUnmatched(read));

    const blocks = await run.mapSerial(chosen, async (block) =>
      hold(await transformed(block, this.optionsOf(block).transform, run)),
    );
    return { blocks, pairing, warnings: [...warnings, ...ofLists] };
  }

  private optionsOf({
    name,
    inputName,
  }: Block): ReturnType<typeof optionsFor<typeof curationOptions>> {
    return optionsFor(curationOptions, this.settings, name, inputName);
  }

  private async filtered(
    block: Block,
    action: "keep" | "drop",
    axis: Axis,
    list: List | undefined,
    aliases?: IdList,
  ): Promise<Block> {
    return list === undefined
      ? block
      : (await this.filter(action, axis, list)).apply(block, this.run, aliases);
  }

  /** A list that serves several blocks is read once, and need only meet one of them. */
  private async filter(action: "keep" | "drop", axis: Axis, list: List): Promise<IdFilter> {
    const key = JSON.stringify([action, axis, list]);
    const filter = this.filters.get(key) ?? (await IdFilter.of(action, axis, list, this.run));
    this.filters.set(key, filter);
    return filter;
  }

  private async bySubject(
    blocks: readonly Block[],
  ): Promise<Omit<Curated, "blocks"> & { named: { block: Block; formerIds?: IdList }[] }> {
    const { sheet } = this;
    if (!sheet) return { named: blocks.map((block) => ({ block })), warnings: [] };
    const sides = blocks.map(({ name, samples: { ids } }) => ({ name, ids }));
    const pairing = await pairBySheet(sides, sheet, this.settings, this.run);
    const named = pairing.sides.map(({ source, part, columns, ids }, t) => {
      const whole = blocks[source];
      const { samples, ...rest } = columns ? narrowed(whole, "sample", columns) : whole;
      const name = part ? `${whole.name}.${part}` : whole.name;
      const isFirst = pairing.sides.findIndex((side) => side.source === source) === t;
      const block = {
        ...rest,
        name,
        place: { ...whole.place, block: name },
        samples: { ...samples, ids },
        shape: part ? ([whole.shape[0], ids.length] as const) : whole.shape,
        warnings: isFirst ? whole.warnings : [],
      };
      return { block, formerIds: samples.ids };
    });
    return {
      named,
      pairing,
      warnings: [...sheet.warnings, ...pairing.warnings].map((warning) =>
        withoutFolder(warning, sheet.file),
      ),
    };
  }
}

async function assertIdsOf(blocks: readonly Block[], run: Run): Promise<void> {
  for (const axis of ["sample", "feature"] as const) {
    const [first, ...others] = blocks.map((block) => block[`${axis}s`]);
    const unlike = others.filter(({ ids }) => !ids.equals(first.ids));
    // Side by side, but the first block's fault is the one to report.
    const checks = [first, ...unlike].map((labels) => assertUsableIds(labels, axis, run));
    for (const check of await Promise.allSettled(checks))
      if (check.status === "rejected") throw check.reason;
  }
}
