import { createRequire } from "node:module";
import { TensomicsError } from "../core/errors.js";
import { packageRoot } from "../core/package.js";
import type { Addon } from "./addon.js";

let loaded: Addon | undefined;

/** Loads on first use, so that help and option errors need no binary. */
export function addon(): Addon {
  try {
    loaded ??= createRequire(import.meta.url)("node-gyp-build")(packageRoot) as Addon;
    return loaded;
  } catch (error) {
    const [reason] = (error as Error).message.split("\n");
    throw new TensomicsError(
      "NO_BINARY",
      `tensomics has no working binary for ${process.platform}-${process.arch} (${reason}).`,
      "Build one on Linux or macOS: in a clone of tensomics, run `npm run setup && npm pack`, " +
        "then install the tarball.",
    );
  }
}
