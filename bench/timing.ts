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
  /** Of an analysis: a count of what it found. */
  readonly found?: number;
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

/** The whole process, from start-up to the saved result, without the report. */
export function timeCli(call: Call, files: readonly string[]): number {
  rmSync(ourResult, { recursive: true, force: true });
  if (call.method !== "convert") {
    return timeCommand(call, [
      ...files.map((file, t) => `b${t}=${file}`),
      "--out",
      ourResult,
      "--no-report",
    ]);
  }
  mkdirSync(ourResult);
  return timeCommand(call, [...files, "--out", join(ourResult, "block.npy")]);
}

export function timeCommand({ method, options = {} }: Call, operands: readonly string[]): number {
  const flags = Object.entries(options).map(([name, value]) => {
    const flag = name.replace(/[A-Z]/g, "-$&").toLowerCase();
    return value === false ? `--no-${flag}` : `--${flag}=${value}`;
  });
  const began = performance.now();
  execFileSync(process.execPath, ["dist/cli/main.js", method, ...flags, ...operands], {
    stdio: "pipe",
  });
  return (performance.now() - began) / 1000;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
