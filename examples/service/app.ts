/* The routes. examples/README.md describes them. */

import { realpath } from "node:fs/promises";
import { resolve, sep } from "node:path";
import { PassThrough } from "node:stream";
import fastifyStatic from "@fastify/static";
import Fastify, { type FastifyInstance } from "fastify";
import { InputError } from "tensomics";
import { type Job, Jobs, type Limits, METHODS, type Order, type Status } from "./jobs.js";

const orderSchema = {
  type: "object",
  required: ["method", "blocks"],
  additionalProperties: false,
  properties: {
    method: { enum: Object.keys(METHODS) },
    blocks: { type: "object", minProperties: 1, additionalProperties: { type: "string" } },
    samples: { type: "string" },
    options: { type: "object" },
  },
};

type OfJob = { Params: { id: string; "*": string } };

function refusal(statusCode: number, message: string): Error {
  return Object.assign(new Error(message), { statusCode });
}

export async function createService(
  dataFolder: string,
  resultFolder: string,
  limits: Limits,
): Promise<FastifyInstance> {
  const app = Fastify({
    logger: { level: "error" },
    forceCloseConnections: true,
    ajv: { customOptions: { removeAdditional: false } },
  });
  const data = (await realpath(dataFolder)) + sep;

  const inData = async (name: string): Promise<string> => {
    const path = await realpath(resolve(data, name)).catch(() => "");
    if (path.startsWith(data)) return path;
    throw refusal(400, `The data folder has no ${JSON.stringify(name)}.`);
  };
  /** What a client can mend is told to it. Anything else is for the log. */
  const explain = (error: unknown): Status["error"] => {
    if (error instanceof InputError)
      return { code: error.code, message: error.message.replaceAll(data, "") };
    app.log.error(error);
    return { code: "INTERNAL", message: "The server's log has the cause." };
  };
  const jobs = new Jobs(resolve(resultFolder), limits, explain);
  const jobOf = ({ params }: { params: { id: string } }): Job => {
    const job = jobs.get(params.id);
    if (job) return job;
    throw refusal(404, "There is no such job.");
  };

  await app.register(fastifyStatic, { serve: false });
  app.addHook("preClose", () => jobs.cancelAll());
  // Any web page can reach loopback, under a name of its own that it points there.
  app.addHook("onRequest", async ({ hostname }) => {
    if (!["localhost", "127.0.0.1"].includes(hostname)) throw refusal(403, "Use localhost.");
  });

  app.post<{ Body: Order }>("/jobs", { schema: { body: orderSchema } }, async ({ body }, reply) => {
    const blocks = await Promise.all(
      Object.entries(body.blocks).map(async ([name, file]) => [name, await inData(file)]),
    );
    const samples = body.samples === undefined ? undefined : await inData(body.samples);
    const job = await jobs.submit({ ...body, blocks: Object.fromEntries(blocks), samples });
    if (!job) throw refusal(503, "Too many jobs are waiting.");
    return reply.code(202).send(job.status);
  });

  app.get<OfJob>("/jobs/:id", async (request) => jobOf(request).status);

  app.get<OfJob>("/jobs/:id/events", async (request, reply) => {
    const [job, events] = [jobOf(request), new PassThrough()];
    const send = (status: Status): void => {
      // A client that does not keep up misses some progress, and holds no memory.
      if (job.hasEnded || !events.writableNeedDrain)
        events.write(`data: ${JSON.stringify(status)}\n\n`);
      if (job.hasEnded) events.end();
    };
    job.on("status", send);
    events.on("close", () => job.off("status", send));
    send(job.status);
    return reply.type("text/event-stream").send(events);
  });

  app.delete<OfJob>("/jobs/:id", async (request, reply) => {
    const job = jobOf(request);
    job.cancel();
    return reply.code(202).send(job.status);
  });

  app.get<OfJob>("/jobs/:id/result/*", async (request, reply) => {
    const { status, folder } = jobOf(request);
    if (status.state !== "done") throw refusal(409, `The job is ${status.state}.`);
    return reply.sendFile(request.params["*"], folder);
  });
  return app;
}
