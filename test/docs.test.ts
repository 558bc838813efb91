import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { saveResult, tica } from "../lib/index.js";
import { root, scratch, write } from "./support/files.js";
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
    .flatMap((file) => textOf("lib", file).match(/(?<=code: ")[A-Z_]+(?=")/g) ?? []);
  expect(raised).toContain("NOT_CONVERGED");
  expect(raised.filter((code) => ![...errors, ...warnings].includes(code))).toEqual([]);
});
