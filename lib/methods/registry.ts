import { ccaMethod } from "./cca/method.js";
import { iclusterMethod } from "./icluster/method.js";
import { jiveMethod } from "./jive/method.js";
import { mciaMethod } from "./mcia/method.js";
import type { Method } from "./method.js";
import { parafacMethod } from "./parafac/method.js";
import { ticaMethod } from "./tensor/tica.js";
import { tpcaMethod } from "./tensor/tpca.js";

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
