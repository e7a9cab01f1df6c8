// The form that answers an approval gate.
import { send } from "./api.js";
import { useAction, useFields } from "./hooks.js";
import { Button, Failure, Field } from "./parts.js";
import { html } from "./view.js";

export const decisions = { APPROVE: "Approved", STEER: "Steered", REJECT: "Rejected" };

// The request's id goes with the answer, so that a stale page never opens a later gate.
export function Decide({ path, requestId, hint, children }) {
  const { values, bind } = useFields({ note: "" });
  const action = useAction();
  const note = values.note.trim();
  const answer = (decision) =>
    action.of(async ({ detail: clicks }) => {
      // The second half of a double click may land on the gate that took the first one's place.
      if (clicks < 2) await send("POST", `${path}/approve`, { decision, requestId, steeringNote: note || undefined });
    });

  return html`<div class="decide">
    <${Field} label="Note" hint=${hint}><textarea rows="2" ...${bind("note")} /><//>
    <${Failure} error=${action.error} />
    <div class="actions" aria-busy=${action.busy}>
      <${Button} kind=${note ? "" : "primary"} icon="check" onClick=${answer("APPROVE")}>Approve<//>
      <${Button} kind=${note ? "primary" : ""} icon="flow" disabled=${!note} title="Approve, and pass on the note" onClick=${answer("STEER")}>Steer<//>
      <${Button} kind="danger" icon="cross" onClick=${answer("REJECT")}>Reject<//>
    </div>
    <small>${children}</small>
  </div>`;
}
