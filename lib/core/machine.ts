import { readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { dirname, join } from "node:path";
import { InputError } from "./errors.js";

/** OpenBLAS cannot serve many more callers at once. */
export const MAX_THREADS = 64;

let cores: number | undefined;
let memory: number | undefined;

/** The cores that CPU affinity and the cgroup's quota leave to this process. */
export function availableCores(): number {
  cores ??= Math.min(availableParallelism(), cgroupCores("/"), MAX_THREADS);
  return cores;
}

/** The tightest CPU quota on the way up from our cgroup, version 1 or 2. Node 20 ignores it. */
export function cgroupCores(root: string): number {
  const read = (...path: string[]): string => {
    try {
      return readFileSync(join(root, ...path), "utf8");
    } catch {
      return "";
    }
  };
  const memberships = /^\d+:(|(?:[^:\n]*,)?cpu(?:,[^:\n]*)?):(\/.*)$/gm;
  let least = Infinity;
  for (const [, controllers, group] of read("proc/self/cgroup").matchAll(memberships)) {
    for (let path = group; ; path = dirname(path)) {
      const folder = join("sys/fs/cgroup", controllers && "cpu", path);
      const [quota, period] = controllers
        ? [read(folder, "cpu.cfs_quota_us"), read(folder, "cpu.cfs_period_us")]
        : read(folder, "cpu.max").split(" ");
      const share = Number(quota) / Number(period);
      if (share > 0) least = Math.min(least, Math.ceil(share));
      if (path === "/") break;
    }
  }
  return least;
}

/** In bytes: the machine's, or the cgroup's limit if that is less. */
export function availableMemory(): number {
  memory ??= Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return memory;
}

/** Refuses a step that the kernel would otherwise end by killing the host process. */
export function assertFitsMemory(bytes: number, step: string, remedy: string): void {
  const limit = availableMemory();
  if (bytes <= limit) return;
  const gigabytes = (size: number): string => `${(size / 1e9).toFixed(1)} GB`;
  throw new InputError(
    "LIMIT_EXCEEDED",
    `${step} needs about ${gigabytes(bytes)} of memory, and this process may use ${gigabytes(limit)}.`,
    remedy,
  );
}
