// The rendering library, in one import. A value in an html`` template becomes a
// text node or an attribute, and is never parsed as markup.
import htm from "../lib/htm/htm.js";
import { h } from "../lib/preact/preact.js";

export { h, render } from "../lib/preact/preact.js";
export * from "../lib/preact/hooks.js";
export const html = htm.bind(h);
