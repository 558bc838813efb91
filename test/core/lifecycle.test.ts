import { mkdirSync, readdirSync, renameSync, truncateSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { cgroupCores } from "../../lib/core/machine.js";
import { openDataset, tica } from "../../lib/index.js";
import { dgemm, Matrix } from "../../lib/linalg.js";
import { scratch, write, writeNpy } from "../support/files.js";
import { expectOutput } from "../support/host.js";
import { analyze, planted } from "../support/matrices.js";

const { inputs } = planted({ features: 4000 });

describe("progress and cancellation", () => {
  const stagesOf = async (options) => {
    const events = [];
    await analyze(tica, inputs, { ...options, onProgress: (event) => events.push(event) });
    return events;
  };

  test("each stage runs from 0 to 1, and never back", async () => {
    const events = await stagesOf({ algorithm: "jade", normalize: "center" });
    const stages = new Set(events.map(({ stage }) => stage));
    expect([...stages]).toContain("covariance");
    for (const name of stages) {
      const fractions = events
        .filter(({ stage }) => stage === name)
        .map(({ fraction }) => fraction);
      expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
      expect([fractions[0], fractions.at(-1)]).toEqual([0, 1]);
    }
  });

  test("an abort at any event rejects with its reason, and the dataset still works", async () => {
    const options = { algorithm: "jade", band: 2 };
    const dataset = await openDataset(inputs);
    const expected = await tica(dataset, options);
    for (const target of await stagesOf(options)) {
      const controller = new AbortController();
      const onProgress = ({ stage, fraction }) => {
        if (stage === target.stage && fraction >= target.fraction) controller.abort("enough");
      };
      await expect(
        tica(dataset, { ...options, onProgress, signal: controller.signal }),
      ).rejects.toBe("enough");
    }
    expect(await tica(dataset, options)).toEqual(expected);
  });

  test("a running job stops, whether aborted or failed by its listener", async () => {
    const square = new Matrix(3000, 3000);
    const seen = [];
    const onProgress = ({ fraction }) => seen.push(fraction);
    const signal = AbortSignal.timeout(1);
    await expect(dgemm(square, square, { signal, onProgress, threads: 1 })).rejects.toMatchObject({
      name: "TimeoutError",
    });
    expect(seen).not.toContain(1);

    let calls = 0;
    const failing = () => {
      if (calls++ > 0) throw new Error("listener");
    };
    await expect(dgemm(square, square, { onProgress: failing, threads: 1 })).rejects.toThrow(
      "listener",
    );
  });
});

describe("an input that changes", () => {
  test.each([false, true])("cut short, it gives an error (Fortran order: %s)", async (fortran) => {
    const file = writeNpy(scratch()("b1.npy"), inputs.b1, { fortran });
    const onProgress = ({ stage }) => stage === "projection" && truncateSync(file, 4096);
    await expect(analyze(tica, { b1: file }, { onProgress })).rejects.toMatchObject({
      code: "INPUT_CHANGED",
      message: expect.stringContaining(file),
    });
  });

  test("overwritten, it gives an error; renamed over, it does not matter", async () => {
    const path = scratch();
    const [kept, spoiled] = ["a.npy", "b.npy"].map((name) => writeNpy(path(name), inputs.b1));
    const [first, second] = [await openDataset({ b1: kept }), await openDataset({ b1: spoiled })];
    const expected = await tica(first);
    renameSync(writeNpy(path("c.npy"), inputs.b2), kept);
    writeNpy(spoiled, inputs.b2);
    expect(await tica(first)).toEqual(expected);
    await expect(tica(second)).rejects.toMatchObject({ code: "INPUT_CHANGED" });
  });

  test("closing during a run, or before, gives an error", async () => {
    const dataset = await openDataset({ b1: writeNpy(scratch()("b1.npy"), inputs.b1) });
    const onProgress = ({ stage }) => stage === "counting components" && dataset.close();
    await expect(tica(dataset, { onProgress })).rejects.toMatchObject({ code: "DATASET_CLOSED" });
    await expect(tica(dataset)).rejects.toMatchObject({ code: "DATASET_CLOSED" });
  });

  test.runIf(process.platform === "linux")(
    "no descriptor outlives close() or a failed open",
    async () => {
      const path = scratch();
      const files = {
        b1: writeNpy(path("b1.npy"), inputs.b1),
        b2: write(path("b2.tsv"), "id\ts1\nf1\t1\nf2\tx\n"),
      };
      const attempt = async () => {
        await analyze(tica, { b1: files.b1 });
        await expect(openDataset(files)).rejects.toMatchObject({ code: "NOT_A_NUMBER" });
        return readdirSync("/proc/self/fd").length;
      };
      const before = await attempt();
      await attempt();
      expect(await attempt()).toBeLessThanOrEqual(before);
    },
  );
});

describe("the host process", () => {
  test("exits cleanly in the middle of a job", () => {
    expectOutput(`square(3000); await pause(30); console.log("bye"); process.exit(0);`, "bye");
  });

  test("spawns a child in the middle of a job", () => {
    expectOutput(
      `const job = square(2000); await pause(10); spawnSync("true"); console.log(await job);`,
      2000,
    );
  });

  test("runs jobs in several workers at once, and terminates them in the middle of more", () => {
    const body = `
      if (!isMainThread) {
        parentPort.postMessage(await square(300));
        for (;;) await Promise.all([square(1500), square(5)]);
      }
      const results = await Promise.all([0, 5, 20, 60].map(async (delay) => {
        const worker = new Worker(new URL(import.meta.url));
        const [result] = await once(worker, "message");
        await pause(delay);
        await worker.terminate();
        return result;
      }));
      console.log(results.join(), await square(7));`;
    expectOutput(body, "300,300,300,300 7");
  });

  test.each([
    { OPENBLAS_CORETYPE: "Zen", OPENBLAS_L2_SIZE: "", OPENBLAS_NUM_THREADS: "64" },
    { OPENBLAS_CORETYPE: "Bulldozer", OPENBLAS_NUM_THREADS: "-3", OPENBLAS_VERBOSE: "2" },
  ])("is indifferent to %o", (env) => {
    expectOutput(`const job = square(900); spawnSync("true"); console.log(await job);`, 900, env);
  });
});

test.each([
  [Infinity, {}],
  [Infinity, { "proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "max 100000\n" }],
  [
    3,
    {
      "proc/self/cgroup": "0::/job/step\n",
      "sys/fs/cgroup/job/cpu.max": "250000 100000\n",
      "sys/fs/cgroup/job/step/cpu.max": "800000 100000\n",
    },
  ],
  [
    4,
    {
      "proc/self/cgroup": "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n",
      "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "400000\n",
      "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
    },
  ],
])("the cgroup's quota allows %s cores (case %#)", (cores, files) => {
  const path = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(path(name)), { recursive: true });
    write(path(name), content);
  }
  expect(cgroupCores(path())).toBe(cores);
});
