// Where a finding stands, in the words of the server's other outputs.
import { tone, visible } from "../format.js";
import { Tag } from "../parts.js";
import { html } from "../view.js";

// A finding that the first engine stored has no status. It blocked if it was verified and upheld.
export const ended = ({ status }) => Boolean(status) && status !== "Open";
export const blocks = (f) => Boolean(f.status ? f.blocking : f.verified && f.upheldBy?.length);

export function placeOf({ quote, location: { path, page, line, oldLine = line, removed, ambiguous } = {} }) {
  const within = page ? `, page ${page}` : oldLine ? `:${oldLine}` : "";
  const marks = [removed && "removed", ambiguous && "ambiguous", !quote && "whole file"].filter(Boolean);
  return visible([`${path}${within}`, ...marks.map((mark) => `(${mark})`)].join(" "));
}

// A finding that has ended leads with its status, and its severity loses its colour.
export function FindingTags({ finding, children }) {
  const { id, severity, status, verified } = finding;
  return html`<div class="tags">
    <strong>${id}</strong>
    ${ended(finding)
      ? html`<${Tag}>${status}<//><small>was ${severity}</small>`
      : html`<${Tag} tone=${tone(severity)}>${severity}<//>${status && html`<${Tag} tone="plain outline">${status}<//>`}`}
    ${blocks(finding) && html`<${Tag} tone="bad solid">Blocking<//>`}
    ${!verified && html`<${Tag} tone="plain outline">Unverified<//>`}
    ${children}
  </div>`;
}

// A claim is one member's word, so it is never drawn as a verdict's finding is.
export const Claimed = ({ claim: { severity, verified } }) =>
  html`<${Tag} tone="${tone(severity)} outline">Claimed ${severity}${!verified && ", unverified"}<//>`;
