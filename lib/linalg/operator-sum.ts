import type { Run } from "../core/run.js";
import { dot } from "../core/vector.js";
import { Matrix } from "./matrix.js";

/** Gives V·Kₖ for each part k. Vectors are the rows of V. */
export type Multiply = (vectors: Matrix, run: Run) => Promise<Matrix[]>;

/** Part k was XₖᵀXₖ, and its Xₖ has been replaced by Xₖ·(I − l·rᵀ). */
interface Deflation {
  readonly part: number;
  readonly l: Float64Array;
  readonly r: Float64Array;
  /** What that takes from the part: rightᵀ·left. Each is 2 × size. */
  readonly left: Matrix;
  readonly right: Matrix;
  /** Only rounding is left of the part, so from here on it counts as zero. */
  readonly isLast: boolean;
}

export interface Eigenpair {
  /** A unit vector u. */
  readonly vector: Float64Array;
  /** Kₖ·u for each part, as deflated so far. */
  readonly images: readonly Float64Array[];
  /** The relative residual ‖K·u − θ·u‖/θ of each iteration. */
  readonly history: readonly number[];
  readonly converged: boolean;
}

/** Finds the leading eigenvector of the operator, as it is deflated at the time of the call. */
export type Solver = (run: Run) => Promise<Eigenpair>;

/** Products leave about this share of the trace as rounding error. */
const ROUNDING = 2e-15;
/** A part is spent when less than this share of its trace is left. */
const SPENT = 1e-12;

/** K = ΣKₖ, for Gram matrices Kₖ known only by their products. Deflating never touches the data. */
export class OperatorSum {
  private readonly deflations: Deflation[] = [];
  private readonly remaining: number[];

  constructor(
    readonly size: number,
    /** Of each part, before any deflation. */
    readonly traces: readonly number[],
    private readonly multiply: Multiply,
  ) {
    this.remaining = [...traces];
  }

  /** The traces, with 0 for each part that is spent. Rounding is in proportion to these. */
  get liveTraces(): number[] {
    return this.traces.map((trace, k) => (this.remaining[k] > SPENT * trace ? trace : 0));
  }

  /** Counts the deflations so far. */
  get age(): number {
    return this.deflations.length;
  }

  async apply(vectors: Matrix, run: Run): Promise<Matrix[]> {
    const images = await this.multiply(vectors, run);
    this.update(vectors, images, 0);
    return images;
  }

  /** Brings images V·Kₖ from an earlier age up to date, in place, and with them any V·Kₖ·Vᵀ. */
  update(
    vectors: Matrix,
    images: readonly Matrix[],
    age: number,
    projected?: readonly Matrix[],
  ): void {
    for (const { part, left, right, isLast } of this.deflations.slice(age)) {
      const overlaps = vectors.timesTransposed(right);
      images[part].addProduct(overlaps, left, -1);
      projected?.[part].addProduct(overlaps, left.timesTransposed(vectors), -1);
      if (!isLast) continue;
      images[part].data.fill(0);
      projected?.[part].data.fill(0);
    }
  }

  /** With g = Kₖ·l, the part becomes Kₖ − r·gᵀ − (g − (lᵀg)·r)·rᵀ. */
  deflate(part: number, l: Float64Array, r: Float64Array, g: Float64Array): void {
    const overlap = dot(l, g);
    const rest = g.map((x, i) => x - overlap * r[i]);
    const [left, right] = [Matrix.fromRows([r, rest]), Matrix.fromRows([g, r])];
    this.remaining[part] -= dot(r, g) + dot(rest, r);
    this.deflations.push({ part, l, r, left, right, isLast: this.liveTraces[part] === 0 });
  }

  /** The vector c for which the original Xₖ·c equals the deflated Xₖ·v. */
  undeflated(part: number, v: Float64Array): Float64Array {
    const c = v.slice();
    for (const { part: own, l, r } of this.deflations.toReversed()) {
      if (own !== part) continue;
      const overlap = dot(r, c);
      for (let i = 0; i < c.length; i++) c[i] -= overlap * l[i];
    }
    return c;
  }

  /** ‖K·u − θ·u‖/θ, from a row u and its images; 0 once only rounding is left. */
  relativeResidual(vector: Matrix, images: readonly Matrix[], eigenvalue: number): number {
    const { data: residual } = Matrix.sum([vector.scaled(-eigenvalue), ...images]);
    const norm = Math.sqrt(dot(residual, residual));
    return norm <= ROUNDING * Math.max(...this.liveTraces) ? 0 : norm / Math.abs(eigenvalue);
  }
}
