import type { Matrix } from "./matrix.js";
import { dot, sum } from "./vector.js";

/**
 * Nesterov's extrapolation of an iteration x ← f(x), which cuts N slow steps to about √N. It starts
 * afresh whenever f pulls against the motion (O'Donoghue and Candès 2015).
 */
export class Momentum {
  private iterate: readonly Matrix[] = [];
  private point: readonly Matrix[] = [];
  private steps = 0;

  /** Whether the last point given out lay beyond its iterate. */
  get isMoving(): boolean {
    return this.steps > 1;
  }

  /** Where to apply f next, given its value at the last point. */
  ahead(latest: readonly Matrix[]): readonly Matrix[] {
    const motion = this.iterate.map((before, i) => latest[i].minus(before));
    const pull = sum(motion.map(({ data }, i) => dot(data, latest[i].minus(this.point[i]).data)));
    this.steps = pull < 0 ? 1 : this.steps + 1;
    const weight = (this.steps - 1) / (this.steps + 2);
    this.iterate = latest;
    this.point = this.isMoving ? latest.map((x, i) => x.plus(motion[i], weight)) : latest;
    return this.point;
  }

  /** Gives up the last point: f is applied next to the iterate that it lay beyond. */
  stop(): void {
    this.steps = 0;
    this.point = this.iterate;
  }
}
