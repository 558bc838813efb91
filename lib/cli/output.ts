/* The only code that prints: for people, or with --json for programs. */

import { createRequire } from "node:module";
import type { SingleBar } from "cli-progress";
import { TensomicsError, type Warning } from "../core/errors.js";
import type { Progress } from "../core/run.js";

/** What a command has to say. */
export interface Outcome {
  readonly json: object;
  readonly text: () => string;
  readonly warnings?: readonly Warning[];
}

interface Output {
  progress(progress: Progress): void;
  succeed(outcome: Outcome): void;
  fail(error: unknown): void;
}

function describe(error: unknown): Warning & Partial<Pick<TensomicsError, "remedy" | "place">> {
  if (error instanceof TensomicsError) {
    const { code, message, remedy, place } = error;
    return { code, message, remedy, place };
  }
  const detail = error instanceof Error ? error.stack : String(error);
  return { code: "INTERNAL", message: `Please report this, with \`tensomics info\`: ${detail}` };
}

/** One document on stdout; progress and errors as lines on stderr. */
export function jsonOutput(): Output {
  const emit = (event: object): void => {
    process.stderr.write(`${JSON.stringify(event)}\n`);
  };
  let last = "";
  return {
    progress({ stage, fraction }) {
      const rounded = Math.floor(fraction * 100) / 100;
      if (last !== `${stage} ${rounded}`) emit({ type: "progress", stage, fraction: rounded });
      last = `${stage} ${rounded}`;
    },
    succeed({ json }) {
      process.stdout.write(`${JSON.stringify(json)}\n`);
    },
    fail(error) {
      emit({ type: "error", ...describe(error) });
    },
  };
}

/** A summary on stdout; warnings, errors and, on a terminal, a progress bar on stderr. */
export function textOutput(): Output {
  let bar: SingleBar | undefined;
  return {
    progress({ stage, fraction }) {
      if (!process.stderr.isTTY) return;
      bar ??= startBar(stage);
      bar.update(fraction, { stage });
    },
    succeed({ text, warnings = [] }) {
      bar?.stop();
      process.stdout.write(`${text()}\n`);
      for (const { message } of warnings) process.stderr.write(`warning: ${message}\n`);
    },
    fail(error) {
      bar?.stop();
      const { code, message } = describe(error);
      process.stderr.write(`error [${code}]: ${message}\n`);
    },
  };
}

function startBar(stage: string): SingleBar {
  const library: typeof import("cli-progress") = createRequire(import.meta.url)("cli-progress");
  const bar = new library.SingleBar(
    // linewrap: true leaves the terminal's own wrapping alone, however the process ends.
    { format: "{bar} {percentage}%  {stage}", barsize: 30, clearOnComplete: true, linewrap: true },
    library.Presets.shades_classic,
  );
  bar.start(1, 0, { stage });
  return bar;
}
