import { readFileSync } from "node:fs";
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
  tpca,
} from "../../lib/index.js";
import { describeWithBrowser, drawAll, openPage } from "../support/browser.js";
import { scratch, tableText, write } from "../support/files.js";
import { ids, mapBlocks, planted, range } from "../support/matrices.js";
import { manifestText } from "../support/study.js";

const { inputs, mixing } = planted({ samples: 30, features: 700, sources: 3 });
const plain = {
  sample: (id) => id,
  feature: (id) => id,
  dose: "dose",
  group: "group",
  levels: ["low", "high"],
  set: "leading",
};

/** Synthetic: the dose is the first source, and the group the sign of the second. */
async function reportOf(method, options, names = plain) {
  const path = scratch();
  const [sampleIds, featureIds] = [
    ids("s", 30).map(names.sample),
    ids("f", 700).map(names.feature),
  ];
  const quoted = (rows) =>
    tableText(rows.map((row) => row.map((cell) => `"${`${cell}`.replaceAll('"', '""')}"`)));
  const rows = sampleIds.map((id, j) => [
    id,
    j === 3 ? "" : mixing.get(j, 0),
    j === 4 ? "" : names.levels[+(mixing.get(j, 1) > 0)],
  ]);
  const samples = write(path("sheet.tsv"), quoted([["sample", names.dose, names.group], ...rows]));
  const dataset = await openDataset(
    mapBlocks(inputs, (block) => ({ ...block, sampleIds, featureIds })),
    { samples },
  );
  const fit = await method(dataset, options);
  dataset.close();
  const { loadings } = fit.blocks.b1;
  const leading = range(700)
    .sort((a, b) => loadings.get(b, 0) ** 2 - loadings.get(a, 0) ** 2)
    .slice(0, 20);
  const manifest = write(
    path("m.tsv"),
    quoted(
      manifestText(featureIds)
        .trimEnd()
        .split("\n")
        .map((line) => line.split("\t")),
    ),
  );
  await saveResult(fit, path("out"), {
    manifest,
    sets: { name: names.set, members: leading.map((i) => featureIds[i]) },
    gsea: true,
  });
  return openPage(path("out/report.html"));
}

const textsOf = (page, selector) => page.locator(selector).allTextContents();

describeWithBrowser("the report in Chromium", () => {
  test.each([
    ["tpca", tpca, {}, ["mixing-block"]],
    ["tica", tica, { algorithm: "jade" }, ["mixing-block"]],
    ["mcia", mcia, { components: 3 }, ["block-scores", "eigenvalues", "convergence"]],
    ["jive", jive, { components: 2, individual: 1 }, ["variance-split"]],
    ["parafac", parafac, { components: 2 }, ["block-factors", "starts"]],
    ["icluster", icluster, {}, ["cluster-grid", "features-kept", "joint-spectrum"]],
    ["cca", cca, { components: 2, penalty: "auto" }, ["block-scores", "permutations", "tuning"]],
  ])("of %s draws every figure", async (_, method, options, own) => {
    const drawn = await drawAll(await reportOf(method, options));
    const common = [
      "spectrum-b1",
      "variance",
      "scores",
      "score-heat-map",
      "block-weights",
      "phenotypes",
      "kurtosis",
    ];
    const ofComponents = ["top-b1", "between-b1-b2", "genome-b2", "against", "enrichment"].map(
      (part) => expect.stringContaining(`1-${part}`),
    );
    expect(drawn).toEqual(expect.arrayContaining([...common, ...own, ...ofComponents]));
    expect(new Set(drawn).size).toBe(drawn.length);
  });

  test("works its controls", async () => {
    const page = await reportOf(mcia, { components: 3 });
    for (const id of ["#scores", "#block-scores"]) {
      const figure = page.locator(id);
      await figure.scrollIntoViewIfNeeded();
      for (const [label, option] of [
        ["Across", "Factor3"],
        ["Up", "Factor1"],
        ["Colour", "none"],
        ["Colour", "dose"],
        ["Colour", "group"],
      ]) {
        await figure.getByLabel(new RegExp(`^${label}`)).selectOption(option);
        await page.waitForSelector(`${id}[data-drawn]`);
      }
      expect(
        (await textsOf(page, `${id} .role-axis-title text`)).map((title) => title.slice(0, 7)),
      ).toEqual(["Factor3", "Factor1"]);
      expect(await textsOf(page, `${id} .role-legend-label text`)).toEqual(
        expect.arrayContaining(["high", "low", "(missing)"]),
      );
    }
    const points = page.locator("#scores .role-mark path");
    expect(await points.count()).toBe(30);
    await points.last().hover();
    expect(await page.textContent("#tip")).toMatch(/^s\d+$/);

    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.click("#scores button"),
    ]);
    expect(download.suggestedFilename()).toBe("scores.svg");
    expect(readFileSync(await download.path(), "utf8")).toMatch(/^<svg.*Factor3/s);

    const link = page.locator("#section-findings li a").nth(1);
    await link.click();
    await page.waitForSelector(`${await link.getAttribute("href")}[open] figure[data-drawn]`);
  });

  test("keeps markup in IDs and phenotypes as text", async () => {
    const names = {
      sample: (id) => `<img src=x onerror=alert(1)>${id}`,
      feature: (id) => `</script><u>${id}`,
      dose: `a.b\\[0]"+alert(2)+"<!--`,
      group: "__proto__",
      levels: ["constructor", "<u>'\\"],
      set: "<script>alert(3)</script>",
    };
    const page = await reportOf(mcia, { components: 3 }, names);
    await drawAll(page);
    await page.locator("#scores").getByLabel("Colour").selectOption("__proto__");
    await page.waitForSelector("#scores[data-drawn]");
    expect(
      (await textsOf(page, "#scores .role-legend text")).map((text) => text.replace("\u200b", "")),
    ).toEqual(expect.arrayContaining([...names.levels, names.group]));
    await page.locator("#scores .role-mark path").last().hover();
    expect(await page.textContent("#tip")).toMatch(/^<img src=x/);
    expect(await page.locator("img, u, main script").count()).toBe(0);
    const findings = await page.textContent("#section-findings");
    for (const text of [names.dose, names.set, "</script><u>f"]) expect(findings).toContain(text);
  });
});
