/* usage: main.js DATA_FOLDER RESULT_FOLDER [PORT] */

import { memoryBudget } from "tensomics";
import { createService } from "./app.js";

const RUNNING = 4;

const [dataFolder, resultFolder, port = "8080"] = process.argv.slice(2);
if (!resultFolder) throw new Error("Give the folder of the data, and one for the results.");

const limits = { running: RUNNING, kept: 100, memory: memoryBudget() / RUNNING };
const app = await createService(dataFolder, resultFolder, limits);
console.log(await app.listen({ host: "127.0.0.1", port: Number(port) }));
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => app.close());
