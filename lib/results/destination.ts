/* Where a result may go, and how it takes an older one's place without losing anything else. */

import { access, constants, lstat, readdir, realpath, rename, rm, rmdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { codeOf, InputError } from "../core/errors.js";
import { ifPresent, inheritPermissions, writing } from "../core/files.js";
import { optionName } from "../core/words.js";
import { idListPath } from "../formats/npy.js";
import { FILES, loadingsPath, type Manifest, readManifest } from "./manifest.js";

export interface Destination {
  /** Absolute, with links followed. */
  readonly path: string;
  /** Of the result that is there now. */
  readonly older?: Manifest;
}

/** Accepts a new path or an empty folder, and with `force` an older result. Changes nothing. */
export function checkDestination(folder: string, force: boolean): Promise<Destination> {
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
    await access(parent, constants.W_OK);
    if (!status || (await readdir(path)).length === 0) return { path };

    const older = await readManifest(path).catch((error: unknown) => {
      if (codeOf(error) !== "BAD_RESULT") throw error;
      throw taken(
        "It holds files that are not a whole result of this version, and is never replaced.",
      );
    });
    if (force) return { path, older };
    throw taken(
      "It holds a result already.",
      `Choose another folder, or set ${optionName("force")}.`,
    );
  });
}

/** Renames `built` into place. `aside` is a free path beside the destination. */
export async function moveIntoPlace(
  built: string,
  { path, older }: Destination,
  aside: string,
): Promise<void> {
  await inheritPermissions(built, path);
  // A rename replaces an empty folder, and fails if someone has filled it since the check.
  if (!older) return rename(built, path);
  await rename(path, aside);
  try {
    await rename(built, path);
  } catch (error) {
    await rename(aside, path);
    throw error;
  }
  for (const file of filesOf(older, aside)) await rm(file, { force: true });
  await carryOver(aside, path);
}

function filesOf({ blocks }: Manifest, folder: string): string[] {
  const loadings = blocks.map(({ name }) => loadingsPath(folder, name));
  return [
    ...[FILES.manifest, FILES.scores, FILES.topFeatures].map((name) => join(folder, name)),
    ...loadings.flatMap((file) => [file, idListPath(file, "feature")]),
  ];
}

/** Moves what the user had added to the older result into the new one, and overwrites nothing. */
async function carryOver(from: string, to: string): Promise<void> {
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const source = join(from, entry.name);
    let target = join(to, entry.name);
    if (entry.isDirectory() && (await ifPresent(lstat(target)))?.isDirectory()) {
      await carryOver(source, target);
      continue;
    }
    while (await ifPresent(lstat(target))) target += ".old";
    await rename(source, target);
  }
  await rmdir(from);
}
