/* Where a result may go, and how it takes an older one's place without losing anything else. */

import { lstatSync, mkdirSync, readdirSync, renameSync, type Stats } from "node:fs";
import { lstat, mkdir, readdir, realpath, rename } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { codeOf, InputError } from "../core/errors.js";
import { ifPresent, inheritPermissions, writing } from "../core/files.js";
import type { Run } from "../core/run.js";
import { assertWritable, flush, withStaging } from "../core/staging.js";
import { optionName } from "../core/words.js";
import { addon } from "../native/load.js";

/** A kind of folder that we write. One replaces only an older one of its own kind. */
export interface FolderKind {
  readonly noun: string;
  /** The paths, relative to it, of the files that we wrote. Throws BAD_RESULT for any other folder. */
  readonly filesIn: (folder: string) => Promise<string[]>;
}

interface Destination {
  /** Absolute, with links followed. */
  readonly path: string;
  /** Our files in the folder that is there now. */
  readonly older?: readonly string[];
}

/** Has `write` fill a new folder, and puts that in place whole or not at all. */
export async function writeFolder(
  folder: string,
  kind: FolderKind,
  force: boolean,
  run: Run,
  write: (built: string) => Promise<void>,
): Promise<void> {
  const { path } = await destinationOf(folder, kind, force);
  await withStaging(path, async (staging) => {
    const built = join(staging, "new");
    await mkdir(built);
    await write(built);
    await flush(built, run.signal);

    run.signal?.throwIfAborted();
    // The older folder waits outside the staging folder, which is removed whatever happens.
    await moveIntoPlace(built, await destinationOf(folder, kind, force), `${staging}.old`);
  });
}

/** For before the computing starts. It leaves nothing behind. */
export async function checkDestination(
  folder: string,
  kind: FolderKind,
  force: boolean,
): Promise<void> {
  await assertWritable((await destinationOf(folder, kind, force)).path);
}

/** Accepts a new path or an empty folder, and with `force` an older one of its kind. */
function destinationOf(
  folder: string,
  { noun, filesIn }: FolderKind,
  force: boolean,
): Promise<Destination> {
  const taken = (problem: string, remedy = "Choose a new or empty folder."): InputError =>
    new InputError("OUTPUT_EXISTS", problem, remedy, { file: folder });

  if (typeof folder !== "string" || folder === "") {
    throw new InputError("INVALID_ARGUMENT", "No folder was named.", "Give the result a path.");
  }
  return writing(folder, async () => {
    const path = (await ifPresent(realpath(folder))) ?? resolve(folder);
    let parent = dirname(path);
    while (!(await ifPresent(lstat(parent)))) parent = dirname(parent);
    const status = await ifPresent(lstat(path));
    if (status && !status.isDirectory()) throw taken("It exists, and is not a folder.");
    if (status && (path === process.cwd() || status.dev !== (await lstat(parent)).dev)) {
      const problem = "A result cannot take the place of the working folder or a mount point.";
      throw taken(problem, "Name a new folder inside it.");
    }

    if (!status || (await readdir(path)).length === 0) return { path };

    const older = await filesIn(path).catch((error: unknown) => {
      if (codeOf(error) !== "BAD_RESULT") throw error;
      throw taken(
        `It holds files that are not a whole ${noun} of this version, and is never replaced.`,
      );
    });
    if (force) return { path, older };
    throw taken(
      `It holds a ${noun} already.`,
      `Choose another folder, or set ${optionName("force")}.`,
    );
  });
}

/** Renames `built` into place. `aside` is a free path beside the destination. */
async function moveIntoPlace(
  built: string,
  { path, older }: Destination,
  aside: string,
): Promise<void> {
  await inheritPermissions(built, path);
  // A rename replaces an empty folder, and fails if someone has filled it since the check.
  if (!older) return rename(built, path);
  // Without a pause, in which the host could exit while the user's own files are aside.
  swap(built, path, aside);
  carryOver(aside, path, older);
  renameSync(aside, built);
}

/** In one step, so that the path holds a whole result whenever the process is killed. NFS needs two. */
function swap(built: string, path: string, aside: string): void {
  renameSync(built, aside);
  if (addon().exchangePaths({ first: aside, second: path })) return;
  renameSync(aside, built);
  renameSync(path, aside);
  try {
    renameSync(built, path);
  } catch (error) {
    renameSync(aside, path);
    throw error;
  }
}

/** Moves what the user had added to the older result into the new one, and overwrites nothing. */
function carryOver(from: string, to: string, ours: readonly string[], within = ""): void {
  const statusOf = (path: string): Stats | undefined => lstatSync(path, { throwIfNoEntry: false });
  for (const entry of readdirSync(join(from, within), { withFileTypes: true })) {
    const name = join(within, entry.name);
    if (!entry.isDirectory() && ours.includes(name)) continue;
    let target = join(to, name);
    const isShared = ours.some((file) => dirname(file) === name) || statusOf(target)?.isDirectory();
    if (entry.isDirectory() && isShared) {
      carryOver(from, to, ours, name);
      continue;
    }
    while (statusOf(target)) target += ".old";
    mkdirSync(dirname(target), { recursive: true });
    renameSync(join(from, name), target);
  }
}
