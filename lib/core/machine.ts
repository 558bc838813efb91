/* What the machine, the cgroup and the process's own limits leave to us. */

import { readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { dirname, join } from "node:path";

/** OpenBLAS cannot serve many more callers at once. */
export const MAX_THREADS = 64;

/** What a thread reserves for its stack, its heap and OpenBLAS, which ends the process if it is refused. */
const THREAD_ADDRESS_BYTES = 300e6;

let cores: number | undefined;
let memory: number | undefined;
let addressLimit: number | undefined;

/** The cores that CPU affinity and the cgroup's quota leave to this process. */
export function availableCores(): number {
  cores ??= Math.min(
    availableParallelism(),
    cgroupCores("/"),
    MAX_THREADS,
    Math.max(1, Math.floor(freeAddresses() / 2 / THREAD_ADDRESS_BYTES)),
  );
  return cores;
}

/** In bytes: the least of the machine's memory, the cgroup's limit, and what `ulimit -v` leaves. */
export function availableMemory(): number {
  memory ??= Math.min(
    totalmem(),
    cgroupMemory("/"),
    Math.max(0, freeAddresses() - (availableCores() + 1) * THREAD_ADDRESS_BYTES),
  );
  return memory;
}

/** Node 20 ignores the quota. */
export function cgroupCores(root: string): number {
  return tightest(root, "cpu", (read, isVersion1) => {
    const [quota, period] = isVersion1
      ? [read("cpu.cfs_quota_us"), read("cpu.cfs_period_us")]
      : read("cpu.max").split(" ");
    return Math.ceil(Number(quota) / Number(period));
  });
}

/** Node sees only the limit of our own group, and a scheduler sets it on a parent. */
export function cgroupMemory(root: string): number {
  return tightest(root, "memory", (read, isVersion1) =>
    Number(read(isVersion1 ? "memory.limit_in_bytes" : "memory.max")),
  );
}

/** The least positive limit on the way up from our cgroup, version 1 or 2. */
function tightest(
  root: string,
  controller: string,
  limitOf: (read: (name: string) => string, isVersion1: boolean) => number,
): number {
  const memberships = new RegExp(`^\\d+:(|(?:[^:\\n]*,)?${controller}(?:,[^:\\n]*)?):(/.*)$`, "gm");
  let least = Infinity;
  for (const [, controllers, group] of textOf(join(root, "proc/self/cgroup")).matchAll(
    memberships,
  )) {
    for (let path = group; ; path = dirname(path)) {
      const folder = join(root, "sys/fs/cgroup", controllers && controller, path);
      const limit = limitOf((name) => textOf(join(folder, name)), controllers !== "");
      if (limit > 0) least = Math.min(least, limit);
      if (path === "/") break;
    }
  }
  return least;
}

/** In bytes: what `ulimit -v` leaves. */
export function freeAddresses(): number {
  addressLimit ??= Number(
    /^Max address space +(\d+)/m.exec(textOf("/proc/self/limits"))?.[1] ?? Infinity,
  );
  if (addressLimit === Infinity) return Infinity;
  return addressLimit - 1024 * Number(/^VmSize:\s*(\d+)/m.exec(textOf("/proc/self/status"))?.[1]);
}

function textOf(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}
