import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { associate } from "../../lib/index.js";
import { kaplanMeier, momentsOf } from "../../lib/stats/survival.js";
import { readJson, root } from "../support/files.js";
import { expectClose } from "../support/matrices.js";
import { fitOf } from "../support/study.js";

const fixture = readJson(join(root, "test/fixtures/design.json"));
const fit = fitOf({ a: [[1], [1], [1]] }, { scores: fixture.scores });

describe("against lm, rlm, nlme, clubSandwich and survival", () => {
  test.each(fixture.analyses)("related: $related, covariates: $covariates", async (analysis) => {
    const { covariates, related } = analysis;
    const { rows } = await associate(fit, { samples: fixture.study, covariates, related });
    expect(analysis.rows.length).toBeGreaterThan(8);
    for (const { component, phenotype, ...expected } of analysis.rows) {
      const row = rows.find(
        (own) => own.component === `C${component}` && own.phenotype === phenotype,
      );
      for (const [name, value] of Object.entries(expected))
        expect(
          Math.abs(row[name] / value - 1),
          `${name} of C${component}, ${phenotype}`,
        ).toBeLessThan(1e-6);
    }
  });

  test("Kaplan and Meier's curve", () => {
    const [times, events] = ["time", "status"].map((name) =>
      Float64Array.from(fixture.study, (row) => row[name]),
    );
    expectClose(kaplanMeier(momentsOf(times, events)), fixture.kaplanMeier, 1e-12);
  });
});
