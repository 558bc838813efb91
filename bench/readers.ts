/* From a text file to a block that a method can use. */

import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";

import { filesOf, generated, type Input, python } from "./cases.js";
import { median, timeCli, timeLibrary, timingOf } from "./timing.js";

interface Case {
  readonly kind: string;
  readonly shape: string;
  readonly peers?: readonly (keyof typeof PEERS)[];
}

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
  "read-parquet": { kind: "parquet", shape: "447,259 × 152, Parquet" },
  "read-h5ad": { kind: "h5ad", shape: "447,259 × 152, gzipped .h5ad" },
};

export function inputOf(name: string): Input {
  const { kind, shape } = readerCases[name];
  return generated(`text ${shape}`, "make_tables", kind);
}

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
  const files = await filesOf(inputOf(name));
  // Warms the page cache.
  timeLibrary({ method: "open" }, files);
  const turns = Array.from({ length: runs }, () => ({
    others: peers.map((peer) => PEERS[peer](files[0])),
    ...timeLibrary({ method: "open" }, files),
  }));
  const ours = turns.map(({ seconds }) => seconds);
  const theirs = peers.map((_, p) => turns.map(({ others }) => others[p]));
  const megabytes = statSync(files[0]).size / 1e6;
  const best = (times: readonly number[]): number => Math.min(...times);
  const both = (figure: (summary: typeof median) => number, digits: number): string =>
    `${figure(median).toFixed(digits)} (${figure(best).toFixed(digits)})`;
  return [
    name,
    shape,
    megabytes.toFixed(0),
    both((of) => of(ours), 2),
    both((of) => megabytes / of(ours), 0),
    Math.max(...turns.map((own) => own.megabytes ?? 0)).toFixed(0),
    kind === "market" ? "" : timeCli({ method: "convert" }, files).toFixed(2),
    peers.map((peer, p) => `${peer} ${both((of) => of(theirs[p]), 2)}`).join(", "),
    peers.length > 0 ? both((of) => Math.min(...theirs.map(of)) / of(ours), 2) : "",
  ];
}
