/* HTML in which a user's text cannot become markup: whatever is not itself `Markup` is escaped. */

import { htmlEscape } from "escape-goat";
import { printable } from "../core/words.js";
import type { Figure } from "./figure.js";

export class Markup {
  constructor(
    readonly text: string,
    /** Those that it has a place for. */
    readonly figures: readonly Figure[] = [],
  ) {}
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

export function html(pieces: TemplateStringsArray, ...contents: readonly Content[]): Markup {
  const figures: Figure[] = [];
  const textOf = (content: Content): string => {
    if (content instanceof Markup) {
      figures.push(...content.figures);
      return content.text;
    }
    if (typeof content === "object" && content) return content.map(textOf).join("");
    return content || content === 0 ? htmlEscape(printable(`${content}`)) : "";
  };
  return new Markup(pieces.map((piece, i) => piece + textOf(contents[i])).join(""), figures);
}

export function bullets(items: readonly Content[]): Content {
  return items.length > 0 && html`<ul>${items.map((item) => html`<li>${item}</li>`)}</ul>`;
}

/** Columns of numbers are aligned on the right. */
export function table(
  header: readonly string[],
  rows: readonly (readonly (string | number)[])[],
): Content {
  const isNumeric = header.map((_, c) => rows.every((row) => /^[-−∞\d.,%e+]*$/.test(`${row[c]}`)));
  const cells = (row: readonly (string | number)[], tag: string): Content =>
    html`<tr>${row.map((cell, c) => html`<${tag}${isNumeric[c] && html` class="n"`}>${cell}</${tag}>`)}</tr>`;
  return (
    rows.length > 0 &&
    html`<div class="wide"><table><thead>${cells(header, "th")}</thead><tbody>${rows.map((row) => cells(row, "td"))}</tbody></table></div>`
  );
}

export function folded(summary: Content, content: Content): Content {
  return content && html`<details><summary>${summary}</summary>${content}</details>`;
}

/** Its place on the page. The page's script draws it. */
export function show(figure: Figure | undefined | false): Content {
  if (!figure) return undefined;
  const { id, title, caption, menus = [] } = figure;
  const selects = menus.map(
    ({ label, options, initial }) =>
      html`<label>${label} <select>${options.map((option, i) => html`<option${i === initial && " selected"}>${option.label}</option>`)}</select></label>`,
  );
  const { text } =
    html`<figure id="${id}"><header><h4>${title}</h4>${selects}<button type="button">Save SVG</button></header><div class="plot" role="img" aria-label="${title}"></div><figcaption>${caption}</figcaption></figure>`;
  return new Markup(text, [figure]);
}

export function sideBySide(figures: readonly (Figure | undefined | false)[]): Content {
  return figures.some(Boolean) && html`<div class="row">${figures.map(show)}</div>`;
}
