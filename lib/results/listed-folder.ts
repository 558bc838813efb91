/* A folder whose JSON file, named after its kind, lists the other files that we wrote there. */

import { readdir, readFile, writeFile } from "node:fs/promises";
import { isAbsolute, join, relative } from "node:path";
import * as v from "valibot";
import { ifPresent } from "../core/files.js";
import { version } from "../core/package.js";
import type { Run } from "../core/run.js";
import { type FolderKind, writeFolder } from "./destination.js";
import { damaged } from "./manifest.js";

/** The content of its JSON file. */
export interface FolderRecord {
  readonly files: readonly string[];
}

export function listedFolder(noun: string, recordName = `${noun}.json`): FolderKind {
  const isInside = (path: string): boolean =>
    !isAbsolute(path) && !path.split(/[\\/]/).includes("..");
  const ours = v.pipe(
    v.string(),
    v.parseJson(),
    v.object({
      format: v.literal(`tensomics-${noun}`),
      files: v.array(v.pipe(v.string(), v.check(isInside))),
    }),
  );
  return {
    noun,
    async filesIn(folder) {
      const file = join(folder, recordName);
      const record = v.safeParse(ours, await ifPresent(readFile(file, "utf8")));
      if (!record.success) throw damaged(file, "It is not ours.");
      return [recordName, ...record.output.files];
    },
  };
}

/** `write` fills the folder, and gives the rest of its record. Resolves to that record. */
export async function writeListedFolder(
  noun: string,
  folder: string,
  force: boolean,
  run: Run,
  write: (built: string) => Promise<object>,
  recordName = `${noun}.json`,
): Promise<FolderRecord> {
  let record = { format: `tensomics-${noun}`, packageVersion: version, files: [] as string[] };
  await writeFolder(folder, listedFolder(noun, recordName), force, run, async (built) => {
    const content = await write(built);
    const entries = await readdir(built, { recursive: true, withFileTypes: true });
    const files = entries
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => relative(built, join(parentPath, name)));
    record = { ...record, files: files.sort(), ...content };
    await writeFile(join(built, recordName), `${JSON.stringify(record, null, 2)}\n`);
  });
  return record;
}
