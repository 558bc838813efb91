import * as v from "valibot";
import { InputError } from "../core/errors.js";
import { type OptionSchema, pickOptions, resolveOptions } from "../core/options.js";
import { type RunOptions, runOptions } from "../core/run.js";
import { counted, grouped, quoted } from "../core/words.js";
import { convert, convertOptions } from "../dataset/convert.js";
import { curationOptions } from "../dataset/curation.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertBlockNames, openDataset } from "../dataset/open.js";
import { readOptions } from "../formats/read-options.js";
import { seedOption } from "../methods/decomposition.js";
import { type Method, methods } from "../methods/registry.js";
import { rmt, rmtOptions } from "../methods/rmt.js";
import { checkDestination } from "../results/destination.js";
import { loadResult } from "../results/load.js";
import { manifestOf } from "../results/manifest.js";
import { predict, predictOptions } from "../results/predict.js";
import {
  predictionFolder,
  predictionRecord,
  resultFolder,
  saveOptions,
  saveResult,
} from "../results/save.js";
import { toPath } from "./flags.js";
import { systemInfo } from "./info.js";
import type { Outcome } from "./output.js";
import {
  howRead,
  ignoredIn,
  summarizeFit,
  summarizePrediction,
  summarizeRmt,
  table,
} from "./summary.js";

export interface Invocation {
  readonly operands: readonly string[];
  /** Parsed, but not yet checked. `out` is there if the command requires it. */
  readonly flags: { readonly out: string; readonly force?: boolean; readonly components?: number };
  readonly controls: RunOptions;
}

export interface CommandSpec {
  readonly summary: string;
  readonly operands?: readonly (readonly [syntax: string, help: string])[];
  readonly out?: readonly [placeholder: string, help: string, need: "required" | "optional"];
  readonly schemas: readonly OptionSchema[];
  /** Flags that are no option of the library: syntax and help. */
  readonly extraFlags?: readonly (readonly [string, string])[];
  readonly examples: readonly string[];
  readonly run: (invocation: Invocation) => Promise<Outcome>;
}

const BLOCKS = [
  "<NAME=FILE...>",
  "a name and a features × samples matrix for each block: a table (- for standard input), .npy, .npz, .mtx, .h5ad, .h5mu, .h5, Parquet or a 10x folder",
] as const;
const EXAMPLE_BLOCKS = "buccal=buccal.tsv.gz blood=blood.tsv.gz";

function parseBlocks(operands: readonly string[]): Record<string, string> {
  const entries = operands.map((operand) => {
    const [, name, file] = /^([^=]+)=(.+)$/s.exec(operand) ?? [];
    if (file) return [name, toPath(file)];
    throw new InputError(
      "INVALID_ARGUMENT",
      `${quoted(operand)} is not of the form NAME=FILE.`,
      "Name each block, as in blood=blood.tsv, with no space around the sign.",
    );
  });
  assertBlockNames(entries.map(([name]) => name));
  return Object.fromEntries(entries);
}

/** Checks the options before any file is read. */
async function analyze<Result>(
  { operands, flags, controls }: Invocation,
  schema: OptionSchema,
  analysis: (dataset: Dataset, options: object) => Promise<Result>,
): Promise<Result> {
  const options = resolveOptions(schema, { ...pickOptions(flags, schema), ...controls });
  const opening = {
    ...pickOptions(flags, readOptions),
    ...pickOptions(flags, curationOptions),
    ...controls,
  };
  const dataset = await openDataset(parseBlocks(operands), opening);
  try {
    return await analysis(dataset, options);
  } finally {
    dataset.close();
  }
}

function methodCommand(
  name: string,
  { summary, options, fit, examples, countsByRmt = false }: Method,
): CommandSpec {
  return {
    summary,
    operands: [BLOCKS],
    out: ["<DIR>", "the result folder to write", "required"],
    schemas: [options, readOptions, curationOptions, saveOptions],
    extraFlags: [["--no-report", "write no report.html; this version writes none in any case"]],
    examples: ["", ...examples].map((more) => `${name} ${EXAMPLE_BLOCKS} --out result ${more}`),
    async run(invocation) {
      const { out, force = false, components } = invocation.flags;
      await checkDestination(out, resultFolder, force);
      const result = await analyze(invocation, options, fit);
      await saveResult(result, out, { force, ...invocation.controls });
      return {
        json: { out, ...manifestOf(result) },
        text: () =>
          `${summarizeFit(result, countsByRmt && components === undefined)}\n\nSaved to ${out}`,
        warnings: result.warnings,
      };
    },
  };
}

