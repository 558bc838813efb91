import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { writing } from "./files.js";

/**
 * Gives `build` an empty hidden folder beside `target`, and removes it afterwards. What is built
 * there can be renamed into place, and so appears whole or not at all.
 */
export function withStaging<T>(target: string, build: (staging: string) => Promise<T>): Promise<T> {
  return writing(target, async () => {
    await mkdir(dirname(target), { recursive: true });
    const staging = await mkdtemp(join(dirname(target), `.${basename(target).slice(0, 50)}.part-`));
    try {
      return await build(staging);
    } finally {
      await rm(staging, { recursive: true, force: true });
    }
  });
}
