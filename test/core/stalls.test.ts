import { monitorEventLoopDelay } from "node:perf_hooks";
import { expect, test } from "vitest";
import {
  cca,
  icluster,
  jive,
  mcia,
  openDataset,
  parafac,
  saveResult,
  tica,
} from "../../lib/index.js";
import { scratch } from "../support/files.js";
import { isSanitized } from "../support/host.js";
import { planted } from "../support/matrices.js";

/** Of a fixed piece of work, so that the limit follows the machine's speed. It is about ten times our aim of 50 ms. */
function limitInMilliseconds() {
  const began = performance.now();
  let total = 1;
  for (let i = 0; i < 2e7; i++) total = Math.sqrt(total + i);
  expect(total).toBeGreaterThan(0);
  return 5 * (performance.now() - began);
}

const { inputs } = planted({ features: 4000, samples: 300 });
const limit = limitInMilliseconds();

test.skipIf(isSanitized).each([
  [tica, {}],
  [mcia, {}],
  [jive, {}],
  [parafac, { components: 3 }],
  [icluster, { clusters: 3, lambda: 0.05, maxIterations: 20 }],
  [cca, { components: 2, penalty: 0.5, permutations: 0 }],
])("%o and its report never hold the event loop for long", async (method, options) => {
  const dataset = await openDataset(inputs);
  const delays = monitorEventLoopDelay();
  delays.enable();
  await saveResult(await method(dataset, options), scratch()("out"));
  delays.disable();
  dataset.close();
  expect(delays.count).toBeGreaterThan(0);
  expect(delays.max / 1e6).toBeLessThan(limit);
});
