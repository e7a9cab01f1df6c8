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
	"delibera/internal/cli/view"
	"delibera/internal/engine/council"
	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A fakeServer is a server with one run, whose events are lines of text.
type fakeServer struct {
	events chan api.Event
	work   *workflow.State

	mu          sync.Mutex
	at          api.RunInfo
	title       string
	disposition council.Disposition
	result      string
	refusal     error
	requests    []Request
	decisions   []api.Decision
	streams     int
}

func (s *fakeServer) change(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

// call takes a moment, as a server does.
func (s *fakeServer) call(fn func()) (err error) {
	time.Sleep(time.Millisecond)
	s.change(func() {
		if err = s.refusal; err == nil {
			fn()
		}
	})
	return err
}

// current returns a copy of the run: a session if the test has set work, and otherwise a debate.
func (s *fakeServer) current(id run.ID) api.Run {
	if s.work != nil {
		return &api.Session{SessionID: id, Workflow: "role_pipeline", RunInfo: s.at}
	}
	return &api.Debate{DebateID: id, TemplateID: s.title, RunInfo: s.at, Verdict: &council.Verdict{Recommendation: s.result, Disposition: s.disposition}}
}

func (s *fakeServer) Recent(context.Context) (runs []api.Run, err error) {
	err = s.call(func() {
		runs = []api.Run{&api.Debate{DebateID: "newer", RunInfo: api.RunInfo{Label: "Another question"}}, s.current("the-id")}
	})
	return runs, err
}

func (s *fakeServer) Start(_ context.Context, req Request) (api.Run, error) {
	return &api.Debate{DebateID: "the-id"}, s.call(func() { s.requests = append(s.requests, req) })
}

func (s *fakeServer) Get(_ context.Context, id run.ID) (r api.Run, err error) {
	err = s.call(func() { r = s.current(id) })
	return r, err
}

// textProgress prints the data of each event as one line.
type textProgress struct {
	screen *screen.Screen
	work   *workflow.State
}

func (p textProgress) State() *workflow.State { return p.work }

func (p textProgress) Apply(event api.Event) (bool, error) {
	if len(event.Data) > 0 {
		p.screen.Print(screen.Plain.Of(string(event.Data)).Head(p.screen.Width()))
	}
	return event.Name == api.EventApproval, nil
}

func (textProgress) Rows(spinner screen.Span) []screen.Line {
	return []screen.Line{{spinner, screen.Plain.Of(" working")}}
}

func (s *fakeServer) Stream(ctx context.Context, _ api.Run, to *screen.Screen) (view.Progress, iter.Seq2[api.Event, error]) {
	return textProgress{to, s.work}, func(yield func(api.Event, error) bool) {
		s.change(func() { s.streams++ })
		defer s.change(func() { s.streams-- })
		for {
			select {
			case event := <-s.events:
				if !yield(event, nil) || event.Name.Terminal() {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

func (s *fakeServer) Cancel(context.Context, api.Run) error {
	return s.call(func() { s.at.Status, s.at.PendingApproval = run.Cancelled, nil })
}

func (s *fakeServer) Approve(_ context.Context, _ api.Run, d api.Decision) error {
	return s.call(func() { s.decisions, s.at.Status, s.at.PendingApproval = append(s.decisions, d), run.Running, nil })
}

// A person sits at the model, and runs its commands as Bubble Tea would.
type person struct {
	*fakeServer
	model *model
	inbox chan tea.Msg
	quit  bool
}

// sit runs a test on a fake clock, in a window of 80 by 24.
func sit(t *testing.T, test func(*testing.T, *person)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := &fakeServer{events: make(chan api.Event, 100), at: api.RunInfo{Label: "The question", Status: run.Running}}
		p := &person{fakeServer: s, inbox: make(chan tea.Msg, 100), model: newModel(t.Context(), s, Options{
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

func (p *person) receive(lines ...string) {
	for _, line := range lines {
		p.events <- api.Event{Name: api.EventTurn, Data: []byte(line)}
	}
	p.do()
}

func (p *person) meetGate(id string) {
	p.change(func() {
		p.at.Status, p.at.PendingApproval = run.AwaitingApproval, &api.PendingApproval{RequestID: id, Subject: "Subject of " + id}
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
