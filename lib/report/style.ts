export const STYLE = `
body { margin: 0; color: #1c1c1c; background: #fff; font: 16px/1.5 system-ui, Helvetica, Arial, sans-serif; }
main { max-width: 1120px; margin: 0 auto; padding: 24px 24px 96px; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.8em; line-height: 1.25; }
h2 { margin: 1.8em 0 0.6em; padding-bottom: 0.2em; border-bottom: 1px solid #d8d8d8; font-size: 1.35em; }
h3 { margin: 1.4em 0 0.4em; font-size: 1.05em; }
p, li { max-width: 52em; }
li { margin: 0.35em 0; }
a { color: #005a8f; }
.subtitle { margin: 0.2em 0 0.8em; color: #555; }
nav { display: flex; flex-wrap: wrap; gap: 0.2em 1.2em; font-size: 0.95em; }
.row { display: flex; flex-wrap: wrap; gap: 0 36px; align-items: flex-start; }
figure { width: min-content; min-width: min(330px, 100%); max-width: 100%; margin: 20px 0; break-inside: avoid; }
figure header { display: flex; flex-wrap: wrap; gap: 4px 14px; align-items: baseline; margin-bottom: 6px; font-size: 0.85em; }
figure h4 { flex: 1 1 0; min-width: 11em; margin: 0; font-size: 1.15em; }
figure label { white-space: nowrap; }
figure select { max-width: 13em; }
figcaption { color: #555; font-size: 0.85em; }
.plot, .wide { overflow-x: auto; }
figure:not([data-drawn]) .plot { min-height: 260px; }
button { padding: 1px 8px; border: 1px solid #bbb; border-radius: 4px; background: #fff; color: #444; font: inherit; cursor: pointer; }
table { margin: 10px 0; border-collapse: collapse; font-size: 0.88em; overflow-wrap: normal; }
th, td { padding: 3px 14px 3px 0; border-bottom: 1px solid #e8e8e8; text-align: left; vertical-align: top; }
th { border-bottom-color: #999; }
td { max-width: 28em; overflow-wrap: break-word; }
.n { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
details { margin: 8px 0; }
summary { cursor: pointer; }
details.component { margin: 0; padding: 8px 0; border-bottom: 1px solid #e8e8e8; }
#tip { position: fixed; max-width: 28em; padding: 4px 8px; border-radius: 4px; background: #222; color: #fff; font-size: 13px; pointer-events: none; }
@media (max-width: 900px) { figure { width: 100%; } .plot svg { max-width: 100%; height: auto; } }
@media print { nav, button { display: none; } }
`;
