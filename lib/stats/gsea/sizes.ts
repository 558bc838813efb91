/** Up to here, the null changes too unevenly with the size to be interpolated. */
const EVERY_SIZE_UP_TO = 8;
const SMALL_SIZE = 32;

/** The sizes on the grid next below and next above this one; both are the size itself if it is on the grid. */
export function bracket(size: number, geneCount: number): [number, number] {
  // A set of nearly all genes varies as little as the few that it leaves out.
  if (2 * size > geneCount) {
    const [lower, upper] = bracket(geneCount - size, geneCount);
    return [geneCount - upper, geneCount - lower];
  }
  if (size <= EVERY_SIZE_UP_TO) return [size, size];
  const steps = size <= SMALL_SIZE ? 3 : 2;
  const sizeAt = (step: number): number => Math.round(2 ** (step / steps));
  let step = 0;
  while (sizeAt(step) < size) step++;
  const upper = Math.min(sizeAt(step), geneCount >> 1);
  return [upper === size ? size : sizeAt(step - 1), upper];
}

/**
 * The score that matches this one at another size. Near 1, sparse statistics give a few distinct
 * scores, one for each number of other genes before the peak, so that number is what must match.
 */
export function scoreAtSize(score: number, from: number, to: number, geneCount: number): number {
  return score > 0.98 ? 1 - ((1 - score) * (geneCount - from)) / (geneCount - to) : score;
}
