import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { codecsWithin } from "../../lib/formats/parquet/codecs.js";
import { scratch, write } from "../support/files.js";
import { expectOutput } from "../support/host.js";
import { ids, range } from "../support/matrices.js";
import { read } from "../support/read.js";

const fileOf = (content) => write(scratch()("cut.parquet"), content);

describe("Parquet", () => {
  const fixture = (name) =>
    fileURLToPath(new URL(`../fixtures/parquet/${name}.parquet`, import.meta.url));
  const expected = {
    values: range(7).map((i) =>
      [1, 2, 3].map((j) => (i === 2 && j === 2 ? Number.NaN : i + j / 8)),
    ),
    featureIds: range(7).map((i) => `cg0000000${i}`),
    sampleIds: ids("S", 3),
  };

  test.each(["pandas", "samples-in-rows", "polars", "groups", "filtered", "codecs"])(
    "%s",
    async (name) => {
      expect(await read(fixture(name))).toEqual(expected);
    },
  );

  test("64-bit integers and nulls", async () => {
    expect((await read(fixture("int"))).values).toEqual([
      [1, Number.NaN],
      [2 ** 40, 3],
    ]);
  });

  test("faults are named", async () => {
    await expect(read(fixture("infinite"))).rejects.toMatchObject({
      code: "INFINITE_VALUE",
      place: { feature: "cg00000003", sample: "S1" },
    });
    await expect(
      read(fileOf(readFileSync(fixture("pandas")).subarray(0, -100))),
    ).rejects.toMatchObject({ code: "TRUNCATED_FILE" });
    await expect(read(fixture("groups"), { dataColumns: ["gene"] })).rejects.toMatchObject({
      code: "NOT_A_NUMBER",
    });
  });

  test("a repeated column is refused, even with a rule for replicates", async () => {
    await expect(read(fixture("repeated"), { replicates: "mean" })).rejects.toMatchObject({
      code: "DUPLICATE_ID",
      place: { column: 3 },
    });
  });

  test.each(["ZSTD", "GZIP", "BROTLI", "SNAPPY", "LZ4_RAW"])(
    "%s takes no memory for a page that declares too much",
    (codec) => {
      for (const length of [-1, 2 ** 31 - 1])
        expect(() => codecsWithin(1e9)[codec](Uint8Array.of(1), length)).toThrow(/memory budget/);
    },
  );
});

test("an abort ends the thread that decodes", async () => {
  const file = fileURLToPath(new URL("../fixtures/parquet/pandas.parquet", import.meta.url));
  await expect(read(file, { signal: AbortSignal.timeout(5) })).rejects.toMatchObject({
    name: "TimeoutError",
  });
});

test.runIf(process.platform === "linux")("aborts at any moment leave no descriptor open", () => {
  const body = `
    const open = (signal) => tensomics.openDataset({ a: process.env.FILE }, { signal }).then((data) => data.close(), () => {});
    const count = () => fs.readdirSync("/proc/self/fd").length;
    const began = performance.now();
    await open();
    const [time, before] = [performance.now() - began, count()];
    for (let i = 1; i < 12; i++) await open(AbortSignal.timeout(Math.round((time * i) / 12)));
    process.on("exit", () => console.log(count() - before));`;
  expectOutput(body, 0, {
    FILE: fileURLToPath(new URL("../fixtures/parquet/groups.parquet", import.meta.url)),
  });
});
