import type { Run } from "../../core/run.js";
import { indicesWhere } from "../../core/vector.js";
import { QuickRandom } from "../random.js";
import type { Deviations, RandomSets } from "./random-sets.js";
import { countBelow } from "./ranking.js";
import { type Extremes, extremes, hasSign, mirrored, type Sign, TIE } from "./running-sum.js";
import { Walker } from "./walker.js";

/** The first levels decide what is significant, so they get the most particles. */
const MOST_PARTICLES = 400;
const FEWEST_PARTICLES = 48;
const TAPER_LEVELS = 10;

/**
 * A sample of the sets whose height exceeds the threshold of the level before. Heights are
 * deviations towards the sign in question, and are scores where the other deviation is smaller.
 */
export interface Level {
  /** The probability that each set stands for. The observed set counts as one more. */
  readonly unit: number;
  /** Rising: the absolute scores of the sets that have the sign. */
  readonly scores: Float64Array;
  readonly threshold: number;
  /** How many sets are higher than the threshold, and so start the next level. */
  readonly survivors: number;
}

interface Particle {
  readonly ranks: Int32Array;
  readonly extremes: Extremes;
}

/** Adaptive multilevel splitting for one size and sign: each level is about half as likely as the last. */
export class Splitting {
  readonly levels: Level[];
  private readonly random: QuickRandom;
  private readonly walker: Walker;
  private readonly founders: Int32Array;
  private particles: Particle[] = [];

  /** `weights` start at the end of the ranking that `sign` points to. */
  constructor(
    private readonly weights: Float64Array,
    private readonly size: number,
    private readonly sign: Sign,
    private readonly randomSets: RandomSets,
    { heights, depths }: Deviations,
    seed: number,
  ) {
    const plain = sign > 0 ? { heights, depths } : { heights: depths, depths: heights };
    const first = levelOf(plain, sign, 1, Math.min(MOST_PARTICLES, heights.length) >> 1);
    this.levels = [first];
    this.founders = indicesWhere(heights.length, (i) => plain.heights[i] > first.threshold);
    this.random = new QuickRandom(seed);
    this.walker = new Walker(weights, this.random);
  }

  /** Adds a level. The last one must have survivors. */
  async deepen(run: Run): Promise<void> {
    const { unit, threshold, survivors } = this.levels[this.levels.length - 1];
    if (this.levels.length === 1) await this.found(run);
    const particles = this.particles.filter(({ extremes }) => extremes.height > threshold);
    const spare = this.particles.filter(({ extremes }) => extremes.height <= threshold);
    const parents = particles.length;
    const count = particleCount(this.levels.length - 1);
    const batch = Math.ceil(4096 / this.size);
    for (let born = 0, first = this.random.below(parents); particles.length < count; born++) {
      if (born % batch === 0) await run.checkpoint();
      const ranks = spare.pop()?.ranks ?? new Int32Array(this.size);
      // Where there are few parents, later ones are their children, which have moved on already.
      const parent = particles[born < parents ? (first + born) % parents : born];
      ranks.set(parent.ranks);
      this.walker.walk(ranks, parent.extremes.leading, threshold);
      particles.push(this.particle(ranks));
    }
    this.particles = particles;
    const heights = new Float64Array(particles.map(({ extremes }) => extremes.height));
    const depths = new Float64Array(particles.map(({ extremes }) => extremes.depth));
    this.levels.push(levelOf({ heights, depths }, this.sign, unit * (survivors + 1), count >> 1));
  }

  private async found(run: Run): Promise<void> {
    for (const index of this.founders) {
      await run.checkpoint();
      const ranks = this.randomSets.draw(index, new Int32Array(this.size));
      this.particles.push(
        this.particle(this.sign > 0 ? ranks : mirrored(ranks, this.weights.length)),
      );
    }
  }

  private particle(ranks: Int32Array): Particle {
    return { ranks, extremes: extremes(this.weights, ranks, ranks.length) };
  }
}

function particleCount(level: number): number {
  return Math.max(FEWEST_PARTICLES, Math.round(MOST_PARTICLES / (1 + level / TAPER_LEVELS)));
}

/** At most `keep` sets survive: fewer where there are ties, which fall together. */
function levelOf({ heights, depths }: Deviations, sign: Sign, mass: number, keep: number): Level {
  const rising = heights.toSorted();
  const threshold = rising[rising.length - 1 - keep] + TIE;
  const scores = new Float64Array(heights.length);
  let signed = 0;
  for (let i = 0; i < heights.length; i++) {
    if (hasSign(sign, heights[i], depths[i])) scores[signed++] = heights[i];
  }
  return {
    unit: mass / (heights.length + 1),
    scores: scores.subarray(0, signed).sort(),
    threshold,
    survivors: rising.length - countBelow(rising, threshold),
  };
}
