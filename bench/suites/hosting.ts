/* What eight analyses at once do to their host. Each reads its files, fits, and saves with a report. */

import { execFileSync } from "node:child_process";
import { filesOf, type Input, namedGenome, tissues } from "../inputs.js";
import { type Measurement, type Settings, type Suite, suiteOf } from "../suite.js";
import type { Job, Watch } from "../timed/host.js";
import { median } from "../timing.js";
import { readerCases } from "./readers.js";

interface Case {
  readonly work: string;
  readonly jobs: readonly (Omit<Job, "files"> & { readonly input: Input })[];
}

const ABORTS = 12;
const cohort = tissues([2, 1000, 5000], 8);

const cases: Readonly<Record<string, Case>> = {
  "host-genome": {
    work: "447,259 probes from .npy, text, gzip, Parquet and .h5ad; and 41 million Matrix Market entries",
    jobs: [
      { method: "rmt", input: readerCases["read-gzip"].input },
      {
        method: "tpca",
        input: readerCases["read-table"].input,
        options: { components: 5, mostVariable: 100_000 },
      },
      {
        method: "tica",
        input: readerCases["read-h5ad"].input,
        options: { components: 8, algorithm: "jade" },
      },
      {
        method: "mcia",
        input: readerCases["read-market"].input,
        options: { components: 1, maxIterations: 30 },
      },
      { method: "jive", input: namedGenome },
      { method: "parafac", input: namedGenome },
      {
        method: "icluster",
        input: readerCases["read-parquet"].input,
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

export const hosting: Suite = suiteOf(cases, measure);

async function measure(spec: Case, { runs }: Settings): Promise<Measurement> {
  const jobs: Job[] = [];
  for (const { input, ...job } of spec.jobs) jobs.push({ ...job, files: await filesOf(input) });
  const watches = Array.from({ length: Math.min(runs, 3) }, (_, run): Watch => {
    const args = ["build/bench/timed/host.js", `${run === 0 ? ABORTS : 0}`, JSON.stringify(jobs)];
    return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }));
  });
  const worst = (key: keyof Watch): string =>
    Math.max(...watches.map((own) => own[key])).toFixed(0);
  const usual = (key: keyof Watch): string => median(watches.map((own) => own[key])).toFixed(0);
  return {
    cells: {
      Work: spec.work,
      "All eight, s": usual("seconds"),
      "Longest stall, ms": worst("stall"),
      "Slowest abort, ms": worst("abort"),
      "Host's slowest file read, ms": worst("fileRead"),
      "Small fit beside them (alone), ms": `${usual("smallBeside")} (${usual("smallAlone")})`,
    },
  };
}
