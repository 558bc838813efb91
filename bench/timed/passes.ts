import { createRequire } from "node:module";

type Start = (request: object) => { readonly done: Promise<unknown> };

/** The addon's jobs that are cut into ranges of features, which any number of threads can share. */
const PASSES = [
  "gram",
  "project",
  "projectTransposed",
  "crossProduct",
  "shuffledGrams",
  "transposedProduct",
  "gramProduct",
  "squares",
  "rowMoments",
  "modeMoments",
  "copy",
];

/** Gives a reading of the seconds so far in which a pass was running. All else counts as serial. */
export function watchPasses(): () => number {
  const jobs: Record<string, Start> = createRequire(import.meta.url)("node-gyp-build")(".");
  let [running, milliseconds] = [0, 0];
  for (const name of PASSES) {
    const start = jobs[name];
    jobs[name] = (request) => {
      const job = start(request);
      if (running++ === 0) milliseconds -= performance.now();
      const end = (): void => {
        if (--running === 0) milliseconds += performance.now();
      };
      job.done.then(end, end);
      return job;
    };
  }
  return () => milliseconds / 1000;
}
