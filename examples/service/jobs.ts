/* Analyses that wait, run, and are kept for a while. */

import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import * as tensomics from "tensomics";

const { tpca, tica, mcia, jive, parafac, icluster, cca } = tensomics;
export const METHODS = { tpca, tica, mcia, jive, parafac, icluster, cca };

export interface Order {
  readonly method: keyof typeof METHODS;
  readonly blocks: Readonly<Record<string, string>>;
  readonly samples?: string;
  readonly options?: object;
}

export interface Limits {
  readonly running: number;
  /** Waiting, running and ended. The oldest that has ended makes room, and its result is deleted. */
  readonly kept: number;
  /** In bytes, for each job. */
  readonly memory: number;
}

export interface Status {
  readonly id: string;
  readonly state: "waiting" | "running" | "done" | "failed" | "cancelled";
  readonly progress?: tensomics.Progress;
  readonly findings?: readonly string[];
  readonly error?: { readonly code: string; readonly message: string };
}

/** Emits "status" at each change. */
export class Job extends EventEmitter {
  status: Status = { id: randomUUID(), state: "waiting" };
  readonly folder: string;
  private readonly abort = new AbortController();

  constructor(
    private readonly order: Order,
    resultFolder: string,
  ) {
    super();
    this.setMaxListeners(0);
    this.folder = join(resultFolder, this.status.id);
  }

  get hasEnded(): boolean {
    return !["waiting", "running"].includes(this.status.state);
  }

  cancel(): void {
    this.abort.abort();
    if (this.status.state === "waiting") this.update({ state: "cancelled" });
  }

  /** It never rejects: how it went is in its status. */
  async run(maxMemory: number, explain: (error: unknown) => Status["error"]): Promise<void> {
    const { method, blocks, samples, options } = this.order;
    const { signal } = this.abort;
    // They come last, so that no client sets them.
    const controls = {
      threads: undefined,
      maxMemory,
      signal,
      onProgress: (progress: tensomics.Progress) => this.update({ progress }),
    };
    let dataset: tensomics.Dataset | undefined;
    this.update({ state: "running" });
    try {
      dataset = await tensomics.openDataset(blocks, { samples, ...controls });
      const result = await METHODS[method](dataset, { ...options, ...controls });
      const { findings } = await tensomics.saveResult(result, this.folder, controls);
      this.update({ state: "done", findings: findings.map(({ text }) => text) });
    } catch (error) {
      this.update(
        signal.aborted ? { state: "cancelled" } : { state: "failed", error: explain(error) },
      );
    } finally {
      dataset?.close();
    }
  }

  private update(change: Partial<Status>): void {
    this.status = { ...this.status, progress: undefined, ...change };
    this.emit("status", this.status);
  }
}

export class Jobs {
  private readonly jobs = new Map<string, Job>();
  private readonly running = new Set<Promise<void>>();

  constructor(
    private readonly resultFolder: string,
    private readonly limits: Limits,
    private readonly explain: (error: unknown) => Status["error"],
  ) {}

  get(id: string): Job | undefined {
    return this.jobs.get(id);
  }

  /** Undefined if there is no room. */
  async submit(order: Order): Promise<Job | undefined> {
    const oldest =
      this.jobs.size < this.limits.kept
        ? undefined
        : [...this.jobs.values()].find((job) => job.hasEnded);
    if (oldest) this.jobs.delete(oldest.status.id);
    if (this.jobs.size >= this.limits.kept) return undefined;
    const job = new Job(order, this.resultFolder);
    this.jobs.set(job.status.id, job);
    this.startNext();
    if (oldest) await rm(oldest.folder, { recursive: true, force: true });
    return job;
  }

  async cancelAll(): Promise<void> {
    for (const job of this.jobs.values()) job.cancel();
    await Promise.all(this.running);
  }

  private startNext(): void {
    const job = [...this.jobs.values()].find(({ status }) => status.state === "waiting");
    if (!job || this.running.size >= this.limits.running) return;
    const ended = job.run(this.limits.memory, this.explain).then(() => {
      this.running.delete(ended);
      this.startNext();
    });
    this.running.add(ended);
  }
}
