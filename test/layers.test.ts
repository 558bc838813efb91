import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { root } from "./support/files.js";

/** From the top down. */
const layers = {
  lib: [
    "cli",
    "report",
    "evaluate",
    "interpret",
    "results",
    "methods",
    "prepare",
    "dataset",
    "formats",
    "stats",
    "linalg",
    "native",
    "core",
  ],
  native: ["bindings", "text", "kernels", "storage", "runtime"],
};

function sources(tree) {
  return readdirSync(join(root, tree), { recursive: true })
    .filter((file) => /\/.*\.(ts|cpp|h)$/.test(file))
    .map((file) => ({ file, text: readFileSync(join(root, tree, file), "utf8") }));
}

test.each([
  ["lib", /(?:from |import\()"(\.[^"]+)"/g, (file, target) => join(dirname(file), target)],
  ["native", /#include "([^"]+)"/g, (_, target) => target],
])("imports in %s point down only", (tree, pattern, resolve) => {
  const depth = (file) => layers[tree].indexOf(file.split("/")[0]);
  const imports = sources(tree).flatMap(({ file, text }) =>
    Array.from(text.matchAll(pattern), ([, target]) => [file, resolve(file, target)]),
  );
  expect(imports.length).toBeGreaterThan(30);
  expect(imports.filter(([from, to]) => depth(from) < 0 || depth(to) < depth(from))).toEqual([]);
});

test("only the CLI prints, and only the bindings know of Node", () => {
  const having = (tree, pattern) =>
    new Set(
      sources(tree)
        .filter(({ text }) => pattern.test(text))
        .map(({ file }) => dirname(file)),
    );
  expect(having("lib", /console\.|process\.std(out|err)/)).toEqual(new Set(["cli"]));
  expect(having("native", /napi/i)).toEqual(new Set(["bindings"]));
});
