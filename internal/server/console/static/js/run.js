// What the pages of debates and of sessions have in common.
import { count, dollars, number, sentence } from "./format.js";
import { Note } from "./parts.js";
import { html } from "./view.js";

export const Spent = ({ tokens }) =>
  tokens?.totalTokens > 0 && html`<span>${count(tokens.totalTokens, "token")}${tokens.cachedInputTokens > 0 && ` (${number(tokens.cachedInputTokens)} cached)`}${tokens.costUsd > 0 && `, ${dollars(tokens.costUsd)}`}</span>`;

// Standing says why a run is not moving, or did not finish.
export const Standing = ({ noun, link, run: { status, errorMessage, waitingOn, warnings } }) => html`
  ${link === "cut" && html`<${Note} role="status" id="cut" title="Reconnecting.">The live view is cut off, and will go on where it stopped.<//>`}
  ${status === "Pending" && html`<${Note} tone="info" title="In the queue.">It goes on when a <a href="#/queue">worker</a> is free.<//>`}
  ${status === "Failed" && html`<${Note} tone="bad" role="alert" title="The ${noun} failed.">${sentence(errorMessage)}<//>`}
  ${status === "Cancelled" && html`<${Note} title="The ${noun} was cancelled." />`}
  ${waitingOn && html`<${Note} role="status" title="Held up.">${waitingOn}<//>`}
  ${warnings?.map((warning) => html`<${Note}>${sentence(warning)}<//>`)}
`;
