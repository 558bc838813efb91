import type { Matrix } from "../../linalg/matrix.js";
import { Momentum } from "../../linalg/momentum.js";

/**
 * With orthogonal individual spaces, the fixed points form a continuum, and the path decides which
 * is reached. So momentum waits until most fits have all but arrived.
 */
const PLAIN_ROUNDS = { orthogonal: 80, free: 5 };
/** Three or more spaces that avoid each other need some plain rounds to settle after each leap. */
const ROUNDS_PER_LEAP = 3;
/** A round that moves by this share of the data, and leaves this much more of it unexplained, has run away. */
const RUNAWAY = 0.01;

/** When JIVE's alternation gets momentum. */
export class MomentumSchedule {
  private readonly momentum = new Momentum();
  private readonly stride: number;
  private plainRounds: number;
  private rounds = 0;
  private lastPlain: { state: readonly Matrix[]; residual: number } = {
    state: [],
    residual: Infinity,
  };

  constructor(orthogonal: boolean, blocks: number) {
    this.plainRounds = PLAIN_ROUNDS[orthogonal ? "orthogonal" : "free"];
    this.stride = orthogonal && blocks > 2 ? ROUNDS_PER_LEAP : 1;
  }

  /** Where the next round starts, given the last one's result, how far that moved, and what it leaves unexplained. */
  ahead(latest: readonly Matrix[], change: number, residual: () => number): readonly Matrix[] {
    const since = ++this.rounds - this.plainRounds;
    if (since < 0) return latest;
    if (since === 0) this.lastPlain = { state: latest, residual: residual() };
    if (change > RUNAWAY && residual() > this.lastPlain.residual + RUNAWAY) {
      this.plainRounds = Infinity;
      return this.lastPlain.state;
    }
    return since % this.stride === 0 ? this.momentum.ahead(latest) : latest;
  }
}
