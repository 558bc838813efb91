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
    "ewas",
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

test("no file of lib imports itself, however indirectly", () => {
  const imports = new Map(
    sources("lib").map(({ file, text }) => [
      file,
      Array.from(
        text.matchAll(/from "(\.[^"]+)\.js"/g),
        ([, target]) => `${join(dirname(file), target)}.ts`,
      ),
    ]),
  );
  // What imports nothing that is left is taken away, until only cycles remain.
  for (let before = Infinity; imports.size < before; ) {
    before = imports.size;
    for (const [file, targets] of imports)
      if (!targets.some((target) => imports.has(target))) imports.delete(file);
  }
  expect([...imports.keys()]).toEqual([]);
});

test("methods see no view, and the layers above them no method's details", () => {
  const having = (folders, pattern) =>
    sources("lib")
      .filter(({ file, text }) => folders.includes(file.split("/")[0]) && pattern.test(text))
      .map(({ file }) => file);
  const above = layers.lib.slice(0, layers.lib.indexOf("methods"));
  expect(having([...above, "methods"], /\.view\b|\bView\b.*native\//)).toEqual([]);
  expect(having(above, /\b[A-Z]\w+Details\b|method [!=]== "/)).toEqual([]);
});
