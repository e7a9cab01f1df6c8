package cli

import (
	"context"
	"encoding/json"
	"iter"
	"strings"

	"delibera/internal/cli/client"
	"delibera/internal/engine/debate"
	"delibera/internal/server/api"
	"delibera/internal/text/plain"
)

// A debateJob is a debate as a [job].
type debateJob struct {
	shell  *shell
	client *client.Client
	debate api.Debate
}

func (j *debateJob) standing() standing {
	d := j.debate
	return standing{
		noun: "debate", id: d.DebateID, title: d.TemplateID, label: d.Label, status: d.Status,
		createdAt: d.CreatedAt, endedAt: d.CompletedAt, waitingOn: d.WaitingOn, failure: d.ErrorMessage,
		digest: d.Digest, gate: d.PendingApproval, tokens: d.TokenStats, warnings: d.Warnings,
	}
}

func (j *debateJob) refresh(ctx context.Context) (job, error) {
	d, err := j.client.Get(ctx, j.debate.DebateID)
	return &debateJob{j.shell, j.client, d}, err
}

func (j *debateJob) follow(ctx context.Context) (view, iter.Seq2[api.Event, error]) {
	// A scenario has no template, and its seats then appear as they speak.
	template, _ := j.client.Template(ctx, j.debate.TemplateID)
	detail := client.Turns
	if j.shell.log.Live() {
		detail = client.Tokens
	}
	return newDebateView(j.shell.log, template), j.client.Follow(ctx, j.debate.DebateID, detail)
}

func (j *debateJob) cancel(ctx context.Context) error { return j.client.Cancel(ctx, j.debate.DebateID) }

func (j *debateJob) decide(ctx context.Context, decision api.Decision) error {
	_, err := j.client.Approve(ctx, j.debate.DebateID, decision)
	return err
}

func (j *debateJob) log(ctx context.Context) (api.Log, error) {
	return j.client.Log(ctx, j.debate.DebateID)
}

func (*debateJob) replay(log api.Log) (digest, summary string, err error) {
	result, err := debate.Replay(log.Spec, log.Entries)
	summary = plain.Line(strings.Join(append(result.Verdict.Caveats(), result.Verdict.Recommendation), " "), 200)
	if result.Engine < debate.Version {
		summary += "\nAn earlier release decided this under its own rules, so the verdict was not rebuilt. " +
			"The digest is that of the stored rounds and the stored verdict."
	}
	return result.Digest, summary, err
}

func (*debateJob) offers(format) error { return nil }

func (j *debateJob) report(ctx context.Context, f format) error {
	out := j.shell.out
	switch f {
	case formatJSON:
		d := j.debate
		if j.shell.embedded {
			d.StreamURL, d.ResultURL = "", "" // they end with this process
		}
		out.JSON(d, "  ")
	case formatMarkdown:
		file, err := j.client.Export(ctx, j.debate.DebateID, client.Markdown)
		if err != nil {
			return err
		}
		out.Document(file)
	case formatSARIF:
		file, err := j.client.Export(ctx, j.debate.DebateID, client.SARIF)
		if err != nil {
			return err
		}
		out.JSON(json.RawMessage(file), "  ")
	default:
		printDebate(out, j.debate)
	}
	return nil
}

func (j *debateJob) judgement() exit {
	if j.debate.Verdict == nil {
		return exitUndecided
	}
	return judgement(*j.debate.Verdict)
}
