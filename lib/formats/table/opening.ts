import { type LineBatch, prepend } from "../line-batches.js";
import { decodeText } from "../text.js";

/** A table is judged from its first lines: this many, or fewer if they are very long. */
const PREVIEW = { lines: 200, leastLines: 5, bytes: 1 << 18 };
/** Three lines of this length are a header and two rows, and are enough. */
const HUGE = { lines: 3, bytes: 1 << 21 };
/** What may come before a header. */
const PREAMBLE = { lines: 10_000, bytes: 1 << 27 };

export interface Line {
  /** From 1. */
  readonly line: number;
  readonly text: string;
}

/** The lines at the start of a file, read as they are asked for. */
export class Opening {
  private readonly lines: Buffer[] = [];
  private unsplit: LineBatch = { bytes: Buffer.alloc(0), newline: "\n" };

  constructor(
    private readonly batches: AsyncGenerator<LineBatch>,
    readonly file: string,
  ) {}

  /** Enough lines, from `first` on, to judge a table by. */
  async preview(first: number): Promise<Line[]> {
    const lines: Line[] = [];
    for (
      let size = 0;
      lines.length < (size < PREVIEW.bytes ? PREVIEW.lines : PREVIEW.leastLines);
    ) {
      const next = await this.at(first + lines.length);
      if (!next) break;
      lines.push(next);
      size += next.text.length;
      if (lines.filter(({ text }) => text.length > HUGE.bytes).length === HUGE.lines) break;
    }
    return lines;
  }

  /** The first line from `first` on that matches. */
  async find(pattern: RegExp, first = 1): Promise<Line | undefined> {
    for (let line = first, size = 0; line <= PREAMBLE.lines && size < PREAMBLE.bytes; line++) {
      const next = await this.at(line);
      if (!next || pattern.test(next.text)) return next;
      size += next.text.length;
    }
    return undefined;
  }

  /** The rest of the file. */
  below(line: number): AsyncGenerator<LineBatch> {
    const bytes = Buffer.concat([...this.lines.splice(0).slice(line), this.unsplit.bytes]);
    return prepend({ bytes, newline: this.unsplit.newline }, this.batches);
  }

  private async at(line: number): Promise<Line | undefined> {
    while (this.lines.length < line) {
      const { bytes, newline } = this.unsplit;
      if (bytes.length === 0) {
        const { value: next } = await this.batches.next();
        if (!next) return undefined;
        this.unsplit = next;
        continue;
      }
      const end = bytes.indexOf(newline) + 1 || bytes.length;
      this.lines.push(bytes.subarray(0, end));
      this.unsplit = { bytes: bytes.subarray(end), newline };
    }
    const text = decodeText(this.lines[line - 1], { file: this.file, line });
    return { line, text: text.endsWith(this.unsplit.newline) ? text.slice(0, -1) : text };
  }
}
