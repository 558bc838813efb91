import { ccaMethod } from "./cca.js";
import { iclusterMethod } from "./icluster.js";
import { jiveMethod } from "./jive.js";
import { mciaMethod } from "./mcia.js";
import type { Method } from "./method.js";
import { parafacMethod } from "./parafac.js";
import { ticaMethod } from "./tica.js";
import { tpcaMethod } from "./tpca.js";

/** In the order of the CLI's help. */
const registered: readonly Method[] = [
  tpcaMethod,
  ticaMethod,
  mciaMethod,
  jiveMethod,
  parafacMethod,
  iclusterMethod,
  ccaMethod,
];

/** By name. */
export const methods: Readonly<Record<string, Method>> = Object.fromEntries(
  registered.map((method) => [method.name, method]),
);
