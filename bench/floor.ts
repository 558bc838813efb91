/* The least time that some work could take: its operations at dgemm's rate, or its bytes at memory's. */

import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { python, type Sizes } from "./inputs.js";
import type { Machine } from "./suite.js";

export function measureMachine(): Machine {
  const { flops, bytes, numpy } = JSON.parse(
    execFileSync(python, ["bench/peers/machine.py"], { encoding: "utf8" }),
  );
  const rates = `dgemm at ${(flops / 1e9).toFixed(0)} GFLOP/s, memory at ${(bytes / 1e9).toFixed(0)} GB/s`;
  const description = `${cpus()[0].model}, ${availableParallelism()} cores: ${rates}. Node ${process.versions.node}, NumPy ${numpy}.`;
  return { description, flops, bytes };
}

export function bytesOf(files: readonly string[]): number {
  return files.reduce((total, file) => total + statSync(file).size, 0);
}

/** Half of each Gram matrix, the projection, and for JADE half of the products of all pairs. */
export function flopsOf(
  { blocks, samples, features }: Sizes,
  components: number,
  isJade = false,
): number {
  const pairs = isJade ? (components * (components + 1)) / 2 : 0;
  const ofBlock = samples * (Math.min(samples, features) + 2 * components);
  return features * (blocks * ofBlock + pairs ** 2);
}

/** Every method reads its input twice. */
export function floorOf(machine: Machine, files: readonly string[], flops = 0): number {
  return Math.max(flops / machine.flops, (2 * bytesOf(files)) / machine.bytes);
}
