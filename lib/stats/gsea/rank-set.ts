/** A set of ranks as bits, 32 to a word, which keeps them in order at no cost. */
export class RankSet {
  readonly words: Int32Array;

  constructor(capacity: number) {
    this.words = new Int32Array(Math.ceil(capacity / 32));
  }

  has(rank: number): boolean {
    return (this.words[rank >> 5] & (1 << rank)) !== 0;
  }

  toggle(rank: number): void {
    this.words[rank >> 5] ^= 1 << rank;
  }

  /** Empties the set into `ranks`, in rising order. */
  drain(ranks: Int32Array): void {
    const { words } = this;
    for (let word = 0, found = 0; found < ranks.length; word++) {
      for (let bits = words[word]; bits !== 0; bits &= bits - 1) {
        ranks[found++] = firstRank(word, bits);
      }
      words[word] = 0;
    }
  }
}

/** The rank that the lowest of these bits stands for. */
export function firstRank(word: number, bits: number): number {
  return 32 * word + 31 - Math.clz32(bits & -bits);
}
