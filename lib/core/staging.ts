import { existsSync, mkdirSync, mkdtempSync, rmdirSync, rmSync } from "node:fs";
import { open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf } from "./errors.js";
import { inheritPermissions, writing } from "./files.js";

const folders = new Set<string>();
let lastFlush: Promise<unknown> = Promise.resolve();

function removeFolders(): void {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
}

/** Whether ending the process now would leave a staging folder behind. */
export function isStaging(): boolean {
  return folders.size > 0;
}

/**
 * Gives `build` an empty hidden folder beside `target`, and removes it afterwards. What is built
 * there can be renamed into place, and so appears whole or not at all.
 */
export function withStaging<T>(target: string, build: (staging: string) => Promise<T>): Promise<T> {
  const parent = resolve(dirname(target));
  let staging: string | undefined;
  const created: string[] = [];
  return writing(target, async () => {
    try {
      makeFolder(parent, created);
      staging = mkdtempSync(join(parent, `.${basename(target).slice(0, 50)}.part-`));
      // `process.exit()` runs no `finally`.
      if (folders.add(staging).size === 1) process.on("exit", removeFolders);
      return await build(staging);
    } finally {
      if (staging) await rm(staging, { recursive: true, force: true });
      if (folders.delete(staging ?? "") && folders.size === 0) process.off("exit", removeFolders);
      // After a failure the new parents are empty, and only then can they be removed.
      removeEmpty(created.reverse());
    }
  });
}

/** With its parents, each of which it adds to `created`. Node's recursive `mkdir` never ends under /proc. */
function makeFolder(path: string, created: string[]): void {
  if (existsSync(path)) return;
  makeFolder(dirname(path), created);
  try {
    mkdirSync(path);
    created.push(path);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

/** Without a pause, in which another save could count on one of them. */
function removeEmpty(paths: readonly string[]): void {
  try {
    for (const path of paths) rmdirSync(path);
  } catch {
    // It holds something, and so do its parents.
  }
}

/** The file appears whole or not at all. */
export function replaceFile(file: string, text: string): Promise<void> {
  return withStaging(file, async (staging) => {
    const fresh = join(staging, "new");
    await writeFile(fresh, text);
    await flush(staging);
    await inheritPermissions(fresh, file);
    await rename(fresh, file);
  });
}

/** Puts a folder's files on the disk. One at a time, as each holds a thread that the host's own file I/O needs. */
export async function flush(folder: string, signal?: AbortSignal): Promise<void> {
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const flushed = lastFlush.then(async () => {
      signal?.throwIfAborted();
      const handle = await open(join(entry.parentPath, entry.name));
      await handle.sync().finally(() => handle.close());
    });
    lastFlush = flushed.catch(() => {});
    await flushed;
  }
}

/** Tries it, as permissions do not tell of a quota, a full disk or a file system that takes no files. */
export function assertWritable(target: string): Promise<void> {
  return withStaging(target, (staging) => writeFile(join(staging, "probe"), "\n"));
}
