/* The report, and the analyses of a saved result. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import {
  filesOf,
  folderOf,
  generated,
  type Input,
  namedGenome,
  reshaped,
  small,
  workFolder,
} from "../inputs.js";
import {
  asRatio,
  inSeconds,
  type Measurement,
  type Settings,
  type Suite,
  suiteOf,
} from "../suite.js";
import {
  asOperands,
  asPublished,
  type Call,
  inTurns,
  median,
  ourResult,
  timeCli,
  timeCommand,
  timePython,
  timingOf,
} from "../timing.js";

const ANNOTATIONS = { samples: "samples.tsv", manifest: "manifest.csv", sets: "sets.gmt" };

interface Fit {
  readonly input: Input;
  readonly fit: Call;
  /** Holds the files of `ANNOTATIONS`. */
  readonly annotations?: Input;
}

interface Case extends Fit {
  readonly command: string;
  readonly work: string;
  /** What its count is of. */
  readonly unit: string;
  readonly uses?: readonly (keyof typeof ANNOTATIONS)[];
  readonly options?: Call["options"];
  /** Its analysis in numpy_analyses.py. */
  readonly peer?: string;
}

function annotated(input: Input, features: number): Fit {
  const shape = `annotations of ${features} probes`;
  const annotations = generated(shape, "make_annotations", "genome", features);
  return { input, fit: asPublished({ method: "tica" }), annotations };
}

const genome = annotated(namedGenome, 447_259);
const few = annotated(reshaped(small, "ids"), 10_062);

function report(fit: Fit, work: string, ...uses: NonNullable<Case["uses"]>): Case {
  return { ...fit, command: "report", work, uses, unit: "bytes" };
}

function tests(command: string, work: string, ...uses: NonNullable<Case["uses"]>): Case {
  return { ...genome, command, work, uses, unit: "rows" };
}

function gsea(enriched: number): Case {
  const input = generated(
    `20,000 genes, ${enriched} enriched`,
    "make_annotations",
    "genes",
    enriched,
  );
  return {
    input,
    annotations: input,
    fit: { method: "tpca", options: { components: 1 } },
    command: "gsea",
    work: `GSEA of one component: 5,000 sets, ${enriched} of them enriched, over 20,000 genes`,
    uses: ["sets"],
    unit: "significant",
  };
}

function clusters(algorithm: string, work: string): Case {
  return {
    input: generated("200 × 5,000", "make_annotations", "cohort", 5000),
    fit: { method: "mcia", options: { components: 26, normalize: "center" } },
    command: "cluster",
    work,
    options: { clusters: 5, ...(algorithm === "kmeans" && { algorithm }) },
    unit: "in the largest cluster",
    peer: algorithm,
  };
}

export const analyses: Suite = suiteOf<Case>(
  {
    report: report(genome, "The report of 2 × 152 × 447,259, 26 components"),
    "report-sheet": report(genome, "With 20 phenotypes", "samples"),
    "report-manifest": report(genome, "And a manifest", "samples", "manifest"),
    "report-sets": report(genome, "And 5,000 gene sets", "samples", "manifest", "sets"),
    "report-small": report(few, "The same, of 10,062 features", "samples", "manifest", "sets"),
    phenotypes: {
      ...tests("phenotypes", "26 components × 20 phenotypes", "samples"),
      peer: "phenotypes",
    },
    drivers: { ...tests("drivers", "The top 500 and the drivers of 52 sources"), peer: "drivers" },
    "drivers-small": { ...tests("drivers", "The same, of 10,062 features"), ...few },
    enrich: tests("enrich", "Fisher's test of 52 sources against 5,000 sets", "manifest", "sets"),
    chromosomes: tests("chromosomes", "The same by chromosome", "manifest"),
    specificity: tests("specificity", "Their leading features by tissue"),
    "gsea-null": gsea(0),
    "gsea-enriched": gsea(500),
    ward: clusters("ward", "Ward's tree of 5,000 samples × 26"),
    kmeans: clusters("kmeans", "k-means of the same, 20 starts"),
    predict: {
      ...genome,
      command: "predict",
      work: "Scores from 2 × 447,259 features",
      unit: "samples",
    },
    "predict-small": { ...few, command: "predict", work: "From 2 × 10,062", unit: "samples" },
    stability: {
      ...genome,
      command: "tica",
      work: "Tensor ICA of 2 × 152 × 447,259, and 10 splits",
      options: { stability: 10, report: false },
      unit: "components",
    },
    compare: {
      ...few,
      command: "compare",
      work: "Every method on 2 × 152 × 10,062",
      options: { report: false },
      unit: "methods",
    },
  },
  measure,
);

async function measure(spec: Case, { runs }: Settings): Promise<Measurement> {
  const { input, fit, annotations, command, uses = [], peer } = spec;
  const files = await filesOf(input);
  const folder = annotations ? await folderOf(annotations) : "";
  const options = {
    ...spec.options,
    ...Object.fromEntries(uses.map((name) => [name, join(folder, ANNOTATIONS[name])])),
  };
  timeCli(fit, files);

  const blocks = asOperands(files);
  const operands = { predict: [ourResult, ...blocks], tica: blocks, compare: blocks }[command];
  const out = join(
    workFolder,
    `analysis${operands ? "" : command === "report" ? ".html" : ".tsv"}`,
  );
  const args = [command, ourResult, JSON.stringify(options), ...files];
  const [own, cli, theirs] = inTurns(
    command === "compare" ? 1 : Math.min(runs, 5),
    () => timingOf(process.execPath, "build/bench/timed/analyze.js", ...args),
    () => {
      rmSync(out, { force: true, recursive: true });
      return timeCommand({ method: command, options }, [
        ...(operands ?? [ourResult]),
        "--out",
        out,
      ]);
    },
    () => (peer ? timePython("numpy_analyses", peer, ourResult, folder) : undefined),
  );
  const [{ found }] = own;
  if (theirs[0]?.found && theirs[0].found !== found)
    throw new Error(`We find ${found}, and the peer ${theirs[0].found}.`);

  const seconds = { ours: median(own), peer: peer ? median(theirs.map((x) => x ?? 0)) : undefined };
  return {
    seconds,
    cells: {
      Work: spec.work,
      "Library, s": inSeconds(seconds.ours),
      "CLI, s": inSeconds(median(cli)),
      Gives: `${found?.toLocaleString("en")} ${spec.unit}`,
      "Python, s": inSeconds(seconds.peer),
      Ratio: seconds.peer ? asRatio(seconds.peer / seconds.ours) : "",
    },
  };
}
