package tui

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"delibera/internal/cli/screen"
	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A stage is a server with one run, whose events are lines of text.
type stage struct {
	events chan api.Event
	work   *workflow.State

	mu        sync.Mutex
	at        Standing
	result    string
	refusal   error
	orders    []Order
	decisions []api.Decision
	streams   int
}

func (s *stage) change(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

// call takes a moment, as a server does.
func (s *stage) call(fn func()) (err error) {
	time.Sleep(time.Millisecond)
	s.change(func() {
		if err = s.refusal; err == nil {
			fn()
		}
	})
	return err
}

func (s *stage) Recent(context.Context) (runs []Standing, err error) {
	err = s.call(func() { runs = []Standing{{ID: "newer", Label: "Another question"}, s.at} })
	return runs, err
}

func (s *stage) Start(_ context.Context, order Order) (run.ID, error) {
	return "the-id", s.call(func() { s.orders = append(s.orders, order) })
}

func (s *stage) Open(ctx context.Context, id run.ID, progress, report *screen.Screen) (Run, error) {
	return staged{stage: s, id: id, progress: progress, report: report}.Refresh(ctx)
}

type staged struct {
	*stage
	id               run.ID
	progress, report *screen.Screen
	fetched          Standing
}

func (r staged) Standing() Standing { return r.fetched }

func (r staged) Refresh(context.Context) (Run, error) {
	err := r.call(func() { r.fetched = r.at })
	r.fetched.ID = r.id
	return r, err
}

func (r staged) Follow(ctx context.Context) (View, iter.Seq2[api.Event, error]) {
	view := View{
		Work: r.work, Workflow: "role_pipeline",
		Apply: func(event api.Event) (bool, error) {
			if len(event.Data) > 0 {
				r.progress.Print(screen.Plain.Of(string(event.Data)).Head(r.progress.Width()))
			}
			return event.Name == api.EventApproval, nil
		},
		Rows: func(spinner screen.Span) []screen.Line { return []screen.Line{{spinner, screen.Plain.Of(" working")}} },
	}
	return view, func(yield func(api.Event, error) bool) {
		r.change(func() { r.streams++ })
		defer r.change(func() { r.streams-- })
		for {
			select {
			case event := <-r.events:
				if !yield(event, nil) || event.Name.Terminal() {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

func (r staged) Cancel(context.Context) error {
	return r.call(func() { r.at.Status, r.at.Gate = run.Cancelled, nil })
}

func (r staged) Decide(_ context.Context, d api.Decision) error {
	return r.call(func() { r.decisions, r.at.Status, r.at.Gate = append(r.decisions, d), run.Running, nil })
}

func (r staged) Report(context.Context) error {
	r.change(func() { r.report.Block("", screen.Plain.Of(r.result)) })
	return nil
}

// A person sits at the model, and runs its commands as Bubble Tea would.
type person struct {
	*stage
	model *model
	inbox chan tea.Msg
	quit  bool
}

// sit runs a test on a fake clock, in a window of 80 by 24.
func sit(t *testing.T, test func(*testing.T, *person)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := &stage{events: make(chan api.Event, 100), at: Standing{ID: "the-id", Noun: "debate", Label: "The question", Status: run.Running}}
		p := &person{stage: s, inbox: make(chan tea.Msg, 100), model: newModel(t.Context(), s, Options{
			Choices: []Choice{{ID: "general"}, {ID: "code-review"}, {ID: "role_pipeline", Workflow: true}},
			Address: "http://server", Spinner: func() screen.Span { return screen.Plain.Of("*") },
		})}
		defer time.Sleep(time.Minute) // for the last timers
		p.do(tea.WindowSizeMsg{Width: 80, Height: 24})
		test(t, p)
	})
}

// do delivers messages at once, and then lets a moment pass.
func (p *person) do(msgs ...tea.Msg) {
	for _, msg := range msgs {
		p.deliver(msg)
	}
	p.wait(50 * time.Millisecond)
}

func (p *person) wait(d time.Duration) {
	for until := time.After(d); ; {
		select {
		case msg := <-p.inbox:
			p.deliver(msg)
		case <-until:
			synctest.Wait() // so that the test may read what other goroutines wrote
			return
		}
	}
}

func (p *person) deliver(msg tea.Msg) {
	cmds, batch := msg.(tea.BatchMsg)
	if !batch {
		_, cmd := p.model.Update(msg)
		p.model.View()
		cmds, p.quit = []tea.Cmd{cmd}, p.quit || msg == tea.QuitMsg{}
	}
	for _, cmd := range cmds {
		if cmd != nil {
			go func() { p.inbox <- cmd() }()
		}
	}
}

func (p *person) write(text string) {
	for _, r := range text {
		p.deliver(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
	p.do()
}

func key(code rune) tea.KeyPressMsg  { return tea.KeyPressMsg{Code: code} }
func ctrl(code rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: code, Mod: tea.ModCtrl} }

func (p *person) ask() {
	p.write("May we?")
	p.do(key(tea.KeyEnter))
}

func (p *person) hear(lines ...string) {
	for _, line := range lines {
		p.events <- api.Event{Name: api.EventTurn, Data: []byte(line)}
	}
	p.do()
}

func (p *person) meetGate(id string) {
	p.change(func() {
		p.at.Status, p.at.Gate = run.AwaitingApproval, &api.PendingApproval{RequestID: id, Subject: "Subject of " + id}
	})
	p.events <- api.Event{Name: api.EventApproval}
	p.do()
}

func (p *person) finish(status run.Status, result string) {
	p.change(func() { p.at.Status, p.result = status, result })
	p.events <- api.Event{Name: api.EventCompleted}
	p.do()
}

func (p *person) sees() string { return ansi.Strip(p.model.View().Content) }

func (p *person) rowsWith(text string) []string {
	return slices.DeleteFunc(strings.Split(p.sees(), "\n"), func(row string) bool { return !strings.Contains(row, text) })
}
