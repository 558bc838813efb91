/* What eight analyses at once do to their host. Each reads its files, fits, and saves with a report. */

import { execFileSync } from "node:child_process";
import { filesOf, type Input, namedGenome, tissues } from "./cases.js";
import type { Job, Watch } from "./host.js";
import { inputOf } from "./readers.js";
import { median } from "./timing.js";

interface Case {
  readonly work: string;
  readonly jobs: readonly (Omit<Job, "files"> & { readonly input: Input })[];
}

const ABORTS = 12;
const cohort = tissues(2, 1000, 5000, 8);

export const hostCases: Readonly<Record<string, Case>> = {
  "host-genome": {
    work: "447,259 probes from .npy, text, gzip, Parquet and .h5ad; and 41 million Matrix Market entries",
    jobs: [
      { method: "rmt", input: inputOf("read-gzip") },
      {
        method: "tpca",
        input: inputOf("read-table"),
        options: { components: 5, mostVariable: 100_000 },
      },
      {
        method: "tica",
        input: inputOf("read-h5ad"),
        options: { components: 8, algorithm: "jade" },
      },
      {
        method: "mcia",
        input: inputOf("read-market"),
        options: { components: 1, maxIterations: 30 },
      },
      { method: "jive", input: namedGenome },
      { method: "parafac", input: namedGenome },
      {
        method: "icluster",
        input: inputOf("read-parquet"),
        options: { clusters: 3, maxIterations: 5 },
      },
      {
        method: "cca",
        input: namedGenome,
        options: { components: 2, penalty: 0.1, permutations: 3 },
      },
    ],
  },
  "host-cohort": {
    work: `Every method on ${cohort.shape}`,
    jobs: (["rmt", "tpca", "tica", "mcia", "jive", "parafac", "icluster", "cca"] as const).map(
      (method) => ({ method, input: cohort }),
    ),
  },
};

export const hostHeader: readonly string[] = [
  "Case",
  "Work",
  "All eight, s",
  "Longest stall, ms",
  "Slowest abort, ms",
  "Host's slowest file read, ms",
  "Small fit beside them (alone), ms",
];

export async function measureHost(name: string, runs: number): Promise<string[]> {
  const { work } = hostCases[name];
  const jobs: Job[] = [];
  for (const { input, ...job } of hostCases[name].jobs)
    jobs.push({ ...job, files: await filesOf(input) });
  const watches = Array.from({ length: Math.min(runs, 3) }, (_, run): Watch => {
    const args = ["build/bench/host.js", `${run === 0 ? ABORTS : 0}`, JSON.stringify(jobs)];
    return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }));
  });
  const worst = (key: keyof Watch): string =>
    Math.max(...watches.map((own) => own[key])).toFixed(0);
  const usual = (key: keyof Watch): string => median(watches.map((own) => own[key])).toFixed(0);
  return [
    name,
    work,
    usual("seconds"),
    worst("stall"),
    worst("abort"),
    worst("fileRead"),
    `${usual("smallBeside")} (${usual("smallAlone")})`,
  ];
}
