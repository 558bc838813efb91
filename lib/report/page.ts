/* One file that holds a page, its figures' data and the code that draws them. */

import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { builtFile, version } from "../core/package.js";
import { headingOf, type Spec, THEME, toJson } from "./figure.js";
import { type Content, html, Markup } from "./markup.js";
import { STYLE } from "./style.js";

interface Section {
  readonly title: string;
  readonly content: Content;
}

export interface Page {
  readonly title: string;
  readonly subtitle: string;
  readonly sections: readonly (Section | undefined)[];
  /** Data that several figures name. */
  readonly datasets?: Readonly<Record<string, readonly object[]>>;
}

export function bodyOf({ title, subtitle, sections }: Page): Markup {
  const present = sections.flatMap((section) => (section?.content ? section : []));
  const idOf = (section: Section): string =>
    `section-${section.title.toLowerCase().replace(/\W+/g, "-")}`;
  return html`<h1>${title}</h1><p class="subtitle">${subtitle}</p>
<nav>${present.map((section) => html`<a href="#${idOf(section)}">${section.title}</a>`)}</nav>
${present.map((section) => html`<section id="${idOf(section)}"><h2>${section.title}</h2>${section.content}</section>\n`)}`;
}

/** What every specification of the page is completed with. */
export function commonSpec({ datasets = {} }: Page): Spec {
  return { config: THEME, datasets };
}

export async function documentOf(page: Page): Promise<string> {
  const body = bodyOf(page);
  const figures = body.figures.map((figure) => {
    const choices = (figure.menus ?? []).map(({ options }) =>
      options.map(({ encoding }) => encoding),
    );
    return [figure.id, { spec: figure.spec, choices, heading: headingOf(figure) }];
  });
  const drawings = toJson({
    common: commonSpec(page),
    figures: Object.fromEntries(figures),
  });
  const scripts = await readScripts();
  const hashes = scripts.map(
    (script) => `'sha256-${createHash("sha256").update(script).digest("base64")}'`,
  );
  // No other script runs, and nothing is fetched. Vega compiles its expressions, and so needs eval.
  const policy = `default-src 'none'; script-src ${hashes.join(" ")} 'unsafe-eval'; style-src 'unsafe-inline'; img-src data:`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="tensomics ${version}">
<title>${page.title}</title><link rel="icon" href="data:,"><style>${new Markup(STYLE)}</style></head>
<body><main>${body}<noscript><p>The figures need JavaScript.</p></noscript></main><div id="tip" hidden></div>
<script type="application/json" id="drawings">${new Markup(drawings.replaceAll("<", "\\u003c"))}</script>
${scripts.map((script) => new Markup(`<script type="module">${script}</script>\n`))}</body></html>
`.text;
}

/** Each library goes with its licence. */
async function readScripts(): Promise<string[]> {
  const libraries = ["vega", "vega-lite"].map(async (name) => {
    const build = dirname(createRequire(import.meta.url).resolve(name));
    const [licence, code] = await Promise.all(
      ["../LICENSE", `${name}.min.js`].map((file) => readFile(join(build, file), "utf8")),
    );
    return `/* ${name}\n${licence}*/\n${code.replace(/\/\/# sourceMappingURL=.*/, "")}`;
  });
  const own = readFile(builtFile("report/browser/page.js"), "utf8");
  return Promise.all([...libraries, own]);
}
