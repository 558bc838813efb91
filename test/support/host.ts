import { spawn } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished } from "vitest";
import { node, root, scratch, write } from "./files.js";

const built = (file) => JSON.stringify(pathToFileURL(join(root, "dist", file)));

const prelude = `
  import { spawnSync } from "node:child_process";
  import { once } from "node:events";
  import * as fs from "node:fs";
  import { setTimeout as pause } from "node:timers/promises";
  import { isMainThread, parentPort, Worker } from "node:worker_threads";
  import * as tensomics from ${built("index.js")};
  import { dgemm, dsyevd, Matrix } from ${built("linalg.js")};
  const ones = (n) => new Matrix(n, n, new Float64Array(n * n).fill(1));
  const square = async (n) => (await dgemm(ones(n), ones(n))).data.at(-1);
  const synthetic = async (options) => tensomics.openDataset((await tensomics.simulate({ noise: 1, ...options })).blocks);
  const codeOf = (call) => call.then(() => "done", (error) => error.code ?? error.name);`;

/** A program that has the built library, and a few helpers. */
export const hostScript = (body) => write(scratch()("host.mjs"), prelude + body);

export function expectOutput(body, output, env = {}) {
  const run = node(["--expose-gc", hostScript(body)], { env: { ...process.env, ...env } });
  expect([run.status, run.signal, run.stderr, run.stdout]).toEqual([0, null, "", `${output}\n`]);
}

/** It does not outlive the test. */
export function started(args, options = {}) {
  const child = spawn(process.execPath, args, options);
  onTestFinished(() => child.kill("SIGKILL"));
  return child;
}

/** Sanitizers reserve terabytes of addresses, and hold on to freed memory. */
export const isSanitized = Boolean(process.env.LD_PRELOAD?.includes("san.so"));

/** The slowest tests run only where this is set, as under `.ci/run`. */
export const isThorough = Boolean(process.env.TENSOMICS_THOROUGH);
