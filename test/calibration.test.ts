/* The first runs of `npm run calibrate`. A row fails if it misses more often than its goal allows by chance. */

import { expect, test } from "vitest";
import { trialOf } from "../bench/calibration/scenario.js";
import { scenarios } from "../bench/calibration/scenarios.js";
import { binomialUpperTail } from "../lib/stats/distributions.js";
import { isThorough } from "./support/host.js";

// A ratio of two powers needs more runs than these.
test.runIf(isThorough).for(scenarios.filter(({ isRelative }) => !isRelative))(
  "$method on $data: $answer",
  async (scenario) => {
    const verdicts = [];
    for (const own of scenario.cases) {
      for (let run = 0; run < (own.quickRuns ?? 0); run++)
        verdicts.push((await trialOf(scenario, own, run, 1))[0]);
    }
    expect(verdicts.length).toBeGreaterThan(2);
    const misses = verdicts.reduce((total, share) => total + 1 - share, 0);
    expect(binomialUpperTail(misses, verdicts.length, 1 - scenario.goal)).toBeGreaterThan(0.01);
  },
);
