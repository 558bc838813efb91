import { fstatSync, openSync, readSync } from "node:fs";
import {
  type AsyncBuffer,
  type Compressors,
  type FileMetaData,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
} from "hyparquet";
import { InputError, TensomicsError } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { quoted } from "../../core/words.js";
import { codecsWithin } from "./codecs.js";

/** Consecutive cells of one column. Numbers without a null among them usually come as a typed array. */
export interface Page {
  readonly firstRow: number;
  readonly cells: ArrayLike<unknown>;
}

/** An open file, whose damage is reported as an InputError. */
export class ParquetFile {
  readonly columnNames: readonly string[];

  private constructor(
    readonly name: string,
    private readonly bytes: AsyncBuffer,
    readonly metadata: FileMetaData,
    private readonly compressors: Compressors,
  ) {
    this.columnNames = parquetSchema(metadata).children.map(({ element }) => element.name);
  }

  static open(name: string, { budget }: Run): Promise<ParquetFile> {
    const bytes = bytesOf(name);
    return decoding(
      name,
      async () =>
        new ParquetFile(name, bytes, await parquetMetadataAsync(bytes), codecsWithin(budget)),
    );
  }

  /** For each of these columns, pages that hold its first `rows` cells and no others. */
  pages(columns: readonly number[], rows: number): Promise<Page[][]> {
    const { bytes: file, metadata, compressors } = this;
    const names = columns.map((j) => this.columnNames[j]);
    const found = new Map(names.map((name): [string, Page[]] => [name, []]));
    return decoding(this.name, async () => {
      await parquetRead({
        file,
        metadata,
        compressors,
        columns: [...found.keys()],
        rowEnd: rows,
        // Spares reading a whole row group for its first cells.
        useOffsetIndex: rows < metadata.num_rows,
        onChunk({ columnName, columnData, rowStart, rowEnd }) {
          const cells =
            rowEnd > rows ? columnData.slice(0, Math.max(0, rows - rowStart)) : columnData;
          found.get(columnName)?.push({ firstRow: rowStart, cells });
        },
      });
      return names.map((name) => {
        const pages = (found.get(name) ?? []).sort((a, b) => a.firstRow - b.firstRow);
        if (!cover(pages, rows)) throw new Error(`${quoted(name)} lacks some of its rows`);
        return pages;
      });
    });
  }

  /** The same cells as text, which is empty for a null. */
  async texts(columns: readonly number[], rows: number): Promise<string[][]> {
    return (await this.pages(columns, rows)).map((pages) => {
      const texts: string[] = [];
      for (const { cells } of pages)
        for (let i = 0; i < cells.length; i++) texts.push(`${cells[i] ?? ""}`);
      return texts;
    });
  }
}

function cover(pages: readonly Page[], rows: number): boolean {
  let next = 0;
  for (const { firstRow, cells } of pages) if (firstRow === next) next += cells.length;
  return next === rows;
}

/** The descriptor closes with this thread. A `FileHandle` could outlive it, if it is ended mid-close. */
function bytesOf(file: string): AsyncBuffer {
  const descriptor = openSync(file, "r");
  const { size } = fstatSync(descriptor);
  return {
    byteLength: size,
    slice(start, end = size) {
      const bytes = new Uint8Array(Math.min(end, size) - start);
      readSync(descriptor, bytes, 0, bytes.length, start);
      return bytes.buffer;
    },
  };
}

async function decoding<T>(file: string, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof TensomicsError || (error as NodeJS.ErrnoException).syscall) throw error;
    throw new InputError(
      "TRUNCATED_FILE",
      `Its Parquet data is cut short or damaged (${(error as Error).message}).`,
      "Copy or write the file again.",
      { file },
    );
  }
}
