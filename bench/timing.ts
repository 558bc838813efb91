/* Every timing is of a new process. */

import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { python, workFolder } from "./inputs.js";

/** What a timed program prints, as JSON. */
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
  /** Ours: the seconds spent in passes that any number of threads can share. */
  readonly inPasses?: number;
}

export interface Call {
  readonly method: string;
  readonly options?: Readonly<Record<string, string | number | false | readonly string[]>>;
  /** For `openDataset`. */
  readonly opening?: Readonly<Record<string, string>>;
  /** If given, the call is made this many times more in its process, and their median counts. */
  readonly repeats?: number;
}

const PUBLISHED: Readonly<Record<string, Call["options"]>> = {
  tpca: { normalize: "none" },
  tica: { normalize: "none", algorithm: "fobi" },
  icluster: { clustering: "kmeans" },
  cca: { significanceRule: "paper" },
};

/** The call with the papers' settings, which are what the peers compute. Its own options come first. */
export function asPublished<Own extends Call>(call: Own): Own {
  return { ...call, options: { rankRule: "paper", ...PUBLISHED[call.method], ...call.options } };
}

export const ourResult: string = join(workFolder, "ours");

export function timingOf(command: string, ...args: string[]): Timing {
  return JSON.parse(execFileSync(command, args, { encoding: "utf8" }));
}

export function timePython(script: string, ...args: string[]): Timing {
  return timingOf(python, `bench/peers/${script}.py`, ...args);
}

export function timeR(script: string, ...args: string[]): Timing {
  return timingOf("Rscript", `bench/peers/${script}.R`, ...args);
}

export function timeLibrary(call: Call, files: readonly string[]): Timing {
  return timingOf(process.execPath, "build/bench/timed/fit.js", JSON.stringify(call), ...files);
}

/** From its start to its end. */
export function timeProcess(command: string, ...args: string[]): number {
  const began = performance.now();
  execFileSync(command, args, { stdio: ["ignore", "ignore", "pipe"] });
  return (performance.now() - began) / 1000;
}

export function timeCommand(
  { method, options, opening }: Call,
  operands: readonly string[],
): number {
  const flags = Object.entries({ ...options, ...opening }).map(([name, value]) => {
    const flag = name.replace(/[A-Z]/g, "-$&").toLowerCase();
    return value === false ? `--no-${flag}` : `--${flag}=${value}`;
  });
  return timeProcess(process.execPath, "dist/cli/main.js", method, ...flags, ...operands);
}

export function asOperands(files: readonly string[]): string[] {
  return files.map((file, t) => `b${t}=${file}`);
}

/** The whole process, from start-up to the saved result, without the report. */
export function timeCli(call: Call, files: readonly string[]): number {
  rmSync(ourResult, { recursive: true, force: true });
  if (call.method === "rmt") return timeCommand(call, asOperands(files));
  if (call.method !== "convert")
    return timeCommand(call, [...asOperands(files), "--out", ourResult, "--no-report"]);
  mkdirSync(ourResult);
  return timeCommand(call, [...files, "--out", join(ourResult, "block.npy")]);
}

/** Takes the programs in turn, so that all meet the same moods of the machine. Gives each one's results. */
export function inTurns<Results extends readonly unknown[]>(
  runs: number,
  ...programs: { [K in keyof Results]: () => Results[K] }
): { [K in keyof Results]: Results[K][] } {
  const turns = Array.from({ length: runs }, () => programs.map((program) => program()));
  return programs.map((_, p) => turns.map((turn) => turn[p])) as never;
}

export function median(values: readonly (number | Timing)[]): number {
  const sorted = values.map((x) => (typeof x === "number" ? x : x.seconds)).sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function peakOf(timings: readonly Timing[]): string {
  return Math.max(...timings.map(({ megabytes }) => megabytes ?? 0)).toFixed(0);
}
