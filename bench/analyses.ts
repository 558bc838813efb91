/* What a fit means: the report and the analyses of a saved result. */

import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { filesOf, folderOf, generated, type Input, namedGenome, python } from "./cases.js";
import { type Call, median, ourResult, timeCli, timeCommand, timingOf } from "./timing.js";

interface Case {
  readonly work: string;
  readonly input: Input;
  readonly fit: Call;
  readonly command: "report" | "drivers" | "enrich" | "gsea" | "cluster";
  readonly options?: (input: Input) => Promise<Record<string, string | number>>;
  /** What its count is of. */
  readonly unit: string;
  readonly hasPeer?: boolean;
}

const annotations = generated(
  "annotations of 447,259 probes",
  "make_annotations",
  "genome",
  447_259,
);
const genome = { input: namedGenome, fit: { method: "tica" } };
const cohort = {
  input: generated("200 × 5,000", "make_annotations", "cohort", 5000),
  fit: { method: "mcia", options: { components: 26, normalize: "center" } },
  command: "cluster",
  unit: "in the largest cluster",
} as const;

async function annotated(
  ...names: readonly ("samples" | "manifest" | "sets")[]
): Promise<Record<string, string>> {
  const files = { samples: "samples.tsv", manifest: "manifest.csv", sets: "sets.gmt" };
  const folder = await folderOf(annotations);
  return Object.fromEntries(names.map((name) => [name, join(folder, files[name])]));
}

function gsea(enriched: number): Case {
  return {
    work: `GSEA of one component: 5,000 sets, ${enriched} of them enriched, over 20,000 genes`,
    input: generated(`20,000 genes, ${enriched} enriched`, "make_annotations", "genes", enriched),
    fit: { method: "tpca", options: { components: 1 } },
    command: "gsea",
    options: async (input) => ({ sets: join(await folderOf(input), "sets.gmt") }),
    unit: "significant",
  };
}

export const analysisCases: Readonly<Record<string, Case>> = {
  report: {
    ...genome,
    work: "The report of 2 × 152 × 447,259, 26 components",
    command: "report",
    unit: "bytes",
  },
  "report-sheet": {
    ...genome,
    work: "With 20 phenotypes",
    command: "report",
    options: () => annotated("samples"),
    unit: "bytes",
  },
  "report-manifest": {
    ...genome,
    work: "And a manifest",
    command: "report",
    options: () => annotated("samples", "manifest"),
    unit: "bytes",
  },
  "report-sets": {
    ...genome,
    work: "And 5,000 gene sets",
    command: "report",
    options: () => annotated("samples", "manifest", "sets"),
    unit: "bytes",
  },
  drivers: {
    ...genome,
    work: "The top 500 and the drivers of its 52 sources",
    command: "drivers",
    unit: "drivers",
    hasPeer: true,
  },
  enrich: {
    ...genome,
    work: "Fisher's test of those against 5,000 sets",
    command: "enrich",
    options: () => annotated("manifest", "sets"),
    unit: "tests",
  },
  "gsea-null": gsea(0),
  "gsea-enriched": gsea(500),
  ward: {
    ...cohort,
    work: "Ward's tree of 5,000 samples × 26",
    options: async () => ({ clusters: 5 }),
    hasPeer: true,
  },
  kmeans: {
    ...cohort,
    work: "k-means of the same, 20 starts",
    options: async () => ({ clusters: 5, algorithm: "kmeans" }),
  },
};

export const analysisHeader: readonly string[] = [
  "Case",
  "Work",
  "Library, s",
  "CLI, s",
  "Gives",
  "NumPy, s",
  "Ratio",
];

export async function measureAnalysis(name: string, runs: number): Promise<string[]> {
  const { work, input, fit, command, unit, hasPeer, ...rest } = analysisCases[name];
  const options = (await rest.options?.(input)) ?? {};
  timeCli(fit, await filesOf(input));
  const out = join(dirname(ourResult), command === "report" ? "analysis.html" : "analysis.tsv");
  const turns = Array.from({ length: runs }, () => {
    rmSync(out, { force: true });
    return {
      ours: timingOf(
        process.execPath,
        "build/bench/analyze.js",
        command,
        ourResult,
        JSON.stringify(options),
      ),
      cli: timeCommand({ method: command, options }, [ourResult, "--out", out]),
      peer: hasPeer
        ? timingOf(python, "bench/peers/numpy_analyses.py", command, ourResult)
        : undefined,
    };
  });
  const [{ ours: first, peer }] = turns;
  if (peer && peer.found !== first.found)
    throw new Error(`${name}: ${first.found} against ${peer.found}.`);
  const ours = median(turns.map((turn) => turn.ours.seconds));
  const theirs = median(turns.map((turn) => turn.peer?.seconds ?? 0));
  return [
    name,
    work,
    ours.toFixed(2),
    median(turns.map(({ cli }) => cli)).toFixed(2),
    `${first.found?.toLocaleString("en")} ${unit}`,
    ...(peer ? [theirs.toFixed(2), `${(theirs / ours).toFixed(2)}×`] : ["", ""]),
  ];
}
