import type { Matrix } from "./matrix.js";

/** The usual limit is 0. But an f that is no gradient step can circle, and momentum then feeds a spiral. */
const LEAST_ALIGNMENT = 0.5;

/**
 * Nesterov's extrapolation of an iteration x ← f(x), which cuts N slow steps to about √N. It starts
 * afresh whenever f pulls away from the motion (O'Donoghue and Candès 2015).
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
    const { iterate, point } = this;
    this.steps = alignment(iterate, point, latest) < LEAST_ALIGNMENT ? 1 : this.steps + 1;
    const weight = (this.steps - 1) / (this.steps + 2);
    this.iterate = latest;
    this.point = this.isMoving ? latest.map((x, i) => beyond(x, iterate[i], weight)) : latest;
    return this.point;
  }

  /** Gives up the last point: f is applied next to the iterate that it lay beyond. */
  stop(): void {
    this.steps = 0;
    this.point = this.iterate;
  }
}

/** The cosine between f's step from the point and the motion of the iterates. */
function alignment(
  before: readonly Matrix[],
  point: readonly Matrix[],
  latest: readonly Matrix[],
): number {
  let [product, steps, motions] = [0, 0, 0];
  for (const [m, { data: from }] of before.entries()) {
    const [via, to] = [point[m].data, latest[m].data];
    for (let i = 0; i < to.length; i++) {
      const step = to[i] - via[i];
      const motion = to[i] - from[i];
      product += step * motion;
      steps += step * step;
      motions += motion * motion;
    }
  }
  return product / Math.sqrt(steps * motions) || 0;
}

function beyond(latest: Matrix, { data: before }: Matrix, weight: number): Matrix {
  const point = latest.copy();
  const { data } = point;
  for (let i = 0; i < data.length; i++) data[i] += weight * (data[i] - before[i]);
  return point;
}
