import { chmod, lstat, stat } from "node:fs/promises";
import { getSystemErrorMap } from "node:util";
import { codeOf, InputError, TensomicsError } from "./errors.js";
import { optionName } from "./words.js";

const MACHINE_FAULTS: readonly unknown[] = ["ENOSPC", "EDQUOT", "EFBIG", "EIO", "EMFILE", "ENFILE"];

/** Runs `action`, and explains any failure of the file system as one to read `file`. */
export function reading<T>(file: string, action: () => Promise<T>): Promise<T> {
  return explaining(action, "READ_FAILED", file, "read", "Check the path and its permissions.");
}

/** Runs `action`, and explains any failure of the file system as one to write `file`. */
export function writing<T>(
  file: string,
  action: () => Promise<T>,
  remedy = "Choose a place that you may write to, with enough free space.",
): Promise<T> {
  return explaining(action, "WRITE_FAILED", file, "written", remedy);
}

async function explaining<T>(
  action: () => Promise<T>,
  code: "READ_FAILED" | "WRITE_FAILED",
  file: string,
  verb: string,
  remedy: string,
): Promise<T> {
  try {
    return await action();
  } catch (error) {
    const { syscall, errno = 0 } = (error ?? {}) as NodeJS.ErrnoException;
    if (!syscall) throw error;
    const reason =
      codeOf(error) === "EISDIR"
        ? "it is a folder"
        : (getSystemErrorMap().get(errno)?.[1] ?? codeOf(error));
    const Fault = MACHINE_FAULTS.includes(codeOf(error)) ? TensomicsError : InputError;
    throw new Fault(code, `It cannot be ${verb}: ${reason}.`, remedy, { file });
  }
}

/** Accepts a new path, and with `force` any file but one of the inputs. */
export async function assertFileReplaceable(
  file: string,
  force: boolean,
  inputs: readonly ({ readonly dev: number; readonly ino: number } | undefined)[],
): Promise<void> {
  const existing = await ifPresent(lstat(file));
  if (!existing) return;
  const isInput = inputs.some((input) => existing.dev === input?.dev && existing.ino === input.ino);
  if (isInput || !(existing.isFile() || existing.isSymbolicLink())) {
    const kind = existing.isDirectory() ? "It is a folder." : "It is not a plain file.";
    const problem = isInput ? "It is the input." : kind;
    throw new InputError("OUTPUT_EXISTS", problem, "Choose another name.", { file });
  }
  if (force) return;
  const remedy = `Choose another name, or replace it with ${optionName("force")}.`;
  throw new InputError("OUTPUT_EXISTS", "It exists already.", remedy, { file });
}

/** Gives `fresh` the permissions of what it is about to replace, which may be private. */
export async function inheritPermissions(fresh: string, replaced: string): Promise<void> {
  const status = await ifPresent(stat(replaced));
  if (status) await chmod(fresh, status.mode);
}

/** Resolves to undefined where the path does not exist. */
export async function ifPresent<T>(attempt: Promise<T>): Promise<T | undefined> {
  try {
    return await attempt;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
