/* Node takes about half a millisecond to load a module, so the package ships as a few large ones. */

import { readFileSync } from "node:fs";

import { defineConfig, type RolldownOptions } from "rolldown";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const PROGRAMS = ["cli/main", "evaluate/trial", "formats/on-thread-worker"];
const STDLIB = {
  erfc: "@stdlib/math-base-special-erfc",
  erfcinv: "@stdlib/math-base-special-erfcinv",
  gammaln: "@stdlib/math-base-special-gammaln",
  digamma: "@stdlib/math-base-special-digamma",
  trigamma: "@stdlib/math-base-special-trigamma",
};

const library: RolldownOptions = {
  input: Object.fromEntries(
    ["index", "linalg", ...PROGRAMS].map((name) => [name, `lib/${name}.ts`]),
  ),
  platform: "node",
  external: Object.keys(dependencies).map((name) => new RegExp(`^${name}(/|$)`)),
  output: {
    dir: "dist",
    chunkFileNames: "chunks/[name]-[hash].js",
    comments: false,
    codeSplitting: {
      groups: [
        {
          name: "core",
          tags: ["$initial"],
          test: (id) => !["cli/", ...PROGRAMS].some((name) => id.includes(`/lib/${name}`)),
        },
      ],
    },
  },
};

/** Each of stdlib's functions is over a hundred modules. Other packages stay dependencies. */
const stdlib = Object.entries(STDLIB).map(
  ([name, source]): RolldownOptions => ({
    input: source,
    platform: "node",
    output: {
      file: `dist/stdlib/${name}.cjs`,
      format: "cjs",
      comments: { legal: true, jsdoc: false, annotation: false },
      postBanner: `/*\n${readFileSync(`node_modules/${source}/LICENSE`, "utf8").replaceAll("*/", "")}*/`,
    },
  }),
);

export default defineConfig([library, ...stdlib]);
