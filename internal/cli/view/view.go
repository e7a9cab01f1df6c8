// Package view turns runs into text: their progress, their results and the exit codes that those stand for. The plain
// commands and the terminal UI share it. It calls no server, and imports only screen, api and the engines' types.
package view

import (
	"encoding/json"
	"fmt"
	"time"

	"delibera/internal/cli/screen"
	"delibera/internal/server/api"
)

// Progress shows a run while it is under way.
type Progress interface {
	// Apply prints whatever an event makes final. It reports whether a gate has opened or closed.
	Apply(api.Event) (gate bool, err error)
	// Rows show the work in progress, and are redrawn at every frame. The first is a heading.
	Rows(spinner screen.Span) []screen.Line
}

// A TemplateLookup fetches the description of a council.
type TemplateLookup func(id string) (api.Template, error)

// FrameInterval is the time between two redraws of a [Progress].
const FrameInterval = 100 * time.Millisecond

// Spinner is the frame of the busy mark to show at a given time.
func Spinner(now time.Time) screen.Span {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return screen.Accent.Of(string(frames[now.UnixMilli()/FrameInterval.Milliseconds()%int64(len(frames))]))
}

func withEvent[T any](event api.Event, use func(T)) error {
	var data T
	if err := json.Unmarshal(event.Data, &data); err != nil {
		return fmt.Errorf("read a %s event: %w", event.Name, err)
	}
	use(data)
	return nil
}