const rmtCommand: CommandSpec = {
  summary: "count the components that stand out from noise",
  operands: [BLOCKS],
  schemas: [rmtOptions, readOptions, curationOptions],
  examples: [`rmt ${EXAMPLE_BLOCKS}`],
  async run(invocation) {
    const result = await analyze(invocation, rmtOptions, rmt);
    return { json: result, text: () => summarizeRmt(result), warnings: result.warnings };
  },
};

const predictCommand: CommandSpec = {
  summary: "score new samples with a saved result",
  operands: [["<DIR>", "the result folder of any method"], BLOCKS],
  out: ["<DIR>", "the folder to write scores.tsv to", "required"],
  schemas: [predictOptions, readOptions, curationOptions, saveOptions],
  examples: ["predict result buccal=new-buccal.tsv blood=new-blood.tsv --out predicted"],
  async run({ operands: [folder, ...blocks], flags, controls }) {
    const { out, force = false } = flags;
    await checkDestination(out, predictionFolder, force);
    const fit = await loadResult(folder, controls);
    const prediction = await analyze(
      { operands: blocks, flags, controls },
      predictOptions,
      (dataset, options) => predict(fit, dataset, options),
    );
    await saveResult(prediction, out, { force, ...controls });
    return {
      json: { out, ...predictionRecord(prediction) },
      text: () => `${summarizePrediction(prediction)}\n\nSaved to ${out}`,
      warnings: prediction.warnings,
    };
  },
};

const convertCommand: CommandSpec = {
  summary: "turn a table into .npy, which opens at once, or back",
  operands: [["<FILE>", "a matrix in any form that the other commands read"]],
  out: ["<FILE>", "the file to write: .npy, .tsv, .csv or .txt, a table also .gz", "required"],
  schemas: [convertOptions],
  examples: ["convert blood.tsv.gz --out blood.npy", "convert blood.npy --out blood.csv"],
  async run({ operands: [file], flags, controls }) {
    const done = await convert(file, flags.out, {
      ...pickOptions(flags, convertOptions),
      ...controls,
    });
    const size = `${counted(done.features, "feature")} × ${counted(done.samples, "sample")}`;
    return {
      json: done,
      text: () =>
        [
          `Read as: ${howRead(done)}.`,
          ...ignoredIn(file, done),
          `Wrote ${size} to ${done.files.join(", ")}`,
        ].join("\n"),
      warnings: done.warnings,
    };
  },
};

const demoOptions = v.strictObject({ seed: seedOption, ...runOptions.entries });

const demoCommand: CommandSpec = {
  summary: "find a planted exposure in a synthetic two-tissue study",
  out: ["<DIR>", "also save the result in this folder", "optional"],
  schemas: [demoOptions, saveOptions],
  examples: ["demo", "demo --seed 7 --out result"],
  async run({ flags, controls }) {
    const { seed } = resolveOptions(demoOptions, pickOptions(flags, demoOptions));
    const { out, force = false } = flags;
    if (out !== undefined) await checkDestination(out, resultFolder, force);
    const { demo, STUDY } = await import("../evaluate/demo.js");
    const { fit, finding } = await demo(seed, controls);

    if (out !== undefined) await saveResult(fit, out, { force, ...controls });

    const recovered = Object.entries(finding.recovered).map(
      ([name, count]) => `${count} in ${name}`,
    );
    const paragraphs = [
      `A synthetic study: ${grouped(STUDY.probes)} methylation probes in two tissues of ${STUDY.people} people.\n` +
        `An exposure moves ${STUDY.exposedProbes} probes, among five broader sources of variation. tICA is not told of it.`,
      summarizeFit(fit, true),
      `The exposure was found as ${finding.component}: its scores correlate with the planted doses at r = ${finding.correlation.toFixed(3)}.\n` +
        `Of its ${STUDY.exposedProbes} leading probes, ${recovered.join(" and ")} are planted ones.`,
      out === undefined
        ? `On your own data: tensomics tica ${EXAMPLE_BLOCKS} --out result`
        : `Saved to ${out}`,
    ];
    return { json: { out, finding, ...manifestOf(fit) }, text: () => paragraphs.join("\n\n") };
  },
};

const infoCommand: CommandSpec = {
  summary: "print the versions and the hardware, for a bug report",
  schemas: [],
  examples: ["info"],
  async run() {
    const info = systemInfo();
    return {
      json: info,
      text: () => table(Object.entries(info).map((entry) => entry.map(String))),
    };
  },
};

export const commands: Readonly<Record<string, CommandSpec>> = {
  demo: demoCommand,
  rmt: rmtCommand,
  ...Object.fromEntries(
    Object.entries(methods).map(([name, method]) => [name, methodCommand(name, method)]),
  ),
  predict: predictCommand,
  convert: convertCommand,
  info: infoCommand,
};
