package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/server/api"
)

func (s *shell) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the server, Redis, workers and models, and say what to fix",
		Long: `Check the server, its Redis, its workers and their models, and say how to fix
each fault. With no server, it checks this machine's settings and models.
It exits 3 if a check fails, and 0 if there are only warnings.`,
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	var model api.ModelChoice
	modelFlags(cmd, &model)
	cmd.RunE = s.do(func(ctx context.Context, _ []string) error {
		e := &exam{out: s.out}
		err := s.connect(ctx, need{model: model}, func(ctx context.Context, c *client.Client) error {
			d, err := diagnose(ctx, c)
			switch {
			case err != nil:
				return err
			case s.embedded:
				e.check(sound, "Server", "none is named, so councils sit in this process")
				e.check(sound, "Settings", "valid")
			default:
				e.check(sound, "Server", c.Server())
				e.installation(d)
			}
			e.models(d.Workers)
			return nil
		})
		if err != nil {
			e.unexamined(err, s.hasServer())
		}
		return e.conclude()
	})
	return cmd
}

// diagnose gives a worker that has just started the time to check its models.
func diagnose(ctx context.Context, c *client.Client) (api.Diagnostics, error) {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		d, err := c.Diagnostics(ctx)
		starting := d.Embedded && len(d.Workers) == 0 || slices.ContainsFunc(d.Workers, func(w api.Worker) bool { return len(w.Providers) == 0 })
		if err != nil || !starting || time.Now().After(deadline) {
			return d, err
		}
	}
}

type health int

const (
	sound health = iota
	doubtful
	broken
)

// An exam prints checks as they are made, and the fixes at the end.
type exam struct {
	out    *screen.Screen
	faults int
	fixes  []string
}

func (e *exam) check(h health, topic, finding string) {
	mark := map[health]screen.Span{sound: screen.Good.Of("✓"), doubtful: screen.Warn.Of("!"), broken: screen.Bad.Of("✗")}[h]
	e.out.Print(mark, screen.Bold.Sprintf(" %-9s", topic), screen.Plain.Of(finding).Flat())
	if h == broken {
		e.faults++
	}
}

func (e *exam) fix(advice string) {
	if !slices.Contains(e.fixes, advice) {
		e.fixes = append(e.fixes, advice)
	}
}

func (e *exam) unexamined(err error, remote bool) {
	problem, _ := errors.AsType[*api.Problem](err)
	switch {
	case !remote:
		e.check(broken, "Settings", "Delibera cannot start on them")
		e.fix(err.Error())
	case client.Status(err) == http.StatusServiceUnavailable && problem.CorrelationID != "":
		e.check(sound, "Server", "answers")
		e.check(broken, "Redis", err.Error())
		e.fix("Start Redis, or correct the server's DELIBERA_REDIS_URL. The server's log has the cause.")
	case client.Status(err) == http.StatusUnauthorized, client.Status(err) == http.StatusForbidden:
		e.check(broken, "Key", err.Error())
		e.fix(hintFor(err))
	default:
		e.check(broken, "Server", err.Error())
		e.fix(hintFor(client.ErrUnreachable))
	}
}

// installation leaves to the server's own warnings the fixes that they give.
func (e *exam) installation(d api.Diagnostics) {
	e.fixes = append(e.fixes, d.Warnings...)
	e.redis(d)

	running, slots := 0, 0
	for _, w := range d.Workers {
		if running += w.Running; !w.Draining {
			slots += w.Concurrency
		}
	}
	switch {
	case len(d.Workers) == 0:
		e.check(broken, "Workers", "none")
	case slots == 0:
		e.check(broken, "Workers", "all are shutting down")
		e.fix("Start a worker with the same Redis address and key prefix.")
	default:
		e.check(sound, "Workers", fmt.Sprintf("%d live, with %d of %d slots in use", len(d.Workers), running, slots))
	}

	b, h := d.Backlog, sound
	switch wait := time.Duration(b.OldestWaitMs) * time.Millisecond; {
	case b.Queued+b.Running+b.AwaitingApproval >= b.Capacity:
		h = broken
		e.fix("The queue is full and refuses new work: add workers, answer or cancel what waits, or raise DELIBERA_STREAM_MAXLEN.")
	case wait > time.Minute:
		h = doubtful
		e.fix(fmt.Sprintf("A run has waited %s for a worker: add workers, or raise DELIBERA_WORKER_CONCURRENCY.", wait.Round(time.Second)))
	}
	e.check(h, "Queue", fmt.Sprintf("%d queued, %d running, %d at a gate; it holds %d", b.Queued, b.Running, b.AwaitingApproval, b.Capacity))
}

func (e *exam) redis(d api.Diagnostics) {
	if d.Embedded {
		e.check(doubtful, "Redis", "embedded in the server")
		return
	}
	r, h := d.Redis, sound
	if r.AppendOnly != "yes" {
		h = doubtful
	}
	switch r.EvictionPolicy {
	case "noeviction":
	case "":
		h = doubtful
		e.fix("Redis does not tell its settings: see for yourself that maxmemory-policy is noeviction and appendonly is yes.")
	default:
		h = broken
	}
	major, _, _ := strings.Cut(r.Version, ".")
	if n, err := strconv.Atoi(major); err == nil && n < 7 {
		h = broken
		e.fix("Upgrade Redis to 7.0 or later.")
	}
	e.check(h, "Redis", fmt.Sprintf("version %s, maxmemory-policy %s, appendonly %s",
		cmp.Or(r.Version, "unknown"), cmp.Or(r.EvictionPolicy, "unknown"), cmp.Or(r.AppendOnly, "unknown")))
}

// models reports each model once, however many workers have checked it.
func (e *exam) models(workers []api.Worker) {
	failing := map[string][]string{}
	for _, w := range workers {
		if len(w.Providers) == 0 {
			e.check(doubtful, "Model", w.Name+" has not checked its models yet")
		}
		for _, m := range w.Providers {
			name := m.Provider + "/" + m.Model
			if failing[name] = append([]string{}, failing[name]...); !m.OK {
				failing[name] = append(failing[name], w.Name)
				e.fix(name + ": " + m.Error)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(failing)) {
		switch n := len(failing[name]); {
		case n == len(workers):
			e.check(broken, "Model", name+" cannot be called")
		case n > 0:
			e.check(broken, "Model", name+" cannot be called from "+strings.Join(failing[name], ", "))
		case strings.HasSuffix(name, "/simulated"):
			e.check(doubtful, "Model", name+" makes its verdicts up")
			e.fix("For real verdicts, set DELIBERA_PROVIDER and DELIBERA_MODEL.")
		default:
			e.check(sound, "Model", name)
		}
	}
}

func (e *exam) conclude() error {
	bullets(e.out, "To fix", e.fixes, func(fix string) string { return fix })
	if e.faults > 0 {
		return exitError
	}
	return nil
}
