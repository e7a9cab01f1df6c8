package cli

import (
	"context"
	"fmt"
	"iter"

	"delibera/internal/cli/client"
	"delibera/internal/engine/workflow"
	"delibera/internal/server/api"
)

// A sessionJob is a workflow session as a [job].
type sessionJob struct {
	shell   *shell
	client  *client.Client
	session api.Session
}

func (j *sessionJob) standing() standing {
	s := j.session
	return standing{
		noun: "session", id: s.SessionID, title: s.Workflow + " in " + s.Workspace, label: s.Label, status: s.Status,
		createdAt: s.CreatedAt, endedAt: s.CompletedAt, waitingOn: s.WaitingOn, failure: s.ErrorMessage,
		digest: s.Digest, gate: s.PendingApproval, tokens: s.TokenStats, warnings: s.Warnings,
	}
}

func (j *sessionJob) refresh(ctx context.Context) (job, error) {
	session, err := j.client.Session(ctx, j.session.SessionID)
	return &sessionJob{j.shell, j.client, session}, err
}

func (j *sessionJob) follow(ctx context.Context) (view, iter.Seq2[api.Event, error]) {
	return &sessionView{screen: j.shell.log}, j.client.FollowSession(ctx, j.session.SessionID)
}

func (j *sessionJob) cancel(ctx context.Context) error {
	return j.client.CancelSession(ctx, j.session.SessionID)
}

func (j *sessionJob) decide(ctx context.Context, decision api.Decision) error {
	_, err := j.client.ApproveSession(ctx, j.session.SessionID, decision)
	return err
}

func (j *sessionJob) log(ctx context.Context) (api.Log, error) {
	return j.client.SessionLog(ctx, j.session.SessionID)
}

func (*sessionJob) replay(log api.Log) (digest, summary string, err error) {
	result, err := workflow.Replay(log.Spec, log.Entries)
	return result.Digest, count(result.Tasks, "task") + " and " + count(result.Files, "file"), err
}

func (j *sessionJob) offers(f format) error {
	if f != formatText && f != formatJSON {
		return fmt.Errorf("a session has no %s form: use --format json", f)
	}
	return nil
}

func (j *sessionJob) report(_ context.Context, f format) error {
	session := j.session
	switch f {
	case formatText:
		printSession(j.shell.out, session)
	case formatJSON:
		if j.shell.embedded {
			session.StreamURL = "" // it ends with this process
		}
		j.shell.out.JSON(session, "  ")
	}
	return j.offers(f)
}

func (j *sessionJob) judgement() exit {
	if j.session.State == nil || j.session.Simulated {
		return exitUndecided
	}
	return exitOK
}
