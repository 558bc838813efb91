import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);
const manifest = require.resolve("tensomics/package.json");

export const packageRoot: string = dirname(manifest);

export const version: string = require(manifest).version;

/** A file of the build, such as a thread's entry point. */
export function builtFile(name: string): string {
  return join(packageRoot, "dist", name);
}
