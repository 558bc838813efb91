import { describe, expect, test } from "vitest";
import { Run } from "../../lib/core/run.js";
import { Matrix } from "../../lib/linalg/matrix.js";
import { cutTree, hierarchy, LINKAGES } from "../../lib/stats/hierarchy.js";
import { readJson } from "../support/files.js";

const fixture = readJson(new URL("../fixtures/statistics.json", import.meta.url));
const treeOf = (rows, linkage = "ward") => hierarchy(Matrix.fromRows(rows), linkage, Run.start({}));

/** As R numbers clusters: from 1, in the order of their first points. */
const byFirstPoint = (labels) => Array.from(labels, (x) => [...new Set(labels)].indexOf(x) + 1);

describe.each(LINKAGES)("%s linkage", (linkage) => {
  test("gives R's tree and cuts, with and without ties", async () => {
    for (const { points, trees } of fixture.hierarchy) {
      const { merges, order, heights, cuts } = trees[linkage];
      const tree = await treeOf(points, linkage);
      expect(tree).toMatchObject({ merges, order });
      for (const [m, height] of heights.entries()) {
        expect(Math.abs(tree.heights[m] - height)).toBeLessThanOrEqual(1e-13 * height);
      }
      expect([2, 7].map((k) => byFirstPoint(cutTree(tree, k)))).toEqual(cuts);
    }
  });

  test("takes one point", async () => {
    const tree = await treeOf([[1, 2]], linkage);
    expect(tree).toEqual({ merges: [], heights: [], order: [0] });
    expect([...cutTree(tree, 1)]).toEqual([0]);
  });
});

test("a cut numbers clusters by size, and then by their first points", async () => {
  const tree = await treeOf([[50], [20], [0], [1], [21], [2], [90], [91]]);
  expect([...cutTree(tree, 4)]).toEqual([3, 1, 0, 0, 1, 0, 2, 2]);
  expect([...cutTree(tree, 1)]).toEqual([0, 0, 0, 0, 0, 0, 0, 0]);
  expect([...cutTree(tree, 99)]).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
});

test("too many points, and points that are not finite, are refused", async () => {
  await expect(hierarchy(new Matrix(20_001, 1), "ward", Run.start({}))).rejects.toMatchObject({
    code: "LIMIT_EXCEEDED",
    remedy: expect.stringContaining("k-means"),
  });
  await expect(treeOf([[0], [NaN]])).rejects.toMatchObject({ code: "NOT_FINITE" });
});

test("a timer can abort a tree", async () => {
  const run = Run.start({ signal: AbortSignal.timeout(1) });
  await expect(hierarchy(new Matrix(4000, 9), "ward", run)).rejects.toMatchObject({
    name: "TimeoutError",
  });
});
