/* The commands that read a saved result. */

import { stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import * as v from "valibot";
import { InputError } from "../core/errors.js";
import { assertFileReplaceable, writing } from "../core/files.js";
import { described, type OptionSchema, pickOptions, toggle } from "../core/options.js";
import { assertWritable, replaceFile } from "../core/staging.js";
import { counted } from "../core/words.js";
import { delimiterFor, rowsText } from "../formats/write.js";
import {
  associate,
  cluster,
  commonDrivers,
  drivers,
  enrich,
  enrichChromosomes,
  gsea,
  specificity,
  topFeatures,
} from "../interpret/analyses.js";
import type { Table } from "../interpret/context.js";
import type { CommonDriver, Drivers } from "../interpret/features.js";
import * as schemas from "../interpret/options.js";
import { replacing, reportOptions } from "../report/options.js";
import { saveFigures, writeReport } from "../report/save.js";
import { FILES } from "../results/manifest.js";
import type { CommandSpec, Invocation } from "./command.js";
import { summarizeFindings } from "./summary.js";
import {
  previewOf,
  summarizeClusters,
  summarizeDrivers,
  summarizeSpecificity,
  summarizeTests,
} from "./table-summary.js";

const GROUP = "What a saved result means:";
const RESULT = [["<DIR>", "the result folder of any method"]] as const;

const located = ({ manifest }: Readonly<Record<string, unknown>>): string =>
  manifest ? " chromosome position genes" : "";
const FEATURE_COLUMNS = "component block rank feature loading";

interface Analysis<Result> {
  readonly summary: string;
  readonly options: OptionSchema;
  /** Flags that choose among functions. */
  readonly switches?: OptionSchema;
  readonly analyze: (
    folder: string,
    options: never,
    flags: Readonly<Record<string, unknown>>,
  ) => Promise<Result>;
  readonly summarize: (result: Result) => string;
  /** The header of a table without rows, between spaces. */
  readonly columns: (flags: Readonly<Record<string, unknown>>) => string;
  /** After the command's name and the result. */
  readonly examples: readonly string[];
}

function tableCommand<Result extends Table<object>>(
  name: string,
  { summary, options, switches, analyze, summarize, columns, examples }: Analysis<Result>,
): Record<string, CommandSpec> {
  const run = async ({
    operands: [folder],
    flags,
    controls,
  }: Invocation): ReturnType<CommandSpec["run"]> => {
    const { out } = flags;
    if (out !== undefined) await checkTableFile(out, folder, flags);
    const result = await analyze(
      folder,
      { ...pickOptions(flags, options), ...controls } as never,
      flags,
    );
    if (out !== undefined)
      await replaceFile(
        out,
        rowsText(
          result.rows,
          delimiterFor(out),
          result.rows.length > 0 ? undefined : columns(flags).split(" "),
        ),
      );
    const rows = counted(result.rows.length, "row");
    return {
      json: { out, ...result },
      text: () =>
        `${summarize(result)}\n\n${out === undefined ? `To write ${result.rows.length === 1 ? "it" : `all ${rows}`}, add --out FILE.` : `Wrote ${rows} to ${out}`}`,
      warnings: result.warnings,
    };
  };
  return {
    [name]: {
      summary,
      group: GROUP,
      operands: RESULT,
      out: ["<FILE>", "write every row to this .tsv or .csv file", "optional"],
      schemas: [...(switches ? [switches] : []), options, replacing],
      examples: examples.map((more) => `${name} result ${more}`),
      run,
    },
  };
}

/** No table may take the place of an input, or of a file that the result is read from. */
async function checkTableFile(
  out: string,
  folder: string,
  flags: Invocation["flags"],
): Promise<void> {
  if (!/\.(tsv|csv|txt)$/i.test(out)) {
    throw new InputError(
      "INVALID_OPTION",
      "The name does not say which form to write.",
      "End it in .tsv or .csv.",
      { file: out },
    );
  }
  const { samples, manifest, sets } = flags as Record<string, unknown>;
  const isInside = [FILES.loadings, FILES.blockScores].some(
    (name) => resolve(dirname(out)) === resolve(folder, name),
  );
  const own = [FILES.scores, FILES.phenotypes, FILES.clusters].map((name) => join(folder, name));
  const inputs = [samples, manifest, sets, own, isInside && join(dirname(out), basename(out))]
    .flat()
    .filter((path) => typeof path === "string");
  const statuses = await Promise.all(inputs.map((path) => stat(path).catch(() => undefined)));
  await writing(out, () => assertFileReplaceable(out, flags.force ?? false, statuses));
  await assertWritable(out);
}

const reportCommand: CommandSpec = {
  summary: "write the report again, with a sample sheet, a manifest or gene sets",
  group: GROUP,
  operands: RESULT,
  out: ["<FILE>", "the page to write (default: report.html in the result)", "optional"],
  schemas: [reportOptions],
  examples: [
    "report result --samples samples.tsv --sets hallmarks.gmt --force",
    "report result --manifest manifest.csv --out genome.html",
  ],
  async run({ operands: [folder], flags, controls }) {
    const out = flags.out ?? join(folder, FILES.report);
    const reported = await writeReport(folder, out, {
      ...pickOptions(flags, reportOptions),
      ...controls,
    });
    const text = (): string => `${summarizeFindings(reported.findings)}\n\nWrote ${out}`;
    return { json: { out, ...reported }, text, warnings: reported.warnings };
  },
};

const figuresCommand: CommandSpec = {
  summary: "write each figure of the report as SVG",
  group: GROUP,
  operands: RESULT,
  out: ["<DIR>", "the folder to write them to", "required"],
  schemas: [reportOptions],
  examples: [
    "figures result --out figures",
    "figures result --out figures --axes IC12,IC8 --color smoking",
  ],
  async run({ operands: [folder], flags, controls }) {
    const { out } = flags;
    const saved = await saveFigures(folder, out, {
      ...pickOptions(flags, reportOptions),
      ...controls,
    });
    const text = (): string => `Wrote ${counted(saved.files.length, "figure")} to ${out}`;
    return { json: { out, ...saved }, text, warnings: saved.warnings };
  },
};

export const interpreting: Readonly<Record<string, CommandSpec>> = {
  report: reportCommand,
  figures: figuresCommand,
  ...tableCommand("phenotypes", {
    summary: "test each component against each column of a sample sheet",
    options: schemas.associateOptions,
    analyze: associate,
    columns: () =>
      "component phenotype test samples statistic effect measure slope highest lowest pValue qValue subjects events lower upper adjustedFor",
    summarize: (result) =>
      summarizeTests(result, ["component", "phenotype", "test", "samples", "effect", "measure"]),
    examples: [
      "--samples samples.tsv",
      "--covariates age,chip --categorical stage --out tests.tsv",
      "--related donor --survival TTD:died",
    ],
  }),
  ...tableCommand("features", {
    summary: "list each component's leading features",
    options: schemas.topFeaturesOptions,
    analyze: topFeatures,
    columns: (flags) => FEATURE_COLUMNS + located(flags),
    summarize: ({ rows }) => previewOf(rows),
    examples: ["--top 500 --manifest manifest.csv --out top.tsv", "--only IC12 --sign negative"],
  }),
  ...tableCommand<Table<object>>("drivers", {
    summary: "find each component's kurtosis, and the features that drive it",
    options: schemas.driversOptions,
    switches: v.strictObject({
      common: described(toggle(), "list only the drivers that two blocks have in common"),
    }),
    analyze: (folder, options, { common }): Promise<Drivers | Table<CommonDriver>> =>
      (common ? commonDrivers : drivers)(folder, options),
    summarize: summarizeDrivers,
    columns: (flags) =>
      flags.common
        ? "component shared block feature loading otherBlock otherFeature otherLoading"
        : FEATURE_COLUMNS + located(flags),
    examples: ["--out drivers.tsv", "--common --blocks cnv,mrna"],
  }),
  ...tableCommand("enrich", {
    summary: "test the leading features against lists or gene sets, by Fisher's test",
    options: schemas.enrichOptions,
    analyze: enrich,
    columns: () =>
      "component block set overlap expected top size universe oddsRatio pValue qValue features unit genes",
    summarize: (result) =>
      summarizeTests(result, [
        "component",
        "block",
        "set",
        "overlap",
        "expected",
        "oddsRatio",
        ...(result.rows.some(({ unit }) => unit === "gene") ? (["genes"] as const) : []),
      ]),
    examples: [
      "--sets mqtls.txt",
      "--sets hallmarks.gmt --manifest manifest.csv --out enrichment.tsv",
    ],
  }),
  ...tableCommand("gsea", {
    summary: "test all loadings against gene sets, by preranked GSEA",
    options: schemas.gseaOptions,
    analyze: gsea,
    columns: () => "component block set size score normalized pValue qValue leadingEdge",
    summarize: (result) =>
      summarizeTests(result, ["component", "block", "set", "size", "normalized"]),
    examples: ["--sets reactome.gmt --blocks mrna --only 1,2,3"],
  }),
  ...tableCommand("chromosomes", {
    summary: "test whether the leading features gather on a chromosome",
    options: schemas.chromosomeOptions,
    analyze: enrichChromosomes,
    columns: () =>
      "component block chromosome overlap expected top size universe pValue qValue clumping",
    summarize: (result) =>
      summarizeTests(result, ["component", "block", "chromosome", "overlap", "expected"]),
    examples: ["--manifest manifest.csv"],
  }),
  ...tableCommand("specificity", {
    summary: "class the leading features as shared by all tissues, or specific to some",
    options: schemas.specificityOptions,
    analyze: specificity,
    columns: (flags) => `component feature class strongIn weakIn${located(flags)}`,
    summarize: summarizeSpecificity,
    examples: ["--sets mqtls.txt --out classes.tsv"],
  }),
  ...tableCommand("cluster", {
    summary: "cluster the samples by their scores",
    options: schemas.clusterOptions,
    analyze: cluster,
    columns: () => "sample cluster",
    summarize: summarizeClusters,
    examples: ["--clusters 3 --out clusters.tsv", "--algorithm kmeans --only 1,2,3 --standardize"],
  }),
};
