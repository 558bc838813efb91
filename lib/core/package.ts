import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

export const packageRoot: string = fileURLToPath(new URL("../..", import.meta.url));

export const version: string = createRequire(import.meta.url)("../../package.json").version;
