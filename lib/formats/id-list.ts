import type { Run } from "../core/run.js";
import { range } from "../core/vector.js";
import { runJob } from "../native/jobs.js";
import { addon } from "../native/load.js";
import { bufferOver } from "./text.js";

export const ABSENT = -1;
const LINE_FEED = 0x0a;

/**
 * IDs as UTF-8 text, a line each. As separate strings, a whole genome's IDs take as long to create
 * and compare as its decomposition does, so they are split only for a caller who asks.
 */
export class IdList {
  private cachedBytes?: Buffer;
  private cachedStarts?: Int32Array;
  private cachedArray?: readonly string[];

  private constructor(
    readonly length: number,
    private readonly makeBytes: () => Buffer,
    /** The IDs are 1, 2, 3, … because none were given. */
    readonly isPositional = false,
  ) {}

  /** Each line must end in a line feed. */
  static fromLines(text: Uint8Array): IdList {
    return new IdList(addon().countLines({ text }), () => bufferOver(text));
  }

  /** No ID may hold a line feed. */
  static of(ids: readonly string[]): IdList {
    return IdList.fromLines(Buffer.from(ids.length > 0 ? `${ids.join("\n")}\n` : ""));
  }

  static positions(length: number): IdList {
    return new IdList(length, () => countingLines(length), true);
  }

  get bytes(): Uint8Array {
    return this.buffer;
  }

  at(index: number): string {
    if (this.isPositional) return `${index + 1}`;
    return this.buffer.toString("utf8", this.starts[index], this.starts[index + 1] - 1);
  }

  /** Up to this many, without a look at the rest. */
  first(count: number): string[] {
    if (this.isPositional) return range(Math.min(count, this.length)).map((i) => this.at(i));
    let end = 0;
    for (let i = 0; i < Math.min(count, this.length); i++)
      end = this.buffer.indexOf(LINE_FEED, end) + 1;
    return this.buffer.toString("utf8", 0, end).split("\n").slice(0, -1);
  }

  last(): string {
    const lines = this.buffer.subarray(0, -1);
    return lines.toString("utf8", lines.lastIndexOf(LINE_FEED) + 1);
  }

  /** A line each. */
  toText(): string {
    return this.buffer.toString();
  }

  /** The same array on every call. */
  toArray(): readonly string[] {
    this.cachedArray ??= this.buffer.toString().split("\n", this.length);
    return this.cachedArray;
  }

  pick(indices: Int32Array): IdList {
    return new IdList(indices.length, () => {
      const { bytes, starts } = this;
      const picked = Buffer.alloc(indices.reduce((size, i) => size + starts[i + 1] - starts[i], 0));
      let end = 0;
      for (const i of indices) {
        for (let at = starts[i]; at < starts[i + 1]; at++) picked[end++] = bytes[at];
      }
      return picked;
    });
  }

  equals(other: IdList): boolean {
    if (this.length !== other.length) return false;
    return (this.isPositional && other.isPositional) || this.buffer.equals(other.bytes);
  }

  /** Whether they are positions, or were before they were saved. */
  countsFromOne(): boolean {
    const hasEnds =
      this.isPositional || (this.first(1)[0] === "1" && this.last() === `${this.length}`);
    return hasEnds && this.equals(IdList.positions(this.length));
  }

  /** For each ID, where `other` first has it, or ABSENT. */
  async positionsIn(other: IdList, run: Run): Promise<Int32Array> {
    const positions = new Int32Array(this.length);
    await runJob("matchLines", { wanted: this.bytes, among: other.bytes, positions }, run.quiet());
    return positions;
  }

  /** The indices that sort the IDs. Drawing in this order makes a seeded result independent of the files' order. */
  async order(run: Run): Promise<Int32Array> {
    const order = new Int32Array(this.length);
    await runJob("sortLines", { text: this.bytes, order }, run.quiet());
    return order;
  }

  private get buffer(): Buffer {
    this.cachedBytes ??= this.makeBytes();
    return this.cachedBytes;
  }

  private get starts(): Int32Array {
    if (this.cachedStarts) return this.cachedStarts;
    const starts = new Int32Array(this.length + 1);
    addon().lineStarts({ text: this.bytes, starts });
    this.cachedStarts = starts;
    return starts;
  }
}

function countingLines(count: number): Buffer {
  const batches: Buffer[] = [];
  // A few strings at a time die young, and cost the garbage collector nothing.
  for (let start = 0; start < count; start += 1024) {
    let text = "";
    for (let i = start; i < Math.min(start + 1024, count); i++) text += `${i + 1}\n`;
    batches.push(Buffer.from(text));
  }
  return Buffer.concat(batches);
}

/** Whether no line is empty or holds anything but visible ASCII, so none needs a closer look. */
export function hasPlainLines(text: Uint8Array): boolean {
  return addon().hasPlainLines({ text });
}

/** An ID from a caller, spaced as the readers space those of a file. */
export function tidyId(id: string): string {
  return id.replace(/\s+/g, " ").trim();
}
