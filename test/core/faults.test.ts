import { spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  createWriteStream,
  existsSync,
  readdirSync,
  renameSync,
  truncateSync,
} from "node:fs";
import { createInterface } from "node:readline";

import { describe, expect, test } from "vitest";
import {
  loadResult,
  openDataset,
  predict,
  saveResult,
  tica,
  topFeatures,
  tpca,
} from "../../lib/index.js";
import { dgemm, Matrix } from "../../lib/linalg.js";
import { cellsOf, cli, cliPath, scratch, tableText, write, writeNpy } from "../support/files.js";
import { expectOutput, hostScript, started } from "../support/host.js";
import { analyze, planted } from "../support/matrices.js";

const { inputs } = planted({ features: 20_000 });
const older = await analyze(tpca, { b1: inputs.b1 });
const detach = ({ buffer }) => structuredClone(buffer, { transfer: [buffer] });

async function withOlder() {
  const path = scratch();
  await saveResult(older, path("out"), { report: false });
  return path;
}

async function expectOnlyOlder(path) {
  expect(readdirSync(path())).toEqual(["out"]);
  expect(await loadResult(path("out"))).toEqual(older);
}

describe("an input that changes while it is read", () => {
  test.each([
    ["cut at the end of a line", (file, text) => truncateSync(file, text.indexOf("\n", 4e6) + 1)],
    ["cut within a line", (file) => truncateSync(file, 4e6)],
    ["added to", (file) => appendFileSync(file, "\n")],
  ])("is refused as that: a table %s", async (_, change) => {
    const text = tableText(cellsOf(inputs.b1));
    const file = write(scratch()("b1.tsv"), text);
    let isChanged = false;
    const onProgress = ({ fraction }) => {
      if (fraction > 0 && !isChanged) change(file, text);
      isChanged ||= fraction > 0;
    };
    await expect(openDataset({ b1: file }, { onProgress })).rejects.toMatchObject({
      code: "INPUT_CHANGED",
      place: { file },
    });
  });

  test.each([
    ["dense", () => new Float64Array(4e7), (values) => ({ values, shape: [4e5, 100] })],
    [
      "sparse",
      () => new Float64Array(2e7),
      (data) => ({
        format: "csr",
        data,
        indices: new Int32Array(2e7),
        indptr: [0, 2e7],
        shape: [1, 5],
      }),
    ],
  ])("is refused if its %s buffer is detached", async (_, make, inputOf) => {
    const values = make();
    const opening = openDataset({ a: inputOf(values) });
    setImmediate(() => detach(values));
    await expect(opening).rejects.toMatchObject({
      code: expect.stringMatching(/INPUT_CHANGED|BAD_SPARSE_MATRIX/),
    });
  });

  test("does not matter once it is open", async () => {
    const values = Float64Array.from(inputs.b1.values.flat());
    const dataset = await openDataset({ b1: { ...inputs.b1, values } });
    const onProgress = () => values.length > 0 && detach(values);
    expect((await tpca(dataset, { onProgress })).scores).toEqual(older.scores);
  });
});

test("a fit whose loadings are detached gives an error, and no file", async () => {
  const path = scratch();
  for (const use of [
    (own) => saveResult(own, path("out")),
    (own) => topFeatures(own),
    (own) => analyze((data) => predict(own, data), inputs),
  ]) {
    const own = await analyze(tica, inputs);
    detach(own.blocks.b2.loadings.data);
    await expect(use(own)).rejects.toMatchObject({ code: "INPUT_CHANGED" });
  }
  expect(readdirSync(path())).toEqual([]);
  const square = new Matrix(2000, 2000);
  const product = dgemm(square, square);
  detach(square.data);
  await expect(product).rejects.toMatchObject({ code: "INPUT_CHANGED" });
});

test("an abort ends the wait for a pipe that is silent", async () => {
  const pipe = scratch()("pipe");
  spawnSync("mkfifo", [pipe]);
  const writer = createWriteStream(pipe);
  writer.write("id\ta\tb\n");
  await expect(
    openDataset({ a: pipe }, { signal: AbortSignal.timeout(100) }),
  ).rejects.toMatchObject({ name: "TimeoutError" });
  writer.end();
});

