import type { Run } from "../core/run.js";

export interface Convergence {
  readonly converged: boolean;
  /** 0 for a method that does not iterate. */
  readonly iterations: number;
}

export interface StoppingRule {
  readonly tolerance: number;
  readonly maxIterations: number;
}

/** Counts an iteration's steps, applies its stopping rule, and moves the progress bar. */
export class StepCounter {
  private change = Infinity;
  private firstChange?: number;
  private done = 0;

  constructor(
    private readonly rule: StoppingRule,
    private readonly run: Run,
    public iterations = 0,
  ) {}

  get convergence(): Convergence {
    return { converged: this.change <= this.rule.tolerance, iterations: this.iterations };
  }

  get goesOn(): boolean {
    return this.change > this.rule.tolerance && this.iterations < this.rule.maxIterations;
  }

  /** Takes how far the step moved, and is a checkpoint. */
  step(change: number): Promise<void> {
    const { tolerance, maxIterations } = this.rule;
    this.change = change;
    this.firstChange ??= change;
    this.iterations++;
    // Convergence is about linear in the logarithm.
    const gained = Math.log(this.firstChange / change) / Math.log(this.firstChange / tolerance);
    const done = this.goesOn ? Math.max(gained || 0, this.iterations / maxIterations) : 1;
    if (done >= this.done + 0.01 || done === 1) {
      this.done = done;
      this.run.report(done);
    }
    return this.run.checkpoint();
  }
}
