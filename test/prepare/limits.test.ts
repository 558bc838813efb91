import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { cgroupMemory } from "../../lib/core/machine.js";
import {
  cca,
  cluster,
  icluster,
  jive,
  mcia,
  openDataset,
  parafac,
  rmt,
  tica,
  tpca,
} from "../../lib/index.js";
import { cli, cliPath, npyHeader, scratch, write, writeNpy } from "../support/files.js";
import { isSanitized } from "../support/host.js";
import { analyze, mapBlocks, pick, planted, range } from "../support/matrices.js";
import { fitOf } from "../support/study.js";

const { inputs } = planted({ features: 300, samples: 400 });

describe("a job that is over its budget", () => {
  test.each([rmt, tpca, tica, mcia, jive, parafac, icluster, cca])(
    "is refused before any pass, with what would fit: %o",
    async (method) => {
      const stages = [];
      const options = {
        maxMemory: 4e6,
        threads: 1,
        ...(method !== rmt && { components: 2 }),
        ...(method === jive && { individual: 1 }),
      };
      const error = await analyze(method, inputs, {
        ...options,
        onProgress: ({ stage }) => stages.push(stage),
      }).catch((own) => own);
      expect([error.code, stages]).toEqual(["LIMIT_EXCEEDED", []]);
      const most = Number(
        /needs about .* and may use 4 MB\. It would fit with (\d+) samples/.exec(error.message)[1],
      );
      const withSamples = (count) =>
        analyze(
          method,
          mapBlocks(inputs, (block) => pick(block, range(300), range(count))),
          options,
        );
      await expect(withSamples(most + 1)).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
      expect((await withSamples(most)).options).not.toHaveProperty("maxMemory");
    },
  );

  test("is refused once RMT has chosen more samples than fit", async () => {
    const tall = planted({ features: 20_000, samples: 30, sources: 8 }).inputs;
    await expect(analyze(tica, tall, { maxMemory: 4e6, threads: 1 })).rejects.toThrow(
      /8 components, needs.*or with \d components?\./,
    );
  });

  test("is refused at a copy, or at a tree", async () => {
    const values = new Float64Array(1e6);
    await expect(
      openDataset({ a: { values, shape: [1e4, 100] } }, { maxMemory: 4e6 }),
    ).rejects.toThrow(/5,000 features.*SharedArrayBuffer/);
    await expect(
      cluster(fitOf({ a: [[1]] }, { scores: [range(3000)] }), { maxMemory: 4e6 }),
    ).rejects.toThrow(/k-means/);
  });

  test.each([
    ["4M", /may use 4 MB/],
    ["0.004 GB", /may use 4 MB/],
    ["4MiB", /may use 4.19 MB/],
    ["lots", /cannot be "lots"/],
  ])("is refused by the command, at --max-memory %s", (size, message) => {
    const path = scratch();
    const run = cli(
      "tica",
      `a=${writeNpy(path("a.npy"), inputs.b1)}`,
      "--max-memory",
      size,
      "--out",
      path("out"),
    );
    expect(run).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });
});

test.each([
  [Infinity, { "proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n" }],
  [
    2e9,
    {
      "proc/self/cgroup": "0::/job/step\n",
      "sys/fs/cgroup/job/memory.max": "2000000000\n",
      "sys/fs/cgroup/job/step/memory.max": "max\n",
    },
  ],
  [
    5e8,
    {
      "proc/self/cgroup": "4:memory:/docker/abc\n",
      "sys/fs/cgroup/memory/memory.limit_in_bytes": "500000000\n",
    },
  ],
])("the cgroup allows %d bytes", (bytes, files) => {
  const path = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(path(name)), { recursive: true });
    write(path(name), content);
  }
  expect(cgroupMemory(path())).toBe(bytes);
});

describe.runIf(process.platform === "linux" && !isSanitized)(
  "with 3 GB of addresses and 10 s of processor time",
  () => {
    const capped = (...args) =>
      spawnSync(
        "sh",
        [
          "-c",
          'ulimit -v 3000000; ulimit -t 10; exec "$@"',
          "sh",
          process.execPath,
          cliPath,
          ...args,
          "--out",
          scratch()("out"),
        ],
        { encoding: "utf8" },
      );
    const file = (name, content) => `a=${write(scratch()(name), content)}`;
    const zeros = (rows, columns) =>
      Buffer.concat([npyHeader([rows, columns]), Buffer.alloc(8 * rows * columns)]);

    test("a job that fits is done", () => {
      expect(capped("tica", `a=${writeNpy(scratch()("a.npy"), inputs.b1)}`)).toMatchObject({
        status: 0,
      });
    });

    test.each([
      [
        "more components than fit",
        () => [file("a.npy", zeros(3, 400_000)), "--max-memory", "100M"],
        /LIMIT_EXCEEDED.*would fit with [\d,]+ samples/,
      ],
      [
        "too many components for JADE",
        () => [file("a.npy", zeros(3, 200)), "--band", "full", "--components", "101"],
        /LIMIT_EXCEEDED.*those of 100/,
      ],
      ["an endless line", () => [file("a.tsv", Buffer.alloc(70e6, "x"))], /LIMIT_EXCEEDED.*64 MiB/],
      [
        "a .npy that declares a petabyte",
        () => [file("a.npy", npyHeader([1e9, 1e5]))],
        /TRUNCATED_FILE/,
      ],
      [
        "a .mtx that declares too many rows",
        () => [
          file("a.mtx", "%%MatrixMarket matrix coordinate real general\n2000000000 5 1\n1 1 1\n"),
        ],
        /LIMIT_EXCEEDED/,
      ],
      [
        "a .mtx that declares too many values",
        () => [
          file(
            "a.mtx",
            "%%MatrixMarket matrix coordinate real general\n30000 30000 400000000\n1 1 1\n",
          ),
        ],
        /LIMIT_EXCEEDED/,
      ],
    ])("%s is refused", (_, args, message) => {
      expect(capped("tica", ...args())).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(message),
      });
    });
  },
);
