import * as v from "valibot";
import { pickOptions, resolveOptions } from "../core/options.js";
import { counted, grouped } from "../core/words.js";
import { curationOptions } from "../dataset/curation.js";
import { demo, STUDY } from "../evaluate/demo.js";
import { stabilityFlags } from "../evaluate/options.js";
import { readOptions } from "../formats/read-options.js";
import { topFeatures } from "../interpret/analyses.js";
import { type Method, seedAndControls } from "../methods/method.js";
import { methods } from "../methods/registry.js";
import { rmt, rmtOptions } from "../methods/rmt.js";
import { convert, convertOptions } from "../prepare/convert.js";
import { commentaryOptions, replacing, saveOptions } from "../report/options.js";
import { saveResult } from "../report/save.js";
import { checkDestination } from "../results/destination.js";
import { listedFolder } from "../results/listed-folder.js";
import { loadResult } from "../results/load.js";
import { manifestOf } from "../results/manifest.js";
import { predict, predictOptions } from "../results/predict.js";
import { predictionRecord, resultFolder } from "../results/save.js";
import { analyze, BLOCKS, EXAMPLE_BLOCKS } from "./blocks.js";
import type { CommandSpec } from "./command.js";
import { evaluating } from "./evaluating.js";
import { ewasCommand } from "./ewas.js";
import { fitAndSave } from "./fit.js";
import { systemInfo } from "./info.js";
import { interpreting } from "./interpreting.js";
import {
  howRead,
  ignoredIn,
  savedTo,
  summarizeFit,
  summarizePrediction,
  summarizeRmt,
  table,
} from "./summary.js";

function methodCommand(method: Method): CommandSpec {
  const { name, summary, options, examples } = method;
  return {
    summary,
    operands: [BLOCKS],
    out: ["<DIR>", "the result folder to write", "required"],
    schemas: [
      options,
      stabilityFlags,
      readOptions,
      curationOptions,
      saveOptions,
      commentaryOptions,
    ],
    examples: [
      "",
      "--samples samples.tsv --manifest manifest.csv --sets hallmarks.gmt",
      ...examples,
    ].map((more) => `${name} ${EXAMPLE_BLOCKS} --out result ${more}`),
    run: (invocation) => fitAndSave(method, invocation),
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
  schemas: [predictOptions, readOptions, curationOptions, replacing],
  examples: ["predict result buccal=new-buccal.tsv blood=new-blood.tsv --out predicted"],
  async run({ operands: [folder, ...blocks], flags, controls }) {
    const { out, force = false } = flags;
    await checkDestination(out, listedFolder("prediction"), force);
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

const demoOptions = v.strictObject(seedAndControls);

const demoCommand: CommandSpec = {
  summary: "find a planted exposure in a synthetic two-tissue study",
  out: ["<DIR>", "also save the result in this folder", "optional"],
  schemas: [demoOptions, replacing],
  examples: ["demo", "demo --seed 7 --out result"],
  async run({ flags, controls }) {
    const { seed } = resolveOptions(demoOptions, pickOptions(flags, demoOptions));
    const { out, force = false } = flags;
    if (out !== undefined) await checkDestination(out, resultFolder, force);
    const { fit, finding } = await demo(seed, controls);

    const saved =
      out === undefined ? undefined : await saveResult(fit, out, { force, ...controls });
    const leading = saved?.topFeatures ?? (await topFeatures(fit, controls)).rows;

    const recovered = Object.entries(finding.recovered).map(
      ([name, count]) => `${count} in ${name}`,
    );
    const paragraphs = [
      `A synthetic study: ${grouped(STUDY.probes)} methylation probes in two tissues of ${STUDY.people} people.\n` +
        `An exposure moves ${STUDY.exposedProbes} probes, among five broader sources of variation. tICA is not told of it.`,
      summarizeFit(fit, leading, true),
      `The exposure was found as ${finding.component}: its scores correlate with the planted doses at r = ${finding.correlation.toFixed(3)}.\n` +
        `Of its ${STUDY.exposedProbes} leading probes, ${recovered.join(" and ")} are planted ones.`,
      out === undefined
        ? `On your own data: tensomics tica ${EXAMPLE_BLOCKS} --out result`
        : savedTo(out, saved?.files ?? []),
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
    Object.values(methods).map((method) => [method.name, methodCommand(method)]),
  ),
  ewas: ewasCommand,
  predict: predictCommand,
  convert: convertCommand,
  info: infoCommand,
  ...interpreting,
  ...evaluating,
};
