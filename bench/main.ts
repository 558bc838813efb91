/* Times each case beside its peers, turn by turn, and prints a Markdown table. */

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { loadResult } from "tensomics";
import { dgemm, Matrix } from "tensomics/linalg";
import { analysisCases, analysisHeader, measureAnalysis } from "./analyses.js";
import { type Case, cases, filesOf, python, workFolder } from "./cases.js";
import { competitorCases, competitorHeader, measureCompetitor } from "./competitors.js";
import { hostCases, hostHeader, measureHost } from "./hosting.js";
import { measureReader, readerCases, readerHeader } from "./readers.js";
import { measureScale, scaleCases, scaleHeader } from "./scale.js";
import { median, ourResult, type Timing, timeCli, timeLibrary, timingOf } from "./timing.js";

const peerResult = join(workFolder, "numpy");

const { values: flags, positionals } = parseArgs({
  options: { runs: { type: "string", default: "9" }, r: { type: "boolean", default: false } },
  allowPositionals: true,
});

/** 1 − |cos| between NumPy's scores and ours, for the component that agrees least. */
async function disagreement(): Promise<number> {
  const { scores } = await loadResult(ourResult);
  const file = readFileSync(join(peerResult, "scores.npy"));
  const values = new Uint8Array(file.subarray(-scores.data.byteLength));
  const data = new Float64Array(values.buffer);
  const peer = file.includes("'fortran_order': True")
    ? new Matrix(scores.columns, scores.rows, data).transposed()
    : new Matrix(scores.rows, scores.columns, data);
  const unit = (matrix: Matrix): Matrix => {
    const squares = matrix.transposed().times(matrix).diagonal();
    return matrix.map((x, _, k) => x / Math.sqrt(squares[k]));
  };
  const cosines = unit(peer).transposed().times(unit(scores)).map(Math.abs);
  return Math.max(0, ...cosines.toRows().map((row) => 1 - Math.max(...row)));
}

async function dgemmRate(): Promise<number> {
  const size = 3072;
  const square = Matrix.build(size, size, (i, j) => Math.sin(i + j));
  let best = Infinity;
  for (let run = 0; run < 8; run++) {
    const began = performance.now();
    await dgemm(square, square);
    best = Math.min(best, performance.now() - began);
  }
  return (2 * size ** 3) / best / 1e6;
}

async function measure(name: string, spec: Case): Promise<string[]> {
  const { method, input, mostRuns = Infinity, suitsR } = spec;
  const files = await filesOf(input);
  const call = method.startsWith("tw")
    ? { method: "tica", options: { algorithm: method.slice(2) } }
    : { method };
  const numpy = (...more: string[]): Timing =>
    timingOf(python, "bench/peers/numpy_baseline.py", method, ...files, ...more);
  const library = (): Timing => timeLibrary(call, files);

  // The first turn warms the page cache, and checks that both do the same job.
  const [peer, own] = [numpy("--out", peerResult), library()];
  if (peer.components !== own.components) throw new Error(`${name}: the dimensions differ.`);
  const runs = Array.from({ length: Math.min(Number(flags.runs), mostRuns) });
  const turns = runs.map(() => ({ ours: library(), theirs: numpy() }));
  const cli = median(runs.map(() => timeCli(call, files)));
  const r =
    flags.r && suitsR
      ? timingOf("Rscript", "bench/peers/tensorbss.R", method, ...files).seconds
      : undefined;

  const ours = median(turns.map((turn) => turn.ours.seconds));
  const theirs = median(turns.map((turn) => turn.theirs.seconds));
  const ratios = turns.map((turn) => turn.theirs.seconds / turn.ours.seconds);
  return [
    name,
    input.shape,
    `${own.components}`,
    `${runs.length}`,
    ours.toFixed(3),
    theirs.toFixed(3),
    `${(theirs / ours).toFixed(2)}× (${Math.min(...ratios).toFixed(1)}–${Math.max(...ratios).toFixed(1)})`,
    Math.max(...turns.map((turn) => turn.ours.megabytes ?? 0)).toFixed(0),
    cli.toFixed(2),
    r?.toFixed(1) ?? "",
    (await disagreement()).toExponential(0),
  ];
}

const known = [cases, competitorCases, readerCases, analysisCases, scaleCases, hostCases].flatMap(
  Object.keys,
);
const names = positionals.length > 0 ? positionals : known;
if (!names.every((name) => known.includes(name)))
  throw new Error(`The cases are ${known.join(", ")}.`);
const versions = execFileSync(python, ["-c", "import numpy; print(numpy.__version__)"]);
console.log(
  `${cpus()[0].model}, ${availableParallelism()} cores, dgemm at ${(await dgemmRate()).toFixed(0)} GFLOP/s.`,
  `Node ${process.versions.node}, NumPy ${String(versions).trim()}. Times are medians.`,
);
const header = [
  "Case",
  "Shape",
  "Components",
  "Runs",
  "Library, s",
  "NumPy, s",
  "Ratio (range)",
  "Peak MB",
  "CLI, s",
  "R, s",
  "Disagreement",
];
const print = (cells: readonly string[]): void => console.log(`| ${cells.join(" | ")} |`);
async function table(
  titles: readonly string[],
  among: object,
  row: (name: string) => Promise<string[] | undefined>,
): Promise<void> {
  const wanted = names.filter((name) => name in among);
  if (wanted.length === 0) return;
  console.log();
  print(titles);
  print(titles.map(() => "---"));
  for (const name of wanted) {
    const cells = await row(name);
    if (cells) print(cells);
  }
}

await table(header, cases, async (name) => {
  const { needs } = cases[name].input;
  if (!needs || existsSync(needs)) return measure(name, cases[name]);
  console.error(`Skipped ${name}: it needs ${needs}.`);
  return undefined;
});
await table(competitorHeader, competitorCases, (name) =>
  measureCompetitor(name, Number(flags.runs), flags.r),
);
await table(readerHeader, readerCases, (name) => measureReader(name, Number(flags.runs), flags.r));
await table(analysisHeader, analysisCases, (name) => measureAnalysis(name, Number(flags.runs)));
await table(scaleHeader, scaleCases, (name) => measureScale(name, Number(flags.runs), dgemmRate));
await table(hostHeader, hostCases, (name) => measureHost(name, Number(flags.runs)));
