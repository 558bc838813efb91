import { InputError, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { indicesWhere } from "../core/vector.js";
import { counted, examples, optionName, quoted } from "../core/words.js";
import { ABSENT, IdList, tidyId } from "../formats/id-list.js";
import type { Axis } from "../formats/labeled-matrix.js";
import { readIdList } from "../formats/lists.js";
import { type Block, narrowed } from "./dataset.js";
import { findListed } from "./match-ids.js";

type Action = "keep" | "drop";

/** A user's list of IDs to keep or to drop. One entry may name several rows, such as a probe's replicates. */
export class IdFilter {
  private readonly isFound: Uint8Array;
  /** Entries to drop that matched exactly. They match no looser, or dropping a TCGA aliquot would drop its whole sample. */
  private readonly isSettled: Uint8Array;

  private constructor(
    private readonly action: Action,
    private readonly axis: Axis,
    private readonly list: IdList,
    private readonly file?: string,
  ) {
    this.isFound = new Uint8Array(list.length);
    this.isSettled = new Uint8Array(list.length);
  }

  static async of(
    action: Action,
    axis: Axis,
    given: string | readonly string[],
    { signal }: Run,
  ): Promise<IdFilter> {
    const isFile = typeof given === "string";
    const ids = isFile ? await readIdList(given, { signal }) : given.map(tidyId);
    return new IdFilter(action, axis, IdList.of([...new Set(ids)]), isFile ? given : undefined);
  }

  private get option(): string {
    return optionName(`${this.action}${this.axis === "sample" ? "Samples" : "Features"}`);
  }

  /** Notes the entries that a block has as a sample, spelt just so, and says whether all are. Call it before any is dropped. */
  async matchExactly(blocks: readonly Block[], run: Run): Promise<boolean> {
    for (const { samples } of blocks) {
      for (const [i, position] of (await this.list.positionsIn(samples.ids, run)).entries()) {
        if (position === ABSENT) continue;
        this.isFound[i] = 1;
        this.isSettled[i] = +(this.action === "drop");
      }
    }
    return !this.isFound.includes(0);
  }

  /** `aliases` are other names for the same rows or columns. */
  async apply(block: Block, run: Run, aliases?: IdList): Promise<Block> {
    const { ids } = block[`${this.axis}s`];
    const isListed = new Uint8Array(ids.length);
    for (const names of aliases ? [ids, aliases] : [ids]) await this.mark(names, isListed, run);
    const kept = indicesWhere(ids.length, (i) => (isListed[i] === 1) === (this.action === "keep"));
    if (kept.length === ids.length) return block;
    if (kept.length > 0) return narrowed(block, this.axis, kept);
    throw new InputError(
      "EMPTY_INPUT",
      `${this.option} leaves no ${this.axis} of ${quoted(block.name)}, which has ${examples(ids.first(4))}. It lists ${examples(this.list.first(4))}.`,
      this.axis === "feature"
        ? "Use the block's IDs, or give the list only for some blocks, as BLOCK=FILE."
        : "Use the blocks' IDs, or their subjects'.",
      block.place,
    );
  }

  /** Once it has been applied to these blocks. Lists of features usually hold more than a study has. */
  reportUnmatched(blocks: readonly Block[]): Warning[] {
    const absent = this.list.pick(indicesWhere(this.list.length, (i) => !this.isFound[i]));
    if (absent.length === 0) return [];
    const problem = `${this.option} lists ${counted(absent.length, "ID")} that no block has: ${examples(absent.first(4))}.`;

    if (absent.length < this.list.length)
      return this.axis === "sample" ? [{ code: "LISTED_ABSENT", message: problem }] : [];
    const remedy = `Give a list's path, or IDs such as ${examples(blocks[0][`${this.axis}s`].ids.first(3))}.`;
    throw new InputError("INVALID_OPTION", problem, remedy, { file: this.file });
  }

  private mark(ids: IdList, isListed: Uint8Array, run: Run): Promise<void> {
    const visit = (id: number, entry: number): void => {
      isListed[id] = this.isFound[entry] = 1;
    };
    return findListed(this.list, ids, this.axis, visit, run, this.isSettled);
  }
}
