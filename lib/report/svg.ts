/* A page's figures as files, drawn without a browser. */

import { parse, View } from "vega";
import { compile } from "vega-lite";
import type { Figure } from "./figure.js";
import { commonSpec, type Page } from "./page.js";

/** As the page first shows it. */
export async function svgOf({ spec, menus = [] }: Figure, page: Page): Promise<string> {
  const chosen = menus.map(({ options, initial }) => options[initial].encoding);
  const encoding = chosen.length > 0 && { encoding: Object.assign({}, spec.encoding, ...chosen) };
  const whole = structuredClone({ ...commonSpec(page), ...spec, ...encoding });
  const view = new View(parse(compile(whole as never).spec), { renderer: "none" });
  try {
    return await view.toSVG();
  } finally {
    view.finalize();
  }
}
