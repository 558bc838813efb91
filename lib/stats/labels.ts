/**
 * Numbers clusters from 0, largest first, and those of equal size in the order of their first
 * points. `order` has the old label of each new one.
 */
export function largestFirst(labels: Int32Array): { labels: Int32Array; order: number[] } {
  const sizes = new Map<number, number>();
  for (const label of labels) sizes.set(label, (sizes.get(label) ?? 0) + 1);
  const order = [...sizes].sort(([, a], [, b]) => b - a).map(([label]) => label);
  const renamed: number[] = [];
  for (const [place, label] of order.entries()) renamed[label] = place;
  return { labels: labels.map((label) => renamed[label]), order };
}
