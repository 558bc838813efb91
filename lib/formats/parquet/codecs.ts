import { brotliDecompressSync, gunzipSync } from "node:zlib";
import zstd from "@foxglove/wasm-zstd";
import type { Compressors } from "hyparquet";
import { compressors } from "hyparquet-compressors";

type Decoder = (packed: Uint8Array, length: number) => Uint8Array;

/** Well within a WebAssembly memory. */
const LARGEST_PAGE_BYTES = 1 << 30;

await zstd.isLoaded;

/** hyparquet's own Zstandard, gzip and Brotli are in JavaScript, and several times slower. */
const DECODERS: Readonly<Record<string, Decoder>> = {
  ...compressors,
  ZSTD: zstd.decompress,
  GZIP: (packed, length) => gunzipSync(packed, { maxOutputLength: length || 1 }),
  BROTLI: (packed, length) => brotliDecompressSync(packed, { maxOutputLength: length || 1 }),
};

/** Decoders that believe a page's declared length only as far as the memory budget goes. */
export function codecsWithin(budget: number): Compressors {
  const guarded =
    (decode: Decoder): Decoder =>
    (packed, length) => {
      // The Zstandard library does not check that it got the memory it asked for.
      if (!(length >= 0 && packed.length + length <= Math.min(budget / 4, LARGEST_PAGE_BYTES)))
        throw new RangeError("a page declares more than the memory budget holds");
      const page = decode(packed, length);
      // hyparquet would read past the end of a damaged page that lies in a larger buffer.
      return page.length === page.buffer.byteLength ? page : new Uint8Array(page);
    };
  return Object.fromEntries(
    Object.entries(DECODERS).map(([name, decode]) => [name, guarded(decode)]),
  );
}
