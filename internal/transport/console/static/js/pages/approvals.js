// Everything that waits for a person.
import { route } from "../api.js";
import { Proposal } from "../debate/verdict.js";
import { href, useResource } from "../hooks.js";
import { Empty, Head, Loaded, When } from "../parts.js";
import { html } from "../view.js";
import { councilName } from "./debates.js";

const waiting = "status=AwaitingApproval&pageSize=20";

// useGates is shared by this page and the count in the top bar.
export function useGates(ready) {
  const debates = useResource(ready && `/debates?${waiting}`, { every: 4000 });
  return { debates, total: debates.total ?? 0 };
}

export function Approvals({ gates: { debates, total }, templates }) {
  const shown = debates.data?.length ?? 0;
  return html`
    <${Head} title="Approvals" about="A run that waits here holds no worker." />
    <${Loaded} from=${debates}>
      ${(all) => all.filter((d) => d.pendingApproval).map((d) => html`
        <${Proposal} key=${d.debateId} path=${route`/debates/${d.debateId}`} gate=${d.pendingApproval}>
          <div>
            <h2><a dir="auto" href=${href(`/debates/${d.debateId}`)}>${d.label}</a></h2>
            <small>${councilName(templates, d.templateId)} · <${When} time=${d.createdAt} /></small>
          </div>
        <//>
      `)}
    <//>
    ${total > shown && html`<p class="muted">${total - shown} more will appear as these are decided.</p>`}
    ${debates.data && total === 0 && html`<${Empty} icon="inbox" title="Nothing is waiting for you">
      <p>A debate stops here when it was started with “Ask a person before the verdict”.</p>
    <//>`}
  `;
}
