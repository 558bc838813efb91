import type { Metadata } from "h5wasm/node";
import { type ErrorCode, InputError, TensomicsError } from "../../core/errors.js";
import { quoted } from "../../core/words.js";
import {
  decodeNumbers,
  decodeTexts,
  fieldOf,
  isText,
  type Numbers,
  type NumberType,
  numberTypeOf,
} from "./elements.js";
import { type Library, withDeadline, withLibrary } from "./library.js";

/** Filters with higher numbers are plugins, which the library lacks. */
const LAST_BUILT_IN_FILTER = 6;

export const WRITE_AGAIN = "Copy, download or write the file again.";

/** An HDF5 dataset. Reading it blocks the thread. */
export interface StoredArray {
  readonly path: string;
  readonly shape: readonly number[];
  /** The shape of the pieces that are stored, and so unzipped, as one. */
  readonly chunk: readonly number[];
  readonly numberType: NumberType | undefined;
  /** The names of its columns, if it is a table. */
  readonly fields: readonly string[];
  numbers(start: readonly number[], count: readonly number[]): Numbers;
  texts(start: number, count: number, field?: string): string[];
}

/** An open file, whose every failure is an InputError. Paths in it start with a slash; "" is its root. */
export class Hdf5File {
  private readonly id: bigint;

  private constructor(
    readonly name: string,
    private readonly library: Library,
  ) {
    this.id = this.attempt("", () => library.open(name, library.H5F_ACC_RDONLY, false, -1, -1));
  }

  static using<T>(name: string, use: (file: Hdf5File) => Promise<T>): Promise<T> {
    return withLibrary((library) => use(new Hdf5File(name, library)));
  }

  fault(code: ErrorCode, problem: string, remedy: string): InputError {
    return new InputError(code, problem, remedy, { file: this.name });
  }

  isGroup(path: string): boolean {
    return this.typeOf(path) === this.library.H5G_GROUP;
  }

  has(path: string): boolean {
    if (this.isGroup(path)) return true;
    // AnnData writes None as an array without a shape.
    return this.typeOf(path) === this.library.H5G_DATASET && this.metadata(path).shape !== null;
  }

  /** None, if it is not a group. */
  children(path: string): string[] {
    if (!this.isGroup(path)) return [];
    return this.attempt(path, () => this.library.get_names(this.id, path || "/", false));
  }

  /** Its strings or numbers as text. None, if it is absent or of another type. */
  attribute(path: string, name: string): string[] {
    const { library, id } = this;
    const owner = path || "/";
    return this.attempt(path, () => {
      if (!library.get_attribute_names(id, owner).includes(name)) return [];
      const element = library.get_attribute_metadata(id, owner, name);
      if (!element.shape || !(isText(element) || numberTypeOf(element))) return [];
      const bytes = this.bytesFrom(element, element.total_size, (address) =>
        library.get_attribute_data(id, owner, name, address),
      );
      return decodeTexts(bytes, element, library);
    });
  }

  array(path: string, dimensions: number): StoredArray {
    const metadata = this.has(path) && !this.isGroup(path) ? this.metadata(path) : undefined;
    if (metadata?.shape?.length !== dimensions) {
      const problem = `It has no ${dimensions}-dimensional array at ${quoted(path)}.`;
      throw this.fault("UNSUPPORTED_FORMAT", problem, WRITE_AGAIN);
    }
    this.assertDecodable(path, metadata);
    const { shape, chunks, compound_type: table } = metadata;
    const numberType = numberTypeOf(metadata);
    return {
      path,
      shape,
      chunk: chunks ?? shape.map(() => 1),
      numberType,
      fields: table?.members.map(({ name }) => name) ?? [],
      numbers: (start, count) => {
        if (!numberType) throw this.wrongType(path, "real numbers of up to 64 bits");
        return decodeNumbers(this.slice(path, metadata, start, count), numberType);
      },
      texts: (start, count, field) => {
        const member = table?.members.find(({ name }) => name === field);
        const element = member ?? metadata;
        if (!isText(element) && !numberTypeOf(element)) throw this.wrongType(path, "strings");
        // The strings stay in the library's memory, which goes with the file.
        const bytes = this.slice(path, metadata, [start], [count]);
        const own = member ? fieldOf(bytes, metadata.size, member.offset, member.size) : bytes;
        return decodeTexts(own, element, this.library);
      },
    };
  }

  private assertDecodable(path: string, { virtual_sources: sources }: Metadata): void {
    // HDF5 reads zeros in place of a source that is absent.
    if (sources?.length) {
      const problem = `${quoted(path)} is a virtual array, whose values lie elsewhere.`;
      throw this.fault(
        "UNSUPPORTED_FORMAT",
        problem,
        "Write the file again with the values in it.",
      );
    }
    const filters = this.attempt(path, () => this.library.get_dataset_filters(this.id, path));
    const plugin = filters.find(({ id }) => id > LAST_BUILT_IN_FILTER);
    if (!plugin) return;
    throw this.fault(
      "UNSUPPORTED_FORMAT",
      `${quoted(path)} is compressed with the filter ${quoted(plugin.name || `${plugin.id}`)}.`,
      'Write it with gzip or no compression, in Python: data.write(path, compression="gzip").',
    );
  }

  private wrongType(path: string, wanted: string): InputError {
    const problem = `${quoted(path)} does not hold ${wanted}.`;
    return this.fault("UNSUPPORTED_FORMAT", problem, "Convert it, and write the file again.");
  }

  private typeOf(path: string): number | undefined {
    // HDF5 takes a path through an array for an error.
    if (path && !this.isGroup(path.slice(0, path.lastIndexOf("/")))) return undefined;
    return this.attempt(path, () => this.library.get_type(this.id, path || "/"));
  }

  private metadata(path: string): Metadata {
    return this.attempt(path, () => this.library.get_dataset_metadata(this.id, path));
  }

  private slice(
    path: string,
    element: Metadata,
    start: readonly number[],
    count: readonly number[],
  ): Uint8Array {
    const [counts, offsets, strides] = [count.map(BigInt), start.map(BigInt), count.map(() => 1n)];
    return this.attempt(path, () =>
      this.bytesFrom(
        element,
        count.reduce((product, length) => product * length),
        (address) =>
          this.library.get_dataset_data(this.id, path, counts, offsets, strides, address),
      ),
    );
  }

  private bytesFrom(
    element: Metadata,
    count: number,
    read: (address: bigint) => number,
  ): Uint8Array {
    const { library } = this;
    const length = element.size * count;
    const address = length < library.MAXIMUM_MEMORY ? library._malloc(length) : 0;
    if (address === 0) throw new Error("it declares more than the library's memory holds");
    const call = (): number => read(BigInt(address));
    if ((numberTypeOf(element) ? call() : withDeadline(call)) < 0)
      throw new Error("the read failed");
    const bytes = library.HEAPU8.slice(address, address + length);
    library._free(address);
    return bytes;
  }

  private attempt<T>(path: string, call: () => T): T {
    try {
      return call();
    } catch (error) {
      if (error instanceof TensomicsError) throw error;
      // The last frame of HDF5's trace is the cause.
      const trace = (error as Partial<Error>).message ?? String(error);
      const cause = Array.from(trace.matchAll(/\(\): (.*)/g)).at(-1)?.[1] ?? trace.split("\n")[0];
      const where = path && ` at ${quoted(path)}`;
      const problem = `Its HDF5 data is cut short or damaged${where} (${quoted(cause)}).`;
      throw this.fault("TRUNCATED_FILE", problem, WRITE_AGAIN);
    }
  }
}
