import { mkdir, mkdtemp, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { inheritPermissions, writing } from "./files.js";

let active = 0;

/** Whether ending the process now would leave a staging folder behind. */
export function isStaging(): boolean {
  return active > 0;
}

/**
 * Gives `build` an empty hidden folder beside `target`, and removes it afterwards. What is built
 * there can be renamed into place, and so appears whole or not at all.
 */
export function withStaging<T>(target: string, build: (staging: string) => Promise<T>): Promise<T> {
  const parent = resolve(dirname(target));
  let staging: string | undefined;
  let created: string | undefined;
  return writing(target, async () => {
    active++;
    try {
      created = await mkdir(parent, { recursive: true });
      staging = await mkdtemp(join(parent, `.${basename(target).slice(0, 50)}.part-`));
      return await build(staging);
    } finally {
      if (staging) await rm(staging, { recursive: true, force: true });
      // After a failure the new parents are empty, and only then can they be removed.
      for (let path = parent; created && path.startsWith(created); path = dirname(path)) {
        await rmdir(path).catch(() => {});
      }
      active--;
    }
  });
}

/** The file appears whole or not at all. */
export function replaceFile(file: string, text: string): Promise<void> {
  return withStaging(file, async (staging) => {
    const fresh = join(staging, "new");
    await writeFile(fresh, text, { flush: true });
    await inheritPermissions(fresh, file);
    await rename(fresh, file);
  });
}
