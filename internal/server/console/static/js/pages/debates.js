// The list of debates. Its filters are in the URL.
import { route } from "../api.js";
import { Marks, Outcome } from "../debate/verdict.js";
import { count, number } from "../format.js";
import { go, href, useResource } from "../hooks.js";
import { Empty, Head, Loaded, Pager, pageSize, Status, statusFilter, Tabs, When } from "../parts.js";
import { html } from "../view.js";

export const councilName = (templates, id) => templates.find((t) => t.templateId === id)?.displayName ?? id;

export function Debates({ query, templates }) {
  const { status = "", templateId = "", page = 1 } = query;
  const debates = useResource(route`/debates?status=${status}&templateId=${templateId}&page=${page}&pageSize=${pageSize}`, { every: 3000 });
  const filter = (change) => go("/debates", { status, templateId, ...change });

  const none = status || templateId || page > 1
    ? html`<${Empty} icon="search" title="No debate matches"><a class="button" href="#/debates">Clear the filters</a><//>`
    : html`<${Empty} icon="talk" title="No debates yet">
        <p>Put a question to a council of models, and watch them argue it to a verdict.</p>
        <a class="button primary" href="#/new">Start the first debate</a>
      <//>`;

  return html`
    <${Head} title="Debates" about=${debates.data ? count(debates.total, "debate") : "\u00a0"} />
    <div class="filters">
      <${Tabs} label="Status" options=${statusFilter} value=${status} onChange=${(status) => filter({ status })} />
      <select name="templateId" aria-label="Council" value=${templateId} onChange=${({ target }) => filter({ templateId: target.value })}>
        <option value="">All councils</option>
        ${templates.map((t) => html`<option value=${t.templateId}>${t.displayName}</option>`)}
      </select>
    </div>
    <${Loaded} from=${debates}>
      ${(all) => (all.length ? html`<div class="card rows">${all.map((d) => html`<${Row} key=${d.debateId} debate=${d} templates=${templates} />`)}</div>` : none)}
    <//>
    <${Pager} path="/debates" query=${query} total=${debates.total} />
  `;
}

function Row({ debate: { debateId, label, templateId, status, verdict, tokenStats, createdAt }, templates }) {
  return html`<a class="row run" href=${href(`/debates/${debateId}`)}>
    <span class="what">
      <strong dir="auto">${label}</strong>
      <small>${councilName(templates, templateId)}${tokenStats?.totalTokens > 0 && ` · ${number(tokenStats.totalTokens)} tokens`}</small>
    </span>
    <span class="tags">${verdict && html`<${Marks} verdict=${verdict} /><${Outcome} verdict=${verdict} />`}</span>
    <${Status} of=${status} />
    <${When} time=${createdAt} />
  </a>`;
}
