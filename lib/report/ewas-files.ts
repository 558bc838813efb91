/* The folder of an EWAS. */

import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Run } from "../core/run.js";
import { hiddenNames } from "../ewas/meaning.js";
import type { Ewas, EwasTest } from "../ewas/result.js";
import type { ContrastTests, Statistics } from "../ewas/statistics.js";
import { IdList } from "../formats/id-list.js";
import { type Cell, rowsText, writeTable } from "../formats/write.js";
import type { Loci } from "../interpret/loci.js";
import { worthKeeping } from "../interpret/significance.js";
import { Matrix } from "../linalg/matrix.js";
import type { FolderKind } from "../results/destination.js";
import { type FolderRecord, listedFolder, writeListedFolder } from "../results/listed-folder.js";
import { FILES } from "../results/manifest.js";
import { ewasPage } from "./ewas-page.js";
import { countsOf, ewasFindings, summaryOf, type TestSummary } from "./ewas-summary.js";
import { slug } from "./figure.js";
import type { Finding } from "./findings.js";
import { documentOf } from "./page.js";

const FORMAT_VERSION = 1;

const REGION_COLUMNS = [
  "contrast",
  "chromosome",
  "start",
  "end",
  "size",
  "effect",
  "betaDifference",
  "t",
  "pValue",
  "adjustedP",
  "genes",
  "features",
];
const SET_COLUMNS = [
  "set",
  "overlap",
  "expected",
  "top",
  "size",
  "universe",
  "oddsRatio",
  "pValue",
  "qValue",
  "unit",
  "genes",
  "features",
];

export const ewasFolder: FolderKind = listedFolder("ewas", FILES.manifest);

export interface EwasRecord extends FolderRecord {
  readonly tests: readonly TestSummary[];
  readonly findings: readonly Finding[];
}

export async function writeEwas(
  result: Ewas,
  folder: string,
  { force, report }: { force: boolean; report: boolean },
  run: Run,
): Promise<EwasRecord> {
  const write = async (built: string): Promise<object> => {
    const folderWriter = new EwasWriter(built, result);
    const tests = await run
      .stage("writing")
      .mapSerial(result.tests, (test, part) => folderWriter.test(test, part));
    const across = await run.mapSerial(result.across, (own) =>
      folderWriter.across(own, run.quiet()),
    );
    if (report) {
      const page = await documentOf(await ewasPage(result, tests, run.quiet()));
      await writeFile(join(built, FILES.report), page);
    }
    const { options, inputs, warnings } = result;
    const findings = ewasFindings(result, tests);
    return { formatVersion: FORMAT_VERSION, tests, across, findings, options, inputs, warnings };
  };
  return (await writeListedFolder("ewas", folder, force, run, write, FILES.manifest)) as EwasRecord;
}

type Columns = Readonly<Record<string, Float64Array | undefined>>;

class EwasWriter {
  private readonly taken = new Set<string>();
  private readonly hasManyColumns: boolean;

  constructor(
    private readonly folder: string,
    private readonly result: Ewas,
  ) {
    this.hasManyColumns = result.tests.some(({ column }) => column !== result.tests[0].column);
  }

  async test(test: EwasTest, run: Run): Promise<TestSummary> {
    const { block, column, features, hidden, hiddenAssociations, regions, enrichment } = test;
    const statistics = await test.statistics(run.controls);
    const { overall, contrasts, n } = statistics;
    const name = this.newName(block, ...(this.hasManyColumns ? [column] : []));
    const tables: [string, Columns][] = overall
      ? [
          [name, { F: overall.f, pValue: overall.pValue, qValue: overall.qValue, n }],
          ...contrasts.map((own): [string, Columns] => [
            this.newName(name, own.name),
            columnsOf(own, statistics),
          ]),
        ]
      : [[name, columnsOf(contrasts[0], statistics)]];
    const files = await run.mapSerial(tables, ([own, columns], part) =>
      this.table(`tests/${own}.tsv`, columns, features.ids, features.loci, undefined, part),
    );
    if (hidden.columns > 0) {
      const labels = {
        header: ["sample", ...hiddenNames(hidden.columns)],
        rowIds: IdList.of(test.sampleIds),
      };
      await writeTable(await this.path(`hidden/${name}.tsv`), hidden, labels, run.quiet());
    }
    if (hiddenAssociations.length > 0)
      await this.rows(`hidden-associations/${name}.tsv`, hiddenAssociations);
    if (regions) await this.rows(`regions/${name}.tsv`, regions, REGION_COLUMNS);
    if (enrichment)
      await this.rows(`enrichment/${name}.tsv`, worthKeeping(enrichment), SET_COLUMNS);
    return summaryOf(test, statistics, files);
  }

  async across(own: Ewas["across"][number], run: Run): Promise<object> {
    const { column, blocks, featureIds, effects, rows, joint, heterogeneity } = own;
    const columns = {
      F: joint.f,
      pValue: joint.pValue,
      qValue: joint.qValue,
      heterogeneityF: heterogeneity.f,
      heterogeneityP: heterogeneity.pValue,
      heterogeneityQ: heterogeneity.qValue,
      ...Object.fromEntries(blocks.map((name, t) => [`effect.${name}`, effects[t]])),
    };
    const loci = this.result.tests.find(({ block }) => block === blocks[0])?.features.loci;
    const file = await this.table(
      `across/${this.newName(`across.${column}`).slice("across.".length)}.tsv`,
      columns,
      featureIds,
      loci,
      rows[0],
      run,
    );
    return { column, blocks, file, joint: countsOf(joint), heterogeneity: countsOf(heterogeneity) };
  }

  /** Safe in a path, and unlike every earlier one, even where case is ignored. */
  private newName(...parts: readonly string[]): string {
    const wanted = parts.map((part) => slug(part).slice(0, 100 / parts.length + 20)).join(".");
    let name = wanted;
    for (let k = 2; this.taken.has(name.toLowerCase()); k++) name = `${wanted}_${k}`;
    this.taken.add(name.toLowerCase());
    return name;
  }

  private async table(
    file: string,
    columns: Columns,
    rowIds: IdList,
    loci: Loci | undefined,
    rows: Int32Array | undefined,
    run: Run,
  ): Promise<string> {
    const present = Object.entries(columns).filter(
      (entry): entry is [string, Float64Array] => entry[1] !== undefined,
    );
    const header = [
      "feature",
      ...present.map(([name]) => name),
      ...(loci ? ["chromosome", "position", "genes"] : []),
    ];
    const placeOf = (row: number): Cell[] => {
      const { chromosome, position, genes } = (loci as Loci).at(rows?.[row] ?? row);
      return [chromosome, position, genes.length > 0 ? genes : null];
    };
    const values = Matrix.fromColumns(present.map(([, own]) => own));
    await writeTable(
      await this.path(file),
      values,
      { header, rowIds, lastCells: loci && placeOf },
      run,
    );
    return file;
  }

  private async rows(
    file: string,
    rows: readonly object[],
    header?: readonly string[],
  ): Promise<void> {
    await writeFile(await this.path(file), rowsText(rows, "\t", header));
  }

  private async path(file: string): Promise<string> {
    await mkdir(dirname(join(this.folder, file)), { recursive: true });
    return join(this.folder, file);
  }
}

function columnsOf(tests: ContrastTests, { n }: Statistics): Columns {
  const { effect, standardError, t, pValue, qValue, betaDifference } = tests;
  return { effect, standardError, t, pValue, qValue, n, betaDifference };
}
