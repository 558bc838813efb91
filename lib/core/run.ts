import { setMaxListeners } from "node:events";
import * as v from "valibot";
import { availableCores, availableMemory, MAX_THREADS } from "./machine.js";
import { byteCount, described, pickOptions, wholeNumber } from "./options.js";
import { yieldToEventLoop } from "./time-slices.js";

export interface Progress {
  /** What is being done, such as "covariance". */
  readonly stage: string;
  /** How much of this stage is done, from 0 to 1. */
  readonly fraction: number;
}

export type ProgressListener = (progress: Progress) => void;

/** The options of every long call. None of them changes a result. */
export const runOptions = v.strictObject({
  threads: described(
    v.optional(wholeNumber(1, MAX_THREADS)),
    "threads to use (default: every core available)",
  ),
  maxMemory: described(
    v.optional(byteCount()),
    "refuse a job that would need more memory, such as 4G (default: all that the machine or cgroup has)",
  ),
  signal: v.optional(v.instance(AbortSignal, "an AbortSignal")),
  onProgress: v.optional(v.custom<ProgressListener>((x) => typeof x === "function", "a function")),
});

export type RunOptions = v.InferInput<typeof runOptions>;

/** Those of some options that every long call takes. */
export function controlsOf(options: RunOptions): RunOptions {
  return pickOptions(options, runOptions);
}

/** One call's threads, memory, abort signal and place on the progress bar. */
export class Run {
  private constructor(
    readonly threads: number,
    /** In bytes. */
    readonly budget: number,
    readonly signal: AbortSignal | undefined,
    private readonly listener: ProgressListener | undefined,
    private readonly onFraction?: (fraction: number) => void,
  ) {}

  static start({
    threads = availableCores(),
    maxMemory = availableMemory(),
    signal,
    onProgress,
  }: RunOptions): Run {
    signal?.throwIfAborted();
    // Each running job listens to it, and Node would print a warning at the eleventh.
    if (signal) setMaxListeners(0, signal);
    return new Run(threads, maxMemory, signal, onProgress);
  }

  /** The same run, in a new stage. Outside a stage, nothing is reported. */
  stage(stage: string): Run {
    const { listener } = this;
    listener?.({ stage, fraction: 0 });
    return this.reporting(listener && ((fraction) => listener({ stage, fraction })));
  }

  /** One of `count` equal, consecutive parts of this stage. */
  part(index: number, count: number): Run {
    const { onFraction } = this;
    return this.reporting(onFraction && ((fraction) => onFraction((index + fraction) / count)));
  }

  /** The same run, on no more threads than leave room for their partial sums of this size. */
  limitThreadsByMemory(bytes: number): Run {
    // A thread may hold two. Together they get a quarter of the memory.
    const affordable = Math.max(1, Math.floor(this.budget / 4 / (2 * bytes)));
    return new Run(
      Math.min(this.threads, affordable),
      this.budget,
      this.signal,
      this.listener,
      this.onFraction,
    );
  }

  /** The same run, for steps that do not move the bar. */
  quiet(): Run {
    return this.reporting(undefined);
  }

  /** For a call within this one, which reports no progress. */
  get controls(): RunOptions {
    return { threads: this.threads, maxMemory: this.budget, signal: this.signal };
  }

  get isWatched(): boolean {
    return this.onFraction !== undefined;
  }

  report(fraction: number): void {
    this.onFraction?.(fraction);
  }

  /** For long loops in TypeScript: lets the event loop turn, and honours the abort signal. */
  async checkpoint(): Promise<void> {
    const wait = yieldToEventLoop(this.signal);
    if (wait) await wait;
    this.signal?.throwIfAborted();
  }

  /** For a long loop over `count` items of this `cost` each, in nanoseconds or so: runs it in pieces, between checkpoints. */
  async inPieces(
    count: number,
    cost: number,
    piece: (first: number, end: number) => void,
  ): Promise<void> {
    const step = Math.ceil(1e6 / cost);
    for (let first = 0; first < count; first += step) {
      await this.checkpoint();
      piece(first, Math.min(first + step, count));
    }
  }

  /** Rejects at an abort, for a wait that cannot itself be stopped. */
  async orAbort<Result>(waited: Promise<Result>): Promise<Result> {
    const { signal } = this;
    if (!signal) return waited;
    let onAbort = (): void => {};
    const aborted = new Promise<never>((_, reject) => {
      onAbort = () => reject(signal.reason);
      if (signal.aborted) onAbort();
      signal.addEventListener("abort", onAbort);
    });
    return Promise.race([aborted, waited]).finally(() =>
      signal.removeEventListener("abort", onAbort),
    );
  }

  /** `count` equal parts of this stage that advance at the same time. */
  sideBySide(count: number): Run[] {
    const fractions = new Float64Array(count);
    return Array.from(fractions, (_, index) => {
      const advance = (fraction: number): void => {
        fractions[index] = Math.max(fractions[index], fraction);
        this.report(fractions.reduce((a, b) => a + b) / count);
      };
      return this.reporting(this.onFraction && advance);
    });
  }

  /** Runs one step for each item, as many at a time as there are threads. */
  async map<Item, Result>(
    items: readonly Item[],
    step: (item: Item, run: Run, index: number) => Promise<Result>,
  ): Promise<Result[]> {
    const results: Result[] = [];
    const queue = items.entries();
    const parts = this.sideBySide(items.length);
    const drain = async (): Promise<void> => {
      for (const [index, item] of queue) {
        results[index] = await step(item, parts[index], index);
        parts[index].report(1);
      }
    };
    await Promise.all(Array.from({ length: this.threads }, drain));
    return results;
  }

  /** Runs one step for each item, between checkpoints, each as a part of this stage. */
  async mapSerial<Item, Result>(
    items: readonly Item[],
    step: (item: Item, run: Run, index: number) => Result | Promise<Result>,
  ): Promise<Result[]> {
    const results: Result[] = [];
    for (const [index, item] of items.entries()) {
      await this.checkpoint();
      results.push(await step(item, this.part(index, items.length), index));
    }
    return results;
  }

  private reporting(onFraction: ((fraction: number) => void) | undefined): Run {
    return new Run(this.threads, this.budget, this.signal, this.listener, onFraction);
  }
}
