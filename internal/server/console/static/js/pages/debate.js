// One debate: live while it runs, and with its verdict first once it has one.
import { create, download, route, send } from "../api.js";
import { Claims, Findings } from "../debate/findings.js";
import { claimsOf, emptyRecord, fold } from "../debate/record.js";
import { Rounds } from "../debate/rounds.js";
import { Citations, Dissent, Proposal, Risks, Verdict } from "../debate/verdict.js";
import { Votes } from "../debate/votes.js";
import { finished, tone } from "../format.js";
import { go, href, useAction, useResource } from "../hooks.js";
import { Button, Confirm, Failure, Head, Loaded, Reveal, Status, When } from "../parts.js";
import { Spent, Standing } from "../run.js";
import { useStream } from "../stream.js";
import { html, useEffect } from "../view.js";
import { councilName } from "./debates.js";

export function Debate({ id, templates }) {
  const path = route`/debates/${id}`;
  const debate = useResource(path, { every: 3000, until: finished });
  // The log's first page has the spec: the seats, the outcomes and the input.
  const log = useResource(debate.data && `${path}/events?pageSize=1`, { fixed: true });
  return html`<${Loaded} from=${debate}>
    ${() => html`<${Loaded} from=${log}>
      ${({ spec }) => html`<${Sitting} path=${path} debate=${debate.data} reload=${debate.reload} spec=${spec} templates=${templates} />`}
    <//>`}
  <//>`;
}

function Sitting({ path, debate, reload, spec, templates }) {
  const [record, link] = useStream(`${path}/stream?detail=tokens`, fold, emptyRecord);
  const speaking = record.rounds.length > 0;
  useEffect(() => void (finished(debate) || reload()), [record.changes, speaking]);

  const { seats, outcomes = [] } = spec.council;
  const council = {
    roles: seats.map((seat) => seat.role),
    outcomes,
    toneOf: (vote) => tone(outcomes.find((o) => o.name === vote)?.disposition),
  };
  const gate = debate.pendingApproval;
  const verdict = debate.verdict ?? gate?.proposed;
  const grounds = { rounds: record.rounds, spec, council };

  return html`
    <${Heading} path=${path} debate=${debate} templates=${templates} />
    <${Standing} noun="debate" run=${debate} link=${link} />
    ${debate.verdict && html`<${Verdict} debate=${debate} rounds=${record.rounds.length} />`}
    ${gate && html`<${Proposal} key=${gate.requestId} path=${path} gate=${gate} />`}
    ${verdict && html`<${Grounds} ...${grounds} verdict=${verdict} voting=${debate.voting} />`}
    <${Rounds} ...${grounds} status=${debate.status} link=${link} />
    ${!verdict && html`<${SoFar} ...${grounds} />`}
    <${Asked} spec=${spec} />
  `;
}

function Grounds({ verdict: { findings, risks, citations, dissent, moves }, voting, rounds, spec, council }) {
  const ballots = html`
    <${Votes} rounds=${rounds} council=${council} voting=${voting} moves=${moves} />
    <${Dissent} dissent=${dissent} council=${council} />
  `;
  if (!findings.length && !risks?.length && !citations.length) return html`<div class="abreast">${ballots}</div>`;
  return html`<div class="split">
    <div class="stack">
      ${findings.length > 0 && html`<${Findings} findings=${findings} input=${spec.input} />`}
      <${Risks} risks=${risks} />
      <${Citations} citations=${citations} />
    </div>
    <div class="stack">${ballots}</div>
  </div>`;
}

function SoFar({ rounds, spec, council }) {
  if (council.outcomes.length === 0 || !rounds[0]?.closed) return null;
  return html`<div class="split">
    <div class="stack"><${Claims} claims=${claimsOf(rounds)} input=${spec.input} /></div>
    <${Votes} rounds=${rounds} planned=${spec.rounds} council=${council} />
  </div>`;
}

function Heading({ path, debate, templates }) {
  const { debateId, status } = debate;
  const action = useAction();
  const retry = action.of(async () => go(`/debates/${(await create(`${path}/retry`)).debateId}`));
  const save = (format, extension) => action.of(() => download(`${path}/export/${format}`, `debate-${debateId}.${extension}`));
  const about = html`
    <${Status} of=${status} /><span>${councilName(templates, debate.templateId)}</span><${When} time=${debate.createdAt} />
    ${!debate.verdict && html`<${Spent} tokens=${debate.tokenStats} />`}
    ${debate.retryOf && html`<a href=${href(`/debates/${debate.retryOf}`)}>Goes on from an earlier debate</a>`}
  `;
  return html`
    <${Head} title=${debate.label} back="Debates" about=${about}>
      ${["Failed", "Cancelled"].includes(status) && html`<${Button} kind="primary" icon="retry" title="Keeps the answers already paid for" onClick=${retry}>Retry<//>`}
      ${finished(debate) && html`<${Button} icon="download" onClick=${save("markdown", "md")}>Markdown<//>`}
      ${debate.verdict && html`<${Button} icon="download" onClick=${save("sarif", "sarif")}>SARIF<//>`}
      ${!finished(debate) && html`<${Confirm} question="Cancel this debate?" detail="Its model calls stop. A retry keeps the answers given so far."
        answer="Cancel debate" onConfirm=${action.of(() => send("DELETE", path))}>Cancel<//>`}
    <//>
    <${Failure} error=${action.error} />
  `;
}

const Asked = ({ spec: { question, input = [], corpora = [] } }) => html`<${Reveal} class="card" summary="What the council was given">
  ${() => html`
    <p class="verbatim" dir="auto">${question}</p>
    <p class="tags">${corpora.map((c, i) => html`<a href=${href(`/corpora/${c.id}`)}>Corpus ${i + 1}</a>`)}</p>
    ${input.map(({ name, text }) => html`<figure class="excerpt"><figcaption>${name}</figcaption><pre tabindex="0">${text}</pre></figure>`)}
  `}
<//>`;