describe("saving over an older result", () => {
  const saver = (path, onProgress = "") => `
    const fit = await tensomics.tica(await synthetic({ features: 20000, samples: 20 }), { components: 8 });
    const save = () => tensomics.saveResult(fit, ${JSON.stringify(path("out"))}, { force: true, report: false, ${onProgress} });`;

  test("leaves a whole one there whenever the process is killed", async () => {
    const path = await withOlder();
    const script = hostScript(`${saver(path)} console.log("ready"); for (;;) await save();`);
    for (let attempt = 0; attempt < 12; attempt++) {
      const child = started([script]);
      await once(child.stdout, "data");
      const deadline = performance.now() + 4 + 9 * attempt;
      // Not even for a moment is the result away.
      while (performance.now() < deadline) expect(existsSync(path("out/result.json"))).toBe(true);
      child.kill("SIGKILL");
      await once(child, "exit");
      expect(["tpca", "tica"]).toContain((await loadResult(path("out"))).method);
    }
  });

  test("leaves it, and nothing else, if the host exits", async () => {
    const path = await withOlder();
    const exit = `onProgress: ({ stage, fraction }) => stage === "saving" && fraction > 0 && (console.log("bye"), process.exit(0))`;
    expectOutput(`${saver(path, exit)} await save();`, "bye");
    await expectOnlyOlder(path);
  });

  test("leaves it, and nothing else, if the disk fills up", async () => {
    const [path, file] = [await withOlder(), writeNpy(scratch()("b1.npy"), inputs.b1)];
    const args = [process.execPath, cliPath, "tica", `b1=${file}`, "--out", path("out"), "--force"];
    // A limit on the size of files fails a write just as a full disk does.
    const { status, stderr } = spawnSync("sh", ["-c", 'ulimit -f 400; exec "$@"', "sh", ...args], {
      encoding: "utf8",
    });
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/WRITE_FAILED.*out: It cannot be written/),
    ]);
    await expectOnlyOlder(path);
  });

  test.each(
    ["SIGINT", "SIGTERM"].flatMap((signal) =>
      ["reading", "covariance", "saving"].map((stage) => [signal, stage]),
    ),
  )("leaves a whole one, and no temporary file, at %s while %s", async (signal, stage) => {
    const [path, inputsIn] = [await withOlder(), scratch()];
    const file = write(inputsIn("b1.tsv"), tableText(cellsOf(inputs.b1)));
    const child = started(
      [cliPath, "tica", `b1=${file}`, "--out", path("out"), "--force", "--json"],
      { env: { ...process.env, TMPDIR: inputsIn() } },
    );
    const exit = once(child, "exit");
    for await (const line of createInterface(child.stderr))
      if (JSON.parse(line).stage === stage && !child.killed) child.kill(signal);
    const [status, ending] = await exit;
    expect([readdirSync(path()), readdirSync(inputsIn())]).toEqual([["out"], ["b1.tsv"]]);
    // The last stage may be over before the signal comes.
    const { method } = await loadResult(path("out"));
    if (stage !== "saving") expect([method, status]).toEqual(["tpca", null]);
    expect(ending).toBe(status === 0 ? null : signal);
  });
});

test
  .runIf(process.platform === "linux")
  .each([["tica", "a=absent.tsv"], ["compare", "a=absent.tsv"], ["study"]])(
  "%s finds an unwritable destination before it reads or computes",
  (...args) => {
    const { status, stderr } = cli(...args, "--out", "/proc/self/out", "--json");
    expect([status, JSON.parse(stderr).code]).toEqual([2, "WRITE_FAILED"]);
  },
);

describe("a host that", () => {
  test("terminates workers in the middle of every method goes on", () => {
    const body = `
      const methods = ["tica", "mcia", "jive", "parafac", "icluster", "cca"];
      if (!isMainThread) {
        const dataset = await synthetic({ features: 20000, samples: 60 });
        parentPort.postMessage("ready");
        for (;;) await Promise.all(methods.map((name) => tensomics[name](dataset)));
      }
      for (const delay of [0, 10, 40, 150, 400]) {
        const worker = new Worker(new URL(import.meta.url));
        await once(worker, "message");
        await pause(delay);
        await worker.terminate();
      }
      console.log(await square(7));`;
    expectOutput(body, 7);
  });

  test("exits in the middle of an eigendecomposition does so cleanly", () => {
    expectOutput(
      `dsyevd(Matrix.build(3000, 3000, Math.atan2)); await pause(300); console.log("bye"); process.exit(0);`,
      "bye",
    );
  });

  test("closes a dataset in the middle of any method gets an error or the whole result", () => {
    const body = `
      const outcomes = new Set();
      await tensomics.saveSimulation(await tensomics.simulate({ features: 20000, samples: 60, noise: 1 }), process.env.FOLDER);
      for (const name of ["tica", "mcia", "jive", "parafac", "icluster", "cca"]) {
        for (const delay of [0, 3, 10, 30]) {
          const dataset = await tensomics.openDataset({ a: process.env.FOLDER + "/a.npy", b: process.env.FOLDER + "/b.npy" });
          setTimeout(() => dataset.close(), delay);
          outcomes.add(await codeOf(tensomics[name](dataset)));
        }
      }
      outcomes.delete("done");
      console.log([...outcomes].join());`;
    expectOutput(body, "DATASET_CLOSED", { FOLDER: scratch()("synthetic") });
  });
});

test("a result that is replaced while it is loaded is never mixed with the next", async () => {
  const [folder, fits] = [
    scratch()("out"),
    [
      await analyze(tpca, inputs, { components: 2 }),
      await analyze(tica, inputs, { components: 2 }),
    ],
  ];
  await saveResult(fits[0], folder, { report: false });
  let replaced = 0;
  // Between the scores and the loadings.
  const onProgress = ({ fraction }) => {
    if (fraction === 0 && replaced++ === 0) {
      renameSync(folder, `${folder}.first`);
      renameSync(`${folder}.second`, folder);
    }
  };
  await saveResult(fits[1], `${folder}.second`, { report: false });
  expect(await loadResult(folder, { onProgress })).toEqual(fits[1]);
});
