import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { availableCores } from "../../lib/core/machine.js";
import { loadResult, rmt, tica } from "../../lib/index.js";
import {
  cellsOf,
  cli,
  cliPath,
  node,
  scratch,
  tableText,
  write,
  writeNpy,
} from "../support/files.js";
import { analyze, planted, randomRows } from "../support/matrices.js";

const { inputs } = planted({ blocks: 4 });
const jsonLines = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Runs the CLI in a folder with a.tsv, b.npy and bad.tsv. */
function workspace() {
  const path = scratch();
  const table = tableText(cellsOf(inputs.b1));
  write(path("a.tsv"), table);
  write(path("bad.tsv"), table.replace("f9\t", "f9\tx"));
  writeNpy(path("b.npy"), inputs.b2);
  const run = (line) => node([cliPath, ...line.split(" ")], { cwd: path() });
  return { path, run };
}

describe("commands", () => {
  test("tica saves the library's fit, and summarises it", async () => {
    const { path, run } = workspace();
    const { status, stdout, stderr } = run(
      "tica a=a.tsv b=b.npy --out out --algorithm JADE --components 3 --normalize center --threads 3 --seed 5 --no-report",
    );
    expect([status, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(
      /tica \(jade\) on 600 features × 21 samples: 3 components.*IC3.*Saved to out/s,
    );
    const options = { algorithm: "jade", components: 3, normalize: "center", seed: 5 };
    const { inputs: _, ...expected } = await analyze(tica, { a: inputs.b1, b: inputs.b2 }, options);
    expect(await loadResult(path("out"))).toMatchObject(expected);
  });

  test("modes and ranks are flags too", () => {
    const { path, run } = workspace();
    writeNpy(path("c.npy"), inputs.b3);
    writeNpy(path("d.npy"), inputs.b4);
    const { stdout } = run(
      "tpca x.1=a.tsv x.2=b.npy y.1=c.npy y.2=d.npy --modes tissue,time --ranks time=1 --out out --json",
    );
    expect(JSON.parse(stdout).details.modes).toMatchObject([
      { name: "tissue", levels: ["x", "y"] },
      { name: "time", levels: ["1", "2"], unmixing: [[expect.any(Number), expect.any(Number)]] },
    ]);
  });

  test("--json gives one document, and progress as lines", async () => {
    const { stdout, stderr } = workspace().run("rmt a=a.tsv b=b.npy --json");
    const { blocks, joint } = await analyze(rmt, { a: inputs.b1, b: inputs.b2 });
    expect(JSON.parse(stdout)).toMatchObject({ blocks, joint });
    expect(jsonLines(stderr)).toContainEqual({
      type: "progress",
      stage: "counting components",
      fraction: 1,
    });
  });

  test("warnings go to stderr", () => {
    const { path, run } = workspace();
    write(path("c.tsv"), readFileSync(path("a.tsv"), "utf8").replace("s1\t", "z\t"));
    expect(run("tpca b=b.npy c=c.tsv --out out").stderr).toMatch(
      /^warning: Left out 1 sample of "b"/,
    );
  });

  test("--force replaces a result, byte for byte the same on other threads", () => {
    const { path, run } = workspace();
    const contents = () =>
      ["result.json", "scores.tsv", "loadings/a.npy"].map((name) =>
        readFileSync(path("out", name), "hex"),
      );
    run("tica a=a.tsv --out out --threads 1");
    const before = contents();
    expect(run("tica a=a.tsv --out out").status).toBe(2);
    expect(run("tica a=a.tsv --out out --threads 4 --force").status).toBe(0);
    expect(contents()).toEqual(before);
  });

  test("convert reads a pipe", () => {
    const { path } = workspace();
    const line = 'gzip -c a.tsv | "$0" "$1" convert /dev/stdin --out c.npy';
    const { stdout } = spawnSync("sh", ["-c", line, process.execPath, cliPath], {
      cwd: path(),
      encoding: "utf8",
    });
    expect(stdout).toMatch(/600 features × 21 samples/);
    expect(
      readFileSync(path("c.npy")).equals(readFileSync(writeNpy(path("d.npy"), inputs.b1))),
    ).toBe(true);
  });

  test("info says what a bug report needs", () => {
    expect(JSON.parse(cli("info", "--json").stdout)).toMatchObject({
      node: process.versions.node,
      blas: expect.stringMatching(/^OpenBLAS \d/),
      blasKernel: expect.stringMatching(/^\w+$/),
      threads: availableCores(),
    });
  });

  test.each([1, 2])("the demo finds its exposure (seed %i)", (seed) => {
    const { finding } = JSON.parse(cli("demo", "--json", "--seed", `${seed}`).stdout);
    expect(finding.correlation).toBeGreaterThan(0.95);
    expect(Math.min(finding.recovered.buccal, finding.recovered.blood)).toBeGreaterThan(50);
  });

  test.each([
    "",
    "demo",
    "rmt",
    "tpca",
    "tica",
    "mcia",
    "jive",
    "parafac",
    "icluster",
    "cca",
    "predict",
    "convert",
    "info",
  ])("%s --help has examples", (command) => {
    const { status, stdout } = cli(...[command, "--help"].filter(Boolean));
    expect([status, stdout]).toEqual([
      0,
      expect.stringContaining(`Examples:\n  tensomics ${command}`),
    ]);
  });
});

describe("failures", () => {
  test.each([
    ["NOT_A_NUMBER", "tica a=bad.tsv --out new/out"],
    ["READ_FAILED", "tica a=absent.tsv --out out"],
    ["DUPLICATE_BLOCK", "tica a=a.tsv a=b.npy --out out"],
    ["DUPLICATE_BLOCK", "tica a=a.tsv b=./a.tsv --out out"],
    ["RANK_EXCEEDED", "tpca a=a.tsv --out out --components 22"],
    ["INVALID_OPTION", "tpca a=a.tsv --out out --components many"],
    ["INVALID_OPTION", "tpca a=a.tsv --out out --threads 0"],
    ["INVALID_OPTION", "convert a.tsv --out a.xlsx"],
    ["UNKNOWN_OPTION", "tpca a=a.tsv --out out --algorithm jade"],
    ["INVALID_ARGUMENT", "tica a.tsv --out out"],
    ["INVALID_ARGUMENT", "tica a=a.tsv"],
    ["INVALID_ARGUMENT", "ica a=a.tsv"],
    ["INVALID_ARGUMENT", "tica a=a.tsv --out --force"],
    ["OUTPUT_EXISTS", "convert b.npy --out b.samples.txt --force"],
    ["OUTPUT_EXISTS", "tica a=a.tsv --out . --force"],
    ["WRITE_FAILED", "tica a=a.tsv --out a.tsv/out"],
  ])("%s: %s", (code, line) => {
    const { path, run } = workspace();
    const before = readdirSync(path());
    const { status, stdout, stderr } = run(`${line} --json`);
    expect([status, stdout]).toEqual([2, ""]);
    expect(jsonLines(stderr).at(-1)).toMatchObject({
      type: "error",
      code,
      remedy: expect.any(String),
    });
    expect(readdirSync(path())).toEqual(before);
  });

  test("an error is one line with its code, place and remedy", () => {
    expect(workspace().run("rmt a=bad.tsv").stderr).toMatch(
      /^error \[NOT_A_NUMBER\]: bad.tsv, line 10, column 2, sample "s1": .* or NA for a missing value.*\n$/,
    );
  });

  test.each([
    ["SIGINT", "covariance"],
    ["SIGHUP", "writing"],
  ])("%s during %s leaves nothing behind", async (signal, stage) => {
    const path = scratch();
    const values = randomRows(20_000, 100);
    const input = writeNpy(scratch()("large.npy"), { values });
    const command =
      stage === "writing"
        ? ["convert", input]
        : ["tica", `a=${input}`, "--components", "40", "--algorithm", "jade"];
    const child = spawn(process.execPath, [
      cliPath,
      ...command,
      "--json",
      "--out",
      path("new/out.tsv.gz"),
    ]);
    child.stderr.on(
      "data",
      (lines) => lines.includes(stage) && !child.killed && child.kill(signal),
    );
    expect(await once(child, "exit")).toEqual([null, signal]);
    expect(readdirSync(path())).toEqual([]);
  });
});
