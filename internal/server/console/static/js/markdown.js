// Markdown from a model or a user. Only marked's lexer is used: each token becomes
// an element made here, raw HTML is shown as text, and an image is never loaded.
import { Lexer } from "../lib/marked/marked.js";
import { visible } from "./format.js";
import { h, html, useMemo } from "./view.js";

// Past these, a text is shown as it was written, so that no reply can hang the page.
const maxLength = 50_000;
const maxDepth = 24;

export function Markdown({ text = "", class: extra = "" }) {
  const nodes = useMemo(() => parse(text), [text]);
  return html`<div class="prose ${extra}" dir="auto">${nodes}</div>`;
}

function parse(text) {
  try {
    if (text.length <= maxLength) return all(Lexer.lex(text, { gfm: true, breaks: true }), 0);
  } catch {
    // It nests too deeply.
  }
  return html`<p class="verbatim">${text}</p>`;
}

const all = (tokens, depth) => tokens.map((token) => (depth > maxDepth ? token.raw : one(token, depth + 1)));

function one(token, depth) {
  const inner = ({ tokens } = token) => all(tokens, depth);
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "text":
      return token.tokens ? inner() : unescape(token.text);
    case "escape":
      return token.text;
    case "paragraph":
      return h("p", null, inner());
    case "heading": // below the page's own
      return h(`h${Math.min(token.depth + 3, 6)}`, null, inner());
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, inner());
    case "br":
    case "hr":
      return h(token.type);
    case "codespan":
      return h("code", null, visible(token.text));
    case "code":
      return html`<pre><code>${visible(token.text)}</code></pre>`;
    case "list":
      return h(token.ordered ? "ol" : "ul", { start: token.start || null }, token.items.map((item) => h("li", null, inner(item))));
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table": {
      const row = (tag, cells) => h("tr", null, cells.map((cell) => h(tag, null, inner(cell))));
      return html`<table><thead>${row("th", token.header)}</thead><tbody>${token.rows.map((cells) => row("td", cells))}</tbody></table>`;
    }
    case "link":
      return link(token.href, inner());
    case "image":
      return link(token.href, `[image: ${token.text || token.href}]`);
    default:
      return h(token.block ? "p" : "span", { class: "verbatim" }, token.raw);
  }
}

function link(href, content) {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return content;
  return html`<a href=${href} title=${href} target="_blank" rel="noopener noreferrer">${content}</a>`;
}

const entities = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" };
const unescape = (text) => text.replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (_, name) => entities[name]);
