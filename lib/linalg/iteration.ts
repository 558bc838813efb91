export interface Convergence {
  readonly converged: boolean;
  /** 0 for a method that does not iterate. */
  readonly iterations: number;
}

export interface StoppingRule {
  readonly tolerance: number;
  readonly maxIterations: number;
}
