import { expect, test } from "vitest";
import { Run } from "../../lib/core/run.js";
import { IdList } from "../../lib/formats/id-list.js";
import { cca, icluster, jive, parafac, tpca } from "../../lib/index.js";
import { longPermutation, permutation, seededRandom } from "../../lib/stats/random.js";
import { analyze, expectClose, mapBlocks, pick, planted, range } from "../support/matrices.js";

const run = Run.start({});

test("many IDs are sorted and shuffled as a few are", async () => {
  const names = range(50_000).map((i) => `é${(i * 7919) % 50_000}`);
  const order = await IdList.of(names).order(run);
  expect(Array.from(order, (i) => names[i]).join()).toBe(names.toSorted().join());
  expect((await longPermutation(order, seededRandom(1), run)).join()).toBe(
    permutation(order, seededRandom(1)).join(),
  );
});

// Reversing the order moves every sample, or feature, to another band.
test.each([
  [tpca, { components: 2 }, { features: 500, samples: 400 }],
  [jive, { components: 1, individual: 1, maxIterations: 3 }, { features: 500, samples: 400 }],
  [parafac, { components: 2, starts: 1, maxIterations: 5 }, { features: 500, samples: 400 }],
  [cca, { components: 2, match: "features", permutations: 1 }, { features: 500, samples: 400 }],
  [
    icluster,
    { clusters: [3, 4], lambda: 1e-4, maxIterations: 4 },
    { features: 70_000, samples: 12 },
  ],
])("a fit of several bands does not depend on the order: %o", async (method, options, shape) => {
  const { inputs } = planted(shape);
  const [rows, columns] = [shape.features, shape.samples].map((count) => range(count).reverse());
  const fit = await analyze(method, inputs, options);
  const other = await analyze(
    method,
    mapBlocks(inputs, (block) => pick(block, rows, columns)),
    options,
  );
  expectClose(other.scores.pickRows(columns), fit.scores, 1e-7);
});
