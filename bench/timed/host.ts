/*
 * A host that runs jobs at once, and watches what they do to it.
 * usage: host.js ABORTS JOBS, with JOBS in JSON
 */

import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as pause } from "node:timers/promises";
import { openDataset, saveResult, simulate, tica } from "tensomics";
import { workFolder } from "../inputs.js";
import { median } from "../timing.js";
import { methods } from "./methods.js";

export interface Job {
  readonly method: keyof typeof methods;
  readonly files: readonly string[];
  readonly options?: object;
  readonly reading?: object;
}

/** In milliseconds, but for `seconds`. */
export interface Watch {
  readonly seconds: number;
  readonly stall: number;
  readonly fileRead: number;
  readonly smallAlone: number;
  readonly smallBeside: number;
  readonly abort: number;
}

const aborts = Number(process.argv[2]);
const jobs: Job[] = JSON.parse(process.argv[3]);
const out = join(workFolder, "hosted");

async function perform(
  { method, files, options, reading }: Job,
  index: number,
  signal?: AbortSignal,
): Promise<void> {
  const blocks = Object.fromEntries(files.map((file, t) => [`b${t}`, file]));
  const dataset = await openDataset(blocks, { ...reading, signal });
  try {
    const fit = await methods[method](dataset, { ...options, signal });
    if ("scores" in fit) await saveResult(fit, `${out}-${index}`, { force: true, signal });
  } finally {
    dataset.close();
  }
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The time of each call, until `isOver`. */
async function repeated(
  work: () => Promise<unknown>,
  isOver: (count: number) => boolean,
): Promise<number[]> {
  const times: number[] = [];
  do {
    await pause(50);
    times.push(await timed(work));
  } while (!isOver(times.length));
  return times;
}

const small = await openDataset((await simulate()).blocks);
const smallJob = (): Promise<unknown> => tica(small, { components: 2 });
const smallAlone = median(await repeated(smallJob, (count) => count === 9));

const delays = monitorEventLoopDelay({ resolution: 1 });
delays.enable();
let hasEnded = false;
const [milliseconds, reads, smallTimes] = await Promise.all([
  timed(() => Promise.all(jobs.map((job, i) => perform(job, i)))).finally(() => {
    hasEnded = true;
  }),
  repeated(
    () => readFile("package.json"),
    () => hasEnded,
  ),
  repeated(smallJob, () => hasEnded),
]);
delays.disable();

// All are aborted together, at moments that crowd towards the start, where most stages lie.
const waits: number[] = [];
for (let k = 1; k <= aborts; k++) {
  const controller = new AbortController();
  const ended = Promise.allSettled(jobs.map((job, i) => perform(job, i, controller.signal)));
  await pause(milliseconds * (k / (aborts + 1)) ** 2);
  waits.push(
    await timed(() => {
      controller.abort();
      return ended;
    }),
  );
}
for (const index of jobs.keys()) await rm(`${out}-${index}`, { recursive: true, force: true });

const watch: Watch = {
  seconds: milliseconds / 1000,
  stall: delays.max / 1e6,
  fileRead: Math.max(...reads),
  smallAlone,
  smallBeside: median(smallTimes),
  abort: Math.max(0, ...waits),
};
console.log(JSON.stringify(watch));
