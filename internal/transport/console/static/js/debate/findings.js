// Findings, each beside the lines that it quotes.
import { tone, visible, words } from "../format.js";
import { Markdown } from "../markdown.js";
import { Card, Tag } from "../parts.js";
import { html, useMemo } from "../view.js";
import { excerpt, numbered } from "./excerpt.js";

export function Findings({ title = "Findings", findings, input }) {
  const any = findings.length > 0;
  const lines = useMemo(() => numbered((any && input) || []), [input, any]);
  const show = (finding) => html`<${Finding} finding=${finding} lines=${lines} />`;
  const verified = findings.filter((f) => f.verified);
  const unverified = findings.filter((f) => !f.verified);
  return html`
    <${Card} title=${title} class="list findings" aside=${verified.length > 0 && html`<small>Each quote was found in the source</small>`}>
      ${verified.length ? verified.map(show) : html`<p class="muted">No finding${unverified.length ? " could be verified" : " was raised"}.</p>`}
    <//>
    ${unverified.length > 0 && html`<${Card} title="Unverified" class="list findings unverified" aside=${html`<small>These quotes are not in the source</small>`}>
      ${unverified.map(show)}
    <//>`}
  `;
}

function Finding({ finding, lines }) {
  const { severity, verified, description, suggestion, also, location, quote } = finding;
  const shown = useMemo(() => excerpt(lines, finding), [lines, quote, location?.path, location?.line]);
  const seats = [["Raised", finding.raisedBy], ["Supported", finding.supportedBy], ["Challenged", finding.challengedBy], ["Upheld", finding.upheldBy]]
    .filter(([, roles]) => roles?.length)
    .map(([verb, roles]) => `${verb} by ${roles.map((role) => words(role)).join(", ")}.`);
  const place = location && `${location.path}${location.page ? `, page ${location.page}` : location.line ? `:${location.line}` : ""}`;

  return html`<article class="finding">
    <div>
      <div class="tags"><${Tag} tone=${verified ? tone(severity) : "plain"}>${severity}<//><small>${finding.id}</small></div>
      <${Markdown} text=${description} />
      ${also?.map((text) => html`<${Markdown} text=${text} class="muted" />`)}
      ${suggestion && html`<${Markdown} text=${suggestion} class="remedy" />`}
      <small>${seats.join(" ")}</small>
    </div>
    ${quote && html`<figure class="excerpt ${verified ? tone(severity) : "plain"}">
      <figcaption>${place ? visible(place) : "Not found"}${location?.removed && " (removed)"}</figcaption>
      ${shown.map(({ line, sign, text, quoted }) => html`<div class="line ${quoted ? "quoted" : ""}">
        <span>${line}</span><span>${sign}</span><code>${visible(text)}</code>
      </div>`)}
    </figure>`}
  </article>`;
}
