import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { get } from "node:http";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createService } from "../examples/service/app.js";
import { tica, topFeatures } from "../lib/index.js";
import { cliPath, root, scratch, write, writeNpy } from "./support/files.js";
import { started } from "./support/host.js";
import { analyze, planted } from "./support/matrices.js";

const { inputs } = planted();
const fit = await analyze(tica, inputs);
const order = { method: "tica", blocks: { b1: "b1.npy", b2: "b2.npy" } };
const endless = { ...order, method: "parafac", options: { components: 9, starts: 10_000 } };

function dataFolder() {
  const path = scratch();
  mkdirSync(path("my data"));
  for (const [name, block] of Object.entries(inputs))
    writeNpy(path("my data", `${name}.npy`), block);
  return path;
}

function clientOf(address) {
  const call = (route, init) => fetch(`${address}/jobs${route}`, init);
  const post = (body) =>
    call("", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  return {
    call,
    post,
    submit: async (body) => (await (await post(body)).json()).id,
    events: async (id) =>
      (await (await call(`/${id}/events`)).text())
        .split("\n\n")
        .slice(0, -1)
        .map((event) => JSON.parse(event.slice(6))),
  };
}

async function serving(limits = {}) {
  const path = dataFolder();
  const app = await createService(path("my data"), path("results"), {
    running: 1,
    kept: 3,
    memory: 1e9,
    ...limits,
  });
  onTestFinished(() => app.close());
  const address = await app.listen({ host: "127.0.0.1", port: 0 });
  return { path, address, ...clientOf(address) };
}

describe("the service", () => {
  test("runs a job, tells its progress, and serves its result", async () => {
    const { submit, events, call } = await serving();
    const [blocker, id] = [await submit(endless), await submit(order)];
    const stream = await call(`/${id}/events`);
    expect((await call(`/${id}/result/scores.tsv`)).status).toBe(409);
    await call(`/${blocker}`, { method: "DELETE" });
    const text = await stream.text();
    expect(text).toMatch(/"waiting".*"stage":"covariance".*"stage":"saving".*"done"/s);
    expect(await events(blocker)).toMatchObject([{ state: "cancelled" }]);
    expect(await (await call(`/${id}/result/result.json`)).json()).toMatchObject({
      varianceExplained: fit.varianceExplained,
    });
    expect((await call(`/${id}/result/report.html`)).headers.get("content-type")).toMatch(
      /text\/html/,
    );
    expect((await call(`/${id}/result/loadings/b1.npy`)).status).toBe(200);
  });

  test("tells a client what to mend, without its folders", async () => {
    const { submit, events, path } = await serving({ memory: 1e6 });
    write(path("my data/bad.tsv"), "id\ts1\ts2\nf1\t1\t2\nf2\t1\tx\n");
    const errorOf = async (body) => (await events(await submit(body))).at(-1).error;
    expect(await errorOf({ ...order, blocks: { a: "bad.tsv" } })).toEqual({
      code: "NOT_A_NUMBER",
      message: expect.stringMatching(/^bad.tsv, line 3/),
    });
    expect(await errorOf({ ...order, options: { rank: 2 } })).toMatchObject({
      code: "UNKNOWN_OPTION",
    });
    expect(
      await errorOf({ ...order, method: "icluster", options: { clusters: 9, maxMemory: 1e12 } }),
    ).toMatchObject({ code: "LIMIT_EXCEEDED" });
  });

  test("keeps clients to its own folders and its own name", async () => {
    const { post, submit, events, call, path, address } = await serving();
    symlinkSync(write(path("private.tsv"), "text"), path("my data/link.tsv"));
    for (const file of ["../private.tsv", path("private.tsv"), "link.tsv", "-"])
      expect((await post({ ...order, samples: file })).status).toBe(400);
    expect((await post({ ...order, method: "convert" })).status).toBe(400);
    const id = await submit(order);
    await events(id);
    expect((await call(`/${id}/result/..%2f..%2fprivate.tsv`)).ok).toBe(false);
    expect((await call("/other")).status).toBe(404);
    const [response] = await once(
      get(`${address}/jobs/${id}`, { headers: { host: "elsewhere.example" } }),
      "response",
    );
    expect(response.resume().statusCode).toBe(403);
  });

  test("holds only so many jobs", async () => {
    const { post, submit, events, call, path } = await serving();
    const first = await submit(order);
    await events(first);
    for (let count = 0; count < 3; count++) await submit(endless);
    expect([
      (await post(order)).status,
      (await call(`/${first}`)).status,
      readdirSync(path("results")),
    ]).toEqual([503, 404, []]);
  });

  describe("as a program", () => {
    beforeAll(() =>
      expect(spawnSync("npx", ["tsc", "--project", "examples"], { cwd: root }).status).toBe(0),
    );

    test("listens on loopback, and ends cleanly in the middle of a job", async () => {
      const path = dataFolder();
      const child = started([
        join(root, "build/examples/service/main.js"),
        path("my data"),
        path("results"),
        "0",
      ]);
      const address = `${await once(child.stdout, "data")}`.trim();
      expect(address).toMatch(/^http:\/\/127\.0\.0\.1:/);
      const { submit, call } = clientOf(address);
      const stream = await call(`/${await submit(endless)}/events`);
      const exit = once(child, "exit");
      child.kill("SIGTERM");
      expect([await stream.text(), await exit]).toEqual([
        expect.stringMatching(/"cancelled"\}\n\n$/),
        [0, null],
      ]);
    });
  });
});

test.for([
  [process.env.PYTHON ?? "python3", "from_python.py"],
  ["Rscript", "from_r.R"],
])("%s drives the command by %s", async ([program, script], { skip }) => {
  skip(!process.env.TENSOMICS_REQUIRE_SHARED && spawnSync(program, ["--version"]).status !== 0);
  const path = dataFolder();
  symlinkSync(cliPath, path("tensomics"));
  const env = { ...process.env, PATH: path() + delimiter + process.env.PATH };
  const blocks = ["b1", "b2"].map((name) => `${name}=${path("my data", `${name}.npy`)}`);
  const run = () =>
    spawnSync(program, [join(root, "examples", script), "tica", path("it's $HOME"), ...blocks], {
      env,
      encoding: "utf8",
    });
  const { rows } = await topFeatures(fit, { top: 1, only: ["1"] });
  const lines = [
    ...fit.componentNames.map((name, k) => `${name} ${fit.varianceExplained[k].toFixed(4)}`),
    ...rows.map(({ block, feature }) => `${block} ${feature}`),
  ];
  expect(run()).toMatchObject({ status: 0, stdout: `${lines.join("\n")}\n` });
  expect(run()).toMatchObject({ status: 1, stderr: expect.stringContaining("OUTPUT_EXISTS") });
});
