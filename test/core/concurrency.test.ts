import { availableParallelism } from "node:os";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { cca, icluster, jive, mcia, parafac, rmt, tica, tpca } from "../../lib/index.js";
import { dsyevd, Matrix } from "../../lib/linalg.js";
import { cellsOf, scratch, tableText, write, writeNpy } from "../support/files.js";
import { expectOutput, isSanitized, isThorough } from "../support/host.js";
import { analyze, planted } from "../support/matrices.js";

const { inputs } = planted({ features: 3000, samples: 40 });

test("eight analyses at once have the bits that each has alone", async () => {
  const path = scratch();
  const table = tableText(cellsOf(inputs.b1));
  const forms = [
    inputs,
    { b1: write(path("b1.tsv"), table), b2: writeNpy(path("b2.npy"), inputs.b2) },
    {
      b1: write(path("b1.tsv.gz"), gzipSync(table)),
      b2: writeNpy(path("b2f.npy"), inputs.b2, { fortran: true }),
    },
  ];
  const calls = [
    [rmt],
    [tpca],
    [tica, { algorithm: "jade" }],
    [mcia],
    [jive],
    [parafac, { components: 2 }],
    [icluster],
    [cca, { penalty: 0.3, components: 2 }],
  ].map(
    ([method, options], i) =>
      () =>
        analyze(method, forms[i % 3], options),
  );
  const alone = [];
  for (const call of calls) alone.push(await call());
  expect(await Promise.all(calls.map((call) => call()))).toEqual(alone);
});

test("a small analysis ends while large jobs hold every thread in one long task", async () => {
  const controller = new AbortController();
  const large = Matrix.build(2500, 2500, Math.atan2);
  const ended = [];
  const jobs = [];
  const onThePool = Array.from({ length: 2 * availableParallelism() }, () => {
    return new Promise((resolve) => {
      // The first report is of the stage, and later ones are of the running job.
      let reports = 0;
      const onProgress = () => ++reports > 1 && resolve();
      const job = dsyevd(large, { signal: controller.signal, onProgress });
      jobs.push(
        job.then(
          () => ended.push("large"),
          () => {},
        ),
      );
    });
  });
  await Promise.all(onThePool);
  await analyze(tica, inputs);
  expect(ended).toEqual([]);
  controller.abort();
  await Promise.all(jobs);
});

describe.runIf(isThorough && process.platform === "linux" && !isSanitized)(
  "a thousand analyses",
  () => {
    test("leave memory, mappings, descriptors and threads flat", () => {
      const body = `
      const folder = process.env.FOLDER;
      const simulation = await tensomics.simulate({ features: 400, samples: 20, noise: 1 });
      await tensomics.saveSimulation(simulation, folder + "/npy");
      await tensomics.saveSimulation(simulation, folder + "/tsv", { format: "tsv" });
      const forms = [simulation.blocks, ...["npy", "tsv"].map((form) => ({ a: \`\${folder}/\${form}/a.\${form}\`, b: \`\${folder}/\${form}/b.\${form}\` }))];
      const methods = ["tpca", "tica", "mcia", "jive", "parafac", "icluster", "cca"];
      const { signal } = new AbortController();
      async function analyze(i) {
        const dataset = await tensomics.openDataset(forms[i % 3], { signal });
        // Some are aborted, and some fail.
        const options = { components: i % 17 === 0 ? 99 : 2, signal: i % 11 === 0 ? AbortSignal.timeout(1) : signal, onProgress() {}, ...(i % 7 === 4 && { minGain: 1e-4 }) };
        const fit = await tensomics[methods[i % 7]](dataset, options).catch(() => {});
        if (fit && i % 25 === 0) await tensomics.predict((await tensomics.saveResult(fit, folder + "/out", { force: true }), folder + "/out"), dataset);
        dataset.close();
      }
      async function usage() {
        for (let round = 0; round < 3; round++) (gc(), await pause(20));
        const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
        const count = (path) => fs.readdirSync("/proc/self/" + path).length;
        const files = fs.readFileSync("/proc/self/maps", "utf8").split("\\n").filter((line) => /\\.npy|tensomics-/.test(line) && !/\\.node$/.test(line));
        return { heap: heapUsed / 1e6, arrays: arrayBuffers / 1e6, resident: rss / 1e6, mappings: files.length, descriptors: count("fd"), threads: count("task") };
      }
      for (let i = 0; i < 300; i++) await analyze(i);
      const before = await usage();
      for (let i = 0; i < 1000; i++) await analyze(i);
      const after = await usage();
      // What the allocator keeps for a while comes and goes. A leak stays.
      for (let round = 0; round < 3; round++) {
        for (let i = 0; i < 21; i++) await analyze(i);
        after.resident = Math.min(after.resident, (await usage()).resident);
      }
      const allowed = { heap: 2, arrays: 0.5, resident: 15, mappings: 0, descriptors: 0, threads: 0 };
      console.log(Object.keys(allowed).filter((name) => after[name] - before[name] > allowed[name]).map((name) => \`\${name}: \${before[name]} to \${after[name]}\`).join() || "flat");`;
      // Left to itself, glibc holds on to up to 64 MB that has been freed.
      expectOutput(body, "flat", { FOLDER: scratch()(), MALLOC_TRIM_THRESHOLD_: "1048576" });
    });
  },
);
