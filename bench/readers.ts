/* From a text file to a block that a method can use. */

import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { filesOf, generated, python } from "./cases.js";
import { median, timeCli, timeLibrary, timingOf } from "./timing.js";

interface Case {
  readonly kind: string;
  readonly shape: string;
  readonly peers?: readonly (keyof typeof PEERS)[];
}

/** A virtual machine spends seconds handing back the gigabyte that a run has freed, which slows the next. */
const PAUSE_MS = 4000;

const PEERS = {
  fread: (file: string): number => timingOf("Rscript", "bench/peers/fread.R", file).seconds,
  Polars: (file: string): number => timingOf(python, "bench/peers/polars_read.py", file).seconds,
  "gzip -dc"(file: string): number {
    const began = performance.now();
    execFileSync("gzip", ["-dc", file], { stdio: "ignore" });
    return (performance.now() - began) / 1000;
  },
};

export const readerCases: Readonly<Record<string, Case>> = {
  "read-table": { kind: "plain", shape: "447,259 × 152", peers: ["fread", "Polars"] },
  "read-gzip": { kind: "gzip", shape: "447,259 × 152, gzipped", peers: ["gzip -dc"] },
  "read-digits": { kind: "digits", shape: "200,000 × 152, 17 digits", peers: ["fread", "Polars"] },
  "read-wide": { kind: "wide", shape: "3,400 × 20,000" },
  "read-transposed": { kind: "transposed", shape: "152 × 447,259" },
  "read-comma": { kind: "comma", shape: "447,259 × 152, decimal commas" },
  "read-market": { kind: "market", shape: "Matrix Market, 41 million entries" },
};

export const readerHeader: readonly string[] = [
  "Case",
  "Rows × columns",
  "MB",
  "Library, s",
  "MB/s",
  "Peak MB",
  "CLI to .npy, s",
  "Peers, s",
  "Ratio to the faster",
];

export async function measureReader(name: string, runs: number, withR: boolean): Promise<string[]> {
  const { kind, shape, peers: all = [] } = readerCases[name];
  const peers = all.filter((peer) => withR || peer !== "fread");
  const files = await filesOf(generated(`text ${shape}`, "make_tables", kind));
  const settled = <T>(timed: () => T): Promise<T> => setTimeout(PAUSE_MS).then(timed);
  const turns: { seconds: number; megabytes?: number; others: number[] }[] = [];
  // Warms the page cache.
  timeLibrary({ method: "open" }, files);
  while (turns.length < runs) {
    const others: number[] = [];
    for (const peer of peers) others.push(await settled(() => PEERS[peer](files[0])));
    turns.push({ ...(await settled(() => timeLibrary({ method: "open" }, files))), others });
  }
  const ours = median(turns.map(({ seconds }) => seconds));
  const theirs = peers.map((_, p) => median(turns.map(({ others }) => others[p])));
  const megabytes = statSync(files[0]).size / 1e6;
  return [
    name,
    shape,
    megabytes.toFixed(0),
    ours.toFixed(2),
    (megabytes / ours).toFixed(0),
    Math.max(...turns.map((own) => own.megabytes ?? 0)).toFixed(0),
    kind === "market" ? "" : timeCli({ method: "convert" }, files).toFixed(2),
    peers.map((peer, p) => `${peer} ${theirs[p].toFixed(2)}`).join(", "),
    peers.length > 0 ? `${(Math.min(...theirs) / ours).toFixed(2)}×` : "",
  ];
}
