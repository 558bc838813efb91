import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { workFolder } from "./cases.js";

export interface Timing {
  readonly seconds: number;
  readonly components: number;
  readonly megabytes?: number;
  /** What the method optimises. */
  readonly objective?: number;
  /** Ours: the options that the fit settled on. */
  readonly options?: Readonly<Record<string, unknown>>;
}

export interface Call {
  readonly method: string;
  readonly options?: Readonly<Record<string, string | number | false>>;
}

export const ourResult: string = join(workFolder, "ours");

export function timingOf(command: string, ...args: string[]): Timing {
  return JSON.parse(execFileSync(command, args, { encoding: "utf8" }));
}

export function timeLibrary(call: Call, files: readonly string[]): Timing {
  return timingOf(process.execPath, "build/bench/fit.js", JSON.stringify(call), ...files);
}

/** The whole process, from start-up to the saved result. */
export function timeCli({ method, options = {} }: Call, files: readonly string[]): number {
  rmSync(ourResult, { recursive: true, force: true });
  const flags = Object.entries(options).map(([name, value]) => {
    const flag = name.replace(/[A-Z]/g, "-$&").toLowerCase();
    return value === false ? `--no-${flag}` : `--${flag}=${value}`;
  });
  const converted = join(ourResult, "block.npy");
  if (method === "convert") mkdirSync(ourResult);
  const operands =
    method === "convert"
      ? [...files, "--out", converted]
      : [...files.map((file, t) => `b${t}=${file}`), "--out", ourResult];
  const command = ["dist/cli/main.js", method, ...flags, ...operands];
  const began = performance.now();
  execFileSync(process.execPath, command, { stdio: "pipe" });
  return (performance.now() - began) / 1000;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
