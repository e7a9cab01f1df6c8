package debate

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"delibera/internal/council"
	"delibera/internal/llm"
)

//go:embed prompts/*.tmpl
var promptFiles embed.FS

var prompts = template.Must(template.New("").
	Funcs(template.FuncMap{"fence": llm.Fence, "join": council.Join[council.Choice]}).
	ParseFS(promptFiles, "prompts/*.tmpl"))

func render[T any](name string, data T) string {
	var b strings.Builder
	if err := prompts.ExecuteTemplate(&b, name+".tmpl", data); err != nil {
		panic(err) // the templates and the types that fill them are compiled in
	}
	return b.String()
}

// prompt puts first what every call of the debate shares, the rules and then
// the input, so that providers' prompt caches hit. The input stays out of the
// system message, where a model would take it for instructions.
func (s Spec) prompt(task string, schema llm.Schema) llm.Prompt {
	matter := render("matter", s)
	return llm.Prompt{
		System:   render("system", s),
		Messages: []llm.Message{{Role: llm.User, Text: matter + task, Shared: len(matter)}},
		Schema:   schema,
	}
}

// fit builds a prompt with as much of the texts as room allows. Short texts
// stay whole, and the long ones share what is left.
func fit(room int, texts []string, build func(texts []string) llm.Prompt) llm.Prompt {
	const cut = " [cut to fit]"
	if whole := build(texts); whole.Tokens() <= room {
		return whole
	}
	fitted := slices.Repeat([]string{cut}, len(texts))
	room -= build(fitted).Tokens()

	shortestFirst := make([]int, len(texts))
	for i := range texts {
		shortestFirst[i] = i
	}
	slices.SortStableFunc(shortestFirst, func(a, b int) int { return cmp.Compare(len(texts[a]), len(texts[b])) })
	for done, i := range shortestFirst {
		fitted[i] = llm.Head(texts[i], max(0, room)/(len(texts)-done))
		room -= llm.Tokens(fitted[i])
		if fitted[i] != texts[i] {
			fitted[i] += cut
		}
	}
	return build(fitted)
}

// letter is the name under which the answer at a place in a shuffle is shown.
func letter(place int) council.Choice { return council.Choice(rune('A' + place)) }

func lettered(texts []string) []llm.Block {
	blocks := make([]llm.Block, len(texts))
	for i, text := range texts {
		blocks[i] = llm.Block{Label: string(letter(i)), Text: text}
	}
	return blocks
}

// CheckFit reports whether every model can read the question and the input
// whole, with room left for its peers' answers.
func (s Spec) CheckFit() error {
	const perPeer = 100
	for _, seat := range s.Council.Seats {
		model := s.Models[seat.Role]
		need := s.turnPrompt(seat, 1, nil, nil, model.Room()).Tokens() + perPeer*len(s.Council.Seats)
		if need > model.Room() {
			return fmt.Errorf("the prompt needs about %d tokens, and %s has room for %d in its window of %d: send less, or raise DELIBERA_CONTEXT_TOKENS",
				need, model, model.Room(), model.ContextTokens)
		}
	}
	return nil
}
