import { range } from "./vector.js";

/** As `Map.groupBy`, which Node 20 lacks. */
export function groupedBy<Item, Key>(
  items: readonly Item[],
  keyOf: (item: Item) => Key,
): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** The positions of each value that occurs more than once. Null and undefined are no values. */
export function repeatsOf(values: readonly unknown[]): number[][] {
  const known = range(values.length).filter((j) => values[j] !== null && values[j] !== undefined);
  return [...groupedBy(known, (j) => values[j]).values()].filter(({ length }) => length > 1);
}
