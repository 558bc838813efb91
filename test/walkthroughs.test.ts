/*
 * Runs the examples of the README and the walk-throughs as a reader would: in order, from the top of a
 * clone. A `text` block quotes the output of the example before it, with … for what it leaves out.
 */

import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { cliPath, root, scratch, write } from "./support/files.js";

/** Stands in for a clone after `npm link`. */
function linkedClone() {
  const path = scratch();
  mkdirSync(path("bin"));
  mkdirSync(path("node_modules"));
  symlinkSync(cliPath, path("bin/tensomics"));
  symlinkSync(root, path("node_modules/tensomics"));
  symlinkSync(join(root, "examples"), path("examples"));
  const PATH = [path("bin"), dirname(process.execPath), process.env.PATH].join(delimiter);
  return { top: path(), env: { ...process.env, PATH } };
}

/** The lines must come in this order. Widths of columns do not matter. */
function expectExcerpt(excerpt, output) {
  const squeezed = (text) => text.split("\n").map((line) => line.trim().replace(/ +/g, " "));
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const lines = squeezed(output);
  let next = 0;
  for (const quoted of squeezed(excerpt).filter((line) => line && line !== "…")) {
    const pattern = new RegExp(`^${quoted.split("…").map(literal).join(".*")}$`);
    next = lines.findIndex((line, i) => i >= next && pattern.test(line)) + 1;
    expect(next, `"${quoted}" in\n${output}`).toBeGreaterThan(0);
  }
}

/** Gives paths in the folder where the page leaves its reader. */
function follow(page) {
  const { top, env } = linkedClone();
  const blocks = readFileSync(join(root, page), "utf8").matchAll(/^```(\w*)\n(.*?)^```$/gms);
  let cwd = top;
  let printed = "";
  for (const [, language, code] of blocks) {
    expect(["sh", "js", "text"], "a language that this test can check").toContain(language);
    if (language === "text") {
      expectExcerpt(code, printed);
      continue;
    }
    // .ci/run itself sets up and tests.
    if (language === "sh" && /^(npm .*\n)+$/.test(code)) continue;

    if (language === "js") write(join(cwd, "example.mjs"), code);
    const script = `${language === "js" ? "node example.mjs" : code}\npwd >&3`;
    const { status, stdout, stderr, output } = spawnSync("bash", ["-e", "-c", script], {
      cwd,
      env,
      encoding: "utf8",
      stdio: ["ignore", "pipe", "pipe", "pipe"],
    });
    expect(status, code + stderr).toBe(0);
    printed = stdout + stderr;
    cwd = output[3].trim();
  }
  return (...path) => join(cwd, ...path);
}

const linesOf = (file) => readFileSync(file, "utf8").trim().split("\n");

function recordsOf(file) {
  const [names, ...rows] = linesOf(file).map((line) => line.split("\t"));
  return rows.map((cells) => Object.fromEntries(names.map((name, i) => [name, cells[i]])));
}

test("the README's command and its JavaScript make the same fit", () => {
  const path = follow("README.md");
  expect(readFileSync(path("result/report.html"), "utf8")).toContain("differs by smoking");
  expect(linesOf(path("from-node/scores.tsv"))).toEqual(linesOf(path("result/scores.tsv")));
});

test("the EWAS finds the planted CpGs", () => {
  const path = follow("docs/walkthroughs/ewas.md");
  const found = recordsOf(path("smoking/tests/buccal.tsv")).filter(({ qValue }) => qValue < 1e-6);
  expect(found.map(({ feature }) => feature)).toEqual(linesOf(path("planted.txt")));
});

test("the tumours' common drivers are the planted ones", () => {
  const path = follow("docs/walkthroughs/drivers.md");
  const planted = linesOf(path("planted.txt"));
  const candidates = recordsOf(path("candidates.tsv"));
  expect(candidates).toHaveLength(9);
  for (const { shared, loading, otherLoading } of candidates) {
    expect(planted).toContain(shared);
    expect(loading * otherLoading).toBeGreaterThan(0);
  }
  const all = recordsOf(path("all-candidates.tsv")).map(({ shared }) => shared);
  expect(all.sort()).toEqual(planted);
});

test("each cluster of the CITE-seq cells is one planted type", () => {
  const path = follow("docs/walkthroughs/cite-seq.md");
  const types = new Map(recordsOf(path("cells.tsv")).map(({ barcode, type }) => [barcode, type]));
  const pairs = recordsOf(path("clusters.tsv")).map(
    ({ sample, cluster }) => `${cluster} ${types.get(sample)}`,
  );
  expect(new Set(pairs).size).toBe(4);
});
