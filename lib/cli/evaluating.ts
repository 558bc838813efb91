/* The commands that judge the methods. */

import { join } from "node:path";
import { pickOptions } from "../core/options.js";
import { brief, counted } from "../core/words.js";
import { curationOptions } from "../dataset/curation.js";
import { compare } from "../evaluate/compare.js";
import { compareOptions, simulateOptions, studyOptions } from "../evaluate/options.js";
import { simulate } from "../evaluate/simulation.js";
import { study } from "../evaluate/study.js";
import { readOptions } from "../formats/read-options.js";
import { comparisonFindings, methodWarnings, overviewRows } from "../report/comparison-findings.js";
import { saveEvaluationOptions, saveSimulationOptions } from "../report/options.js";
import { saveComparison, saveSimulation, saveStudy } from "../report/save-evaluation.js";
import { sensitivityRows } from "../report/study-page.js";
import { checkDestination } from "../results/destination.js";
import { listedFolder } from "../results/listed-folder.js";
import { analyze, BLOCKS, EXAMPLE_BLOCKS } from "./blocks.js";
import type { CommandSpec } from "./command.js";
import { savedTo, summarizeFindings, table } from "./summary.js";

const GROUP = "Which method to trust:";

const compareCommand: CommandSpec = {
  summary: "run every method that suits the data, and compare them",
  group: GROUP,
  operands: [BLOCKS],
  out: ["<DIR>", "the folder to write", "required"],
  schemas: [compareOptions, readOptions, curationOptions, saveEvaluationOptions],
  examples: [
    `compare ${EXAMPLE_BLOCKS} --samples samples.tsv --truth known.txt --out comparison`,
    `compare ${EXAMPLE_BLOCKS} --truth known.txt --resamples 100 --background 1000 --methods tpca,twjade,jive --out comparison`,
  ],
  async run(invocation) {
    const { flags, controls } = invocation;
    const { out, force = false } = flags;
    await checkDestination(out, listedFolder("comparison"), force);
    const comparison = await analyze(invocation, compareOptions, compare);
    const record = await saveComparison(comparison, out, {
      ...pickOptions(flags, saveEvaluationOptions),
      ...controls,
    });
    const sentences = [
      ...comparisonFindings(comparison),
      ...comparison.skipped.map(({ method, reason }) => `${method} was not run. ${reason}`),
    ];
    return {
      json: { out, ...record },
      text: () =>
        [
          table(overviewRows(comparison)),
          summarizeFindings(sentences.map((text) => ({ text }))),
          savedTo(out, record.files),
        ].join("\n\n"),
      warnings: [...comparison.warnings, ...methodWarnings(comparison)],
    };
  },
};

const simulateCommand: CommandSpec = {
  summary: "write two synthetic blocks with known sources",
  group: GROUP,
  out: ["<DIR>", "the folder to write", "required"],
  schemas: [simulateOptions, saveSimulationOptions],
  examples: [
    "simulate --out synthetic",
    "simulate --noise 4 --distribution laplace --features 20000 --format tsv --out synthetic",
  ],
  async run({ flags, controls }) {
    const { out, force = false } = flags;
    await checkDestination(out, listedFolder("simulation"), force);
    const simulation = await simulate({ ...pickOptions(flags, simulateOptions), ...controls });
    const record = await saveSimulation(simulation, out, {
      ...pickOptions(flags, saveSimulationOptions),
      ...controls,
    });
    const { features, samples, drivers, noise } = simulation.model;
    const [a, b] = record.files.filter((file) => /^[ab]\.\w+$/.test(file));
    const text = (): string =>
      `Wrote two synthetic blocks of ${counted(features, "feature")} × ${counted(samples, "sample")} to ${out}, with noise ${noise}.\n` +
      `truth.txt lists the ${2 * drivers} features of their joint source, truth.a.txt those in a, and samples.tsv the samples of each source.\n\n` +
      `Try: tensomics compare a=${join(out, a)} b=${join(out, b)} --samples ${join(out, "samples.tsv")} --truth ${join(out, "truth.a.txt")} --out comparison`;
    return { json: { out, ...record }, text };
  },
};

const studyCommand: CommandSpec = {
  summary: "repeat the simulation study of Teschendorff et al. 2018",
  group: GROUP,
  out: ["<DIR>", "the folder to write", "required"],
  schemas: [studyOptions, saveEvaluationOptions],
  examples: [
    "study --runs 20 --out study",
    "study --methods tpca,twfobi,twjade --noise 3,4,5 --distributions laplace --out study",
  ],
  async run({ flags, controls }) {
    const { out, force = false } = flags;
    await checkDestination(out, listedFolder("study"), force);
    const result = await study({ ...pickOptions(flags, studyOptions), ...controls });
    const record = await saveStudy(result, out, {
      ...pickOptions(flags, saveEvaluationOptions),
      ...controls,
    });
    const tables = [...new Set(result.summary.map(({ distribution }) => distribution))].map(
      (name) =>
        `Mean sensitivity on synthetic ${name} sources:\n${table(sensitivityRows(result.summary.filter(({ distribution }) => distribution === name)))}`,
    );
    return {
      json: { out, ...record },
      text: () =>
        [...tables, `It took ${brief(result.seconds)} s.`, savedTo(out, record.files)].join("\n\n"),
    };
  },
};

export const evaluating: Readonly<Record<string, CommandSpec>> = {
  compare: compareCommand,
  simulate: simulateCommand,
  study: studyCommand,
};
