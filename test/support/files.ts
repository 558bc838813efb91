import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, onTestFinished } from "vitest";
import { HANG } from "../../vitest.config.js";
import { transpose } from "./matrices.js";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const cliPath = join(root, "dist/cli/main.js");

const sharedFolder = process.env.TENSOMICS_SHARED ?? join(root, "../shared");
export const shared = (...path) => join(sharedFolder, ...path);
export const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

/** Third-party data is not part of the project. Without it these tests are skipped, except in CI. */
export const describeWithShared = describe.skipIf(
  !existsSync(shared("expected")) && !process.env.TENSOMICS_REQUIRE_SHARED,
);

/** A function that gives paths in a folder of this test's own. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "tensomics-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return (...path) => join(folder, ...path);
}

export function write(file, content) {
  writeFileSync(file, content);
  return file;
}

export const cellsOf = ({ values, featureIds, sampleIds }) => [
  ["feature", ...sampleIds],
  ...values.map((row, i) => [featureIds[i], ...row.map(String)]),
];

export const tableText = (cells, delimiter = "\t", newline = "\n") =>
  cells.map((row) => row.join(delimiter) + newline).join("");

export function npyHeader(shape, { type = "<f8", fortran = false, version = 1 } = {}) {
  const text = `{'descr': '${type}', 'fortran_order': ${fortran ? "True" : "False"}, 'shape': (${shape.join(", ")}), }`;
  const start = Buffer.alloc(version === 1 ? 10 : 12);
  start.write("\x93NUMPY", "latin1");
  start[6] = version;
  start.writeUInt16LE(128 - start.length, 8);
  return Buffer.concat([start, Buffer.from(`${text.padEnd(127 - start.length)}\n`)]);
}

export function writeNpy(file, { values, featureIds, sampleIds }, layout = {}) {
  const flat = (layout.fortran ? transpose(values) : values).flat();
  const data = layout.type === "<f4" ? Float32Array.from(flat) : Float64Array.from(flat);
  const header = npyHeader([values.length, values[0].length], layout);
  if (featureIds) write(file.replace(/npy$/, "features.txt"), `${featureIds.join("\n")}\n`);
  if (sampleIds) write(file.replace(/npy$/, "samples.txt"), `${sampleIds.join("\n")}\n`);
  return write(file, Buffer.concat([header, Buffer.from(data.buffer)]));
}

export function node(args, options = {}) {
  return spawnSync(process.execPath, args, { encoding: "utf8", timeout: HANG, ...options });
}

export const cli = (...args) => node([cliPath, ...args]);

/** With a further column at this place. */
export const withColumn = (rows, at, name, cell) =>
  rows.map((row, i) => row.toSpliced(at, 0, i === 0 ? name : `${cell(i)}`));
