/* A page's figures as files, drawn without a browser. */

import { parse, View } from "vega";
import { compile } from "vega-lite";
import { type Figure, headingOf, toJson } from "./figure.js";
import { commonSpec, type Page } from "./page.js";

/** As the page first shows it. */
export async function svgOf(figure: Figure, page: Page): Promise<string> {
  const { spec, menus = [] } = figure;
  const chosen = menus.map(({ options, initial }) => options[initial].encoding);
  const encoding = chosen.length > 0 && { encoding: Object.assign({}, spec.encoding, ...chosen) };
  const whole = JSON.parse(
    toJson({ ...commonSpec(page), ...spec, ...encoding, title: headingOf(figure) }),
  );
  const view = new View(parse(compile(whole).spec), { renderer: "none" });
  try {
    return await view.toSVG();
  } finally {
    view.finalize();
  }
}
