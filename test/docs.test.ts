import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import * as library from "../lib/index.js";
import { saveResult, tica } from "../lib/index.js";
import * as linalg from "../lib/linalg.js";
import { cli, root, scratch, write } from "./support/files.js";
import { analyze, expectClose, planted } from "./support/matrices.js";

const manual = readFileSync(join(root, "docs/results.md"), "utf8");

test.for([
  [
    "r",
    "Rscript",
    'cat(scores$sample[1:2], rownames(loadings)[7], colnames(loadings)[3], format(c(scores[5, 3], loadings[7, 3]), digits = 17), sep = "\\n")',
  ],
  [
    "python",
    process.env.PYTHON,
    'print(*scores.index[:2], loadings.index[6], loadings.columns[2], scores.iloc[4, 1], loadings.iloc[6, 2], sep="\\n")',
  ],
])("the manual's %s lines read a result", async ([language, program, report], { skip }) => {
  skip(
    !process.env.TENSOMICS_REQUIRE_SHARED &&
      (!program || spawnSync(program, ["--version"]).status !== 0),
  );
  const { b1 } = planted().inputs;
  const fit = await analyze(
    tica,
    { blood: { ...b1, sampleIds: b1.sampleIds.with(0, "007").with(1, "NA") } },
    { components: 4 },
  );
  const path = scratch();
  await saveResult(fit, path("result"));

  const [, lines] = new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s").exec(manual);
  const { stdout, stderr } = spawnSync(program, [write(path("script"), `${lines}${report}\n`)], {
    cwd: path(),
    encoding: "utf8",
  });
  const printed = stdout.trim().split("\n");
  expect(printed.slice(0, 4), stderr).toEqual(["007", "NA", "f7", "IC3"]);
  expectClose(
    printed.slice(4).map(Number),
    [fit.scores.get(4, 1), fit.blocks.blood.loadings.get(6, 2)],
    1e-13,
  );
});

test("the manual has every error and warning code", () => {
  const textOf = (...path) => readFileSync(join(root, ...path), "utf8");
  const [errors, warnings] = textOf("docs/errors.md")
    .split("## Warnings")
    .map((part) => part.match(/(?<=^\| (`\w+`, )*`)[A-Z_]+(?=`)/gm));
  expect(errors.sort()).toEqual(
    textOf("lib/core/errors.ts")
      .match(/(?<=\| ")[A-Z_]+(?=")/g)
      .sort(),
  );
  const raised = readdirSync(join(root, "lib"), { recursive: true })
    .filter((file) => file.endsWith(".ts"))
    .flatMap(
      (file) => textOf("lib", file).match(/(?<=(code: |warningOf\(\s*)")[A-Z_]+(?=")/g) ?? [],
    );
  expect(raised).toContain("NOT_CONVERGED");
  expect(raised.filter((code) => ![...errors, ...warnings].includes(code))).toEqual([]);
});

const pages = [
  "README.md",
  "examples/README.md",
  ...readdirSync(join(root, "docs"), { recursive: true })
    .filter((file) => file.endsWith(".md"))
    .map((file) => join("docs", file)),
];
const proseOf = (file) => readFileSync(file, "utf8").replace(/^```.*?^```/gms, "");

/** As GitHub makes them from the headings. */
function anchorsOf(file) {
  const anchors = [];
  for (const heading of proseOf(file).match(/(?<=^#+ ).*/gm)) {
    const slug = heading
      .replace(/\]\(.*?\)/g, "")
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-");
    let anchor = slug;
    for (let repeat = 1; anchors.includes(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.push(anchor);
  }
  return anchors;
}

test.for(pages)("every relative link in %s resolves", (page) => {
  const file = join(root, page);
  const links = proseOf(file).match(/(?<=\]\()(?!\w+:)[^)]+/g) ?? [];
  const broken = links.filter((link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(file), path) : file;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("the reference has every export and command, and the manual every flag", () => {
  const lacking = (names, text) =>
    names.filter((name) => !new RegExp(`(\`|\`await |--)${name}\\b`).test(text));
  const reference = proseOf(join(root, "docs/reference.md"));
  const commands = cli("--help").stdout.match(/(?<=^ {2})[a-z]+(?= \[options\])/gm);
  expect(commands).toContain("tica");
  expect(lacking([...Object.keys({ ...library, ...linalg }), ...commands], reference)).toEqual([]);

  const flags = commands.flatMap((command) =>
    cli(command, "--help").stdout.match(/(?<=^ {2}--(no-)?)(?!no-)[a-z-]+/gm),
  );
  const options = [...new Set(flags)].map((flag) =>
    flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase()),
  );
  expect(lacking(options, pages.map((page) => proseOf(join(root, page))).join())).toEqual([]);
});
