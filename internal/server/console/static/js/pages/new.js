// Starts a debate.
import { create } from "../api.js";
import { attachments, inputData, readFile, withFile } from "../files.js";
import { bytes, count, tone, words } from "../format.js";
import { go, useAction, useFields, useResource } from "../hooks.js";
import { Icon } from "../icons.js";
import { Avatar, Button, Card, Failure, Field, FilePicker, Head, Tag } from "../parts.js";
import { html, useLayoutEffect, useRef } from "../view.js";

const blank = { question: "", pasted: "", files: [], corpusIds: [] };

// What has been typed outlasts a visit to another page.
let draft = { ...blank, templateId: "general", maxRounds: "", tokenBudget: "", approval: "Never" };

export function NewDebate({ templates }) {
  const form = useFields(draft);
  const { values, set, bind } = form;
  const template = templates.find((t) => t.templateId === values.templateId) ?? templates[0];
  const action = useAction();
  const question = useRef(null);
  useLayoutEffect(() => void (draft = values), [values]);
  useLayoutEffect(() => question.current.focus({ preventScroll: true }), []);

  const start = action.of(async () => {
    const optional = (text) => (text === "" ? undefined : Number(text));
    const { debateId } = await create("/debates/async", {
      templateId: template.templateId,
      question: values.question,
      inputData: inputData(values.pasted, values.files),
      attachments: attachments(values.files),
      corpusIds: values.corpusIds,
      options: { maxRounds: optional(values.maxRounds), tokenBudget: optional(values.tokenBudget), approval: values.approval },
    });
    draft = { ...values, ...blank };
    go(`/debates/${debateId}`);
  });

  return html`
    <${Head} title="New debate" about="Choose a council, ask your question, and give it something to read." />
    <form class="stack" onSubmit=${start}>
      <div class="choices" role="radiogroup" aria-label="Council">
        ${templates.map((t) => html`<label class="choice">
          <input type="radio" name="templateId" value=${t.templateId} checked=${t === template} onChange=${() => set({ templateId: t.templateId })} />
          <strong>${t.displayName}</strong>
          <span class="muted">${t.description}</span>
        </label>`)}
      </div>
      <div class="split">
        <${Card} class="stack">
          <${Field} label="Question">
            <textarea ref=${question} rows="2" required placeholder="Is this safe to merge?" ...${bind("question")} />
          <//>
          <${Field} label="What the council should read" hint="Optional: a diff, a contract, a design">
            <textarea class="code" rows="9" spellcheck=${false} placeholder="Paste text here" ...${bind("pasted")} />
          <//>
          <${Attachments} files=${values.files} onChange=${(files) => set({ files })} />
        <//>
        <${Card} title=${template.displayName} class="stack">
          <${Council} template=${template} />
          <${Options} template=${template} form=${form} />
          <${Failure} error=${action.error} />
          <${Button} type="submit" kind="primary large" aria-busy=${action.busy}>Start debate <kbd class="wide-only">Ctrl ↵</kbd><//>
        <//>
      </div>
    </form>
  `;
}

function Attachments({ files, onChange }) {
  const action = useAction();
  const add = (chosen) =>
    action.of(async () => {
      const read = await Promise.all(chosen.map(readFile));
      onChange(read.reduce(withFile, files));
    })();
  return html`
    <${FilePicker} onFiles=${add}><strong>Attach text, PDF or Word files</strong>, or drop them here<//>
    <${Failure} error=${action.error} />
    ${files.map((file) => html`<div class="attachment" key=${file.name}>
      <${Icon} name="file" /><span class="grow">${file.name}</span><small>${bytes(file.size)}</small>
      <${Button} kind="quiet" icon="cross" aria-label="Remove ${file.name}" onClick=${() => onChange(files.filter((f) => f !== file))} />
    </div>`)}
  `;
}

const Council = ({ template: { memberRoles, outcomes, dispositions } }) => html`
  <ul class="roster">${memberRoles.map((role) => html`<li><${Avatar} role=${role} roles=${memberRoles} />${words(role)}</li>`)}</ul>
  ${outcomes?.length > 0 && html`<div class="tags">${outcomes.map((o) => html`<${Tag} tone=${tone(dispositions[o])}>${words(o)}<//>`)}</div>`}
`;

function Options({ template, form: { values, set, bind } }) {
  const corpora = useResource(template.ragEnabled && "/corpora");
  const toggle = (id, on) => set({ corpusIds: [...values.corpusIds.filter((other) => other !== id), ...(on ? [id] : [])] });
  // A corpus that was deleted since it was ticked could not be unticked.
  useLayoutEffect(() => {
    if (corpora.data) set({ corpusIds: values.corpusIds.filter((id) => corpora.data.some((c) => c.corpusId === id)) });
  }, [corpora.data]);

  return html`
    <div class="pair">
      <${Field} label="Rounds"><input type="number" min="1" max="20" placeholder=${template.defaultMaxRounds} ...${bind("maxRounds")} /><//>
      <${Field} label="Token budget"><input type="number" min="1" placeholder="None" ...${bind("tokenBudget")} /><//>
    </div>
    <${Field} label="Ask a person before the verdict">
      <select ...${bind("approval")}>
        <option value="Never">Never</option>
        <option value="OnSplit">If the council holds or is degraded</option>
        <option value="Always">Always</option>
      </select>
    <//>
    ${corpora.data?.length > 0 && html`<fieldset class="field">
      <legend>Draw on corpora</legend>
      ${corpora.data.map(({ corpusId, name, documentCount }) => html`<label class="check">
        <input type="checkbox" name="corpus" checked=${values.corpusIds.includes(corpusId)} onChange=${({ target }) => toggle(corpusId, target.checked)} />
        ${name}<small>${count(documentCount, "document")}</small>
      </label>`)}
    </fieldset>`}
  `;
}
