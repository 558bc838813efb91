import { pickOptions, resolveOptions } from "../core/options.js";
import { Run } from "../core/run.js";
import { curationOptions } from "../dataset/curation.js";
import { ewas } from "../ewas/ewas.js";
import { ewasOptions } from "../ewas/options.js";
import { readOptions } from "../formats/read-options.js";
import { required } from "../interpret/context.js";
import { ewasFolder, writeEwas } from "../report/ewas-files.js";
import { overviewOf } from "../report/ewas-summary.js";
import { saveEvaluationOptions } from "../report/options.js";
import { checkDestination } from "../results/destination.js";
import { analyze, BLOCKS, EXAMPLE_BLOCKS } from "./blocks.js";
import type { CommandSpec } from "./command.js";
import { inputsTable, savedTo, summarizeFindings, table } from "./summary.js";

export const ewasCommand: CommandSpec = {
  summary: "test every feature against a column of the sample sheet",
  operands: [BLOCKS],
  out: ["<DIR>", "the folder to write", "required"],
  schemas: [ewasOptions, readOptions, curationOptions, saveEvaluationOptions],
  examples: [
    "ewas blood=blood.tsv.gz --samples samples.tsv --test smoking --out result",
    `ewas ${EXAMPLE_BLOCKS} --samples samples.tsv --test pack_years --covariates age,sex --transform m-values --manifest manifest.csv --sets hallmarks.gmt --out result`,
  ],
  async run(invocation) {
    const { flags, controls } = invocation;
    const saving = resolveOptions(saveEvaluationOptions, {
      ...pickOptions(flags, saveEvaluationOptions),
      ...controls,
    });
    required("test", pickOptions(flags, ewasOptions).test, "a column of the sample sheet to test");
    await checkDestination(flags.out, ewasFolder, saving.force);
    const result = await analyze(invocation, ewasOptions, ewas);
    const record = await writeEwas(result, flags.out, saving, Run.start(saving));
    return {
      json: { out: flags.out, ...record },
      text: () =>
        [
          inputsTable(result.inputs),
          table(overviewOf(record.tests)),
          summarizeFindings(record.findings),
          savedTo(flags.out, record.files),
        ].join("\n\n"),
      warnings: result.warnings,
    };
  },
};
