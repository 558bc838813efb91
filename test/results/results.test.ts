import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { loadResult, saveResult, tica, tpca } from "../../lib/index.js";
import { readJson, scratch, write } from "../support/files.js";
import { analyze, mapBlocks, planted, range } from "../support/matrices.js";

const inputs = mapBlocks(planted().inputs, (block) => ({
  ...block,
  sampleIds: ["=cmd|x", "007", 'a "b"', "'+1", "#1", "é", ...block.sampleIds.slice(6)],
}));
const fit = await analyze(tica, inputs, { algorithm: "jade" });
const older = await analyze(tpca, { old: inputs.b1 });
const tree = (folder) => readdirSync(folder, { recursive: true }).sort();
const lines = (file) =>
  readFileSync(file, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => line.split("\t"));

async function saved(result = fit) {
  const path = scratch();
  await saveResult(result, path("out"));
  return path;
}

describe("a result folder", () => {
  test("holds the documented files, and loads as the fit that was saved", async () => {
    const path = await saved();
    expect(readdirSync(path())).toEqual(["out"]);
    expect(tree(path("out"))).toEqual([
      "loadings",
      "loadings/b1.features.txt",
      "loadings/b1.npy",
      "loadings/b2.features.txt",
      "loadings/b2.npy",
      "report.html",
      "result.json",
      "scores.tsv",
      "top-features.tsv",
      "training",
      "training/b1.npy",
      "training/b2.npy",
    ]);
    expect(await loadResult(path("out"))).toEqual(fit);
    expect(readJson(path("out/result.json"))).toMatchObject({ formatVersion: 1, method: "tica" });
  });

  test("keeps IDs as text for a spreadsheet", async () => {
    const [header, first] = lines((await saved())("out/scores.tsv"));
    expect(header).toEqual(["sample", ...fit.componentNames]);
    expect(first).toEqual([
      "'=cmd|x",
      ...Array.from(fit.scores.row(0), (x) => expect.toSatisfy((text) => Number(text) === x)),
    ]);
  });

  test("lists the features of largest absolute loading", async () => {
    const { loadings, featureIds } = fit.blocks.b2;
    const sorted = range(600)
      .map((i) => ({ id: featureIds[i], loading: loadings.get(i, 1) }))
      .sort((a, b) => Math.abs(b.loading) - Math.abs(a.loading));
    const rows = lines((await saved())("out/top-features.tsv"));
    expect(rows.filter(([component, block]) => component === "IC2" && block === "b2")).toEqual(
      sorted.slice(0, 50).map(({ id, loading }, i) => ["IC2", "b2", `${i + 1}`, id, `${loading}`]),
    );
  });

  test("can be saved from a copy of the fit", async () => {
    const blocks = mapBlocks(fit.blocks, (block) => ({ ...block }));
    expect(await loadResult((await saved({ ...fit, blocks }))("out"))).toEqual(fit);
  });
});

describe("where it may go", () => {
  test("into new parents, an empty folder, or through a link", async () => {
    const path = scratch();
    mkdirSync(path("empty"));
    mkdirSync(path("real"));
    symlinkSync(path("real"), path("link"));
    for (const folder of ["a/b/c", "empty", "link"]) await saveResult(fit, path(folder));
    for (const folder of ["a/b/c", "empty", "real"])
      expect(await loadResult(path(folder))).toEqual(fit);
  });

  test("over an older result only when forced, keeping what the user added", async () => {
    const path = await saved(older);
    write(path("out/notes.txt"), "mine");
    mkdirSync(path("out/block-scores"));
    write(path("out/block-scores/old.tsv"), "not from tPCA");
    write(path("out/loadings/b1.npy"), "also mine");
    await expect(saveResult(fit, path("out"))).rejects.toThrow(/--force/);
    expect(await loadResult(path("out"))).toEqual(older);

    await saveResult(fit, path("out"), { force: true });
    expect(await loadResult(path("out"))).toEqual(fit);
    expect(readdirSync(path())).toEqual(["out"]);
    expect(tree(path("out"))).not.toContain("loadings/old.npy");
    expect(readFileSync(path("out/notes.txt"), "utf8")).toBe("mine");
    expect(readFileSync(path("out/block-scores/old.tsv"), "utf8")).toBe("not from tPCA");
    expect(readFileSync(path("out/loadings/b1.npy.old"), "utf8")).toBe("also mine");
  });

  test("a private folder stays private", async () => {
    const path = scratch();
    mkdirSync(path("out"), { mode: 0o700 });
    await saveResult(fit, path("out"));
    await saveResult(fit, path("out"), { force: true });
    expect(statSync(path("out")).mode & 0o777).toBe(0o700);
  });

  test("never over anything else", async () => {
    const path = scratch();
    mkdirSync(path("work"));
    write(path("work/result.json"), '{"from": "another program"}');
    for (const target of [path("work"), write(path("file"), "text")]) {
      await expect(saveResult(fit, target, { force: true })).rejects.toMatchObject({
        code: "OUTPUT_EXISTS",
      });
    }
    expect(tree(path())).toEqual(["file", "work", "work/result.json"]);
  });

  test("a save that is aborted leaves the older result and nothing else", async () => {
    const path = await saved(older);
    const controller = new AbortController();
    const onProgress = ({ fraction }) => fraction > 0 && controller.abort();
    const saving = saveResult(fit, path("out"), {
      force: true,
      signal: controller.signal,
      onProgress,
    });
    await expect(saving).rejects.toMatchObject({ name: "AbortError" });
    expect(readdirSync(path())).toEqual(["out"]);
    expect(await loadResult(path("out"))).toEqual(older);
  });
});

test("a result cannot name files outside its folder", async () => {
  const path = await saved();
  const blocks = [{ name: "../x", features: 1, varianceExplained: [] }];
  write(path("out/result.json"), JSON.stringify({ ...readJson(path("out/result.json")), blocks }));
  await expect(loadResult(path("out"))).rejects.toThrow(/blocks.0.name/);
});
