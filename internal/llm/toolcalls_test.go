package llm_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
)

const (
	writeArguments = `{"path":"a.md","content":"Hi"}`
	writeCall      = `{"name":"file_write","arguments":` + writeArguments + `}`
	listCall       = `{"name":"file_list","arguments":{}}`
)

func toolFixture(t *testing.T, steps ...step) *fixture {
	t.Helper()
	f := newFixture(t, steps...)
	f.call.Accept = func(string) error { return nil }
	f.call.Prompt.Schema = llm.Schema{}
	f.call.Prompt.Tools = []llm.Tool{
		{Name: "file_write", Schema: json.RawMessage(`{"required":["path","content"]}`)},
		{Name: "file_list", Schema: json.RawMessage(`{}`)},
	}
	return f
}

// answerTo is the answer of a model that always sends this chunk.
func answerTo(t *testing.T, chunk llm.Chunk) (answer llm.Answer, err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { answer, err = toolFixture(t, step{chunks: []llm.Chunk{chunk}}).ask(t.Context()) })
	return answer, err
}

// summary is each call on a line, with its arguments or the gist of its fault.
func summary(calls []llm.ToolCall) string {
	var lines []string
	for _, call := range calls {
		words := []string{call.Name, string(call.Arguments)}
		for _, gist := range []string{"cut off", "not a JSON object", "names no tool"} {
			if strings.Contains(call.Fault, gist) {
				words = append(words, gist)
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}

func TestCallsInTheTextAreSalvaged(t *testing.T) {
	t.Parallel()
	const write, list = "file_write " + writeArguments, "file_list {}"
	const garbled, cut = "file_write {} not a JSON object", "file_write {} cut off"
	content := func(text string) string { return `{"name":"file_write","arguments":{"path":"a.md","content":` + text }
	for name, c := range map[string]struct{ reply, calls, prose string }{
		"bare":                  {writeCall, write, ""},
		"fenced, within prose":  {"I will write it.\r\n```json\r\n" + writeCall + "\r\n```\r\nThen I am done.", write, "I will write it.\nThen I am done."},
		"tagged, two":           {"<tool_call>\n" + listCall + "\n</tool_call>\n<tool_call>" + writeCall + "</tool_call>", list + "\n" + write, ""},
		"in a list":             {"[TOOL_CALLS][" + listCall + ", " + writeCall + "]", list + "\n" + write, ""},
		"as the API has them":   {`{"tool_calls":[{"id":"1","type":"function","function":` + writeCall + `},` + listCall + `]}`, write + "\n" + list, ""},
		"parameters, name last": {`{"parameters":` + writeArguments + `,"function":"file_write"}`, write, ""},
		"arguments in a string": {fmt.Sprintf(`{"name":"file_write","arguments":%q}`, writeArguments), write, ""},
		"beside the name":       {`{"tool":"file_write","path":"a.md","content":"Hi"}`, write, ""},
		"no arguments":          {`{"name":"file_list"}`, list, ""},
		"trailing commas":       {content(`"Hi",},}`), write, ""},
		"Python's spelling":     {`{name: 'file_list', 'arguments': {'a': 'it\'s "}"', 'b': [True, None,]}}`, `file_list {"a":"it's \u0022}\u0022","b":[true,null]}`, ""},
		"raw line break":        {content("\"a\nb\"}}"), `file_write {"path":"a.md","content":"a\u000ab"}`, ""},
		"last brace forgotten":  {"<tool_call>" + content(`"Hi"}`) + "\n</tool_call>" + listCall, write + "\n" + list, ""},
		"after braces in prose": {"Use {x: y z} or {}. " + listCall, list, "Use {x: y z} or {}."},

		"drafted in thinking":     {"<think>" + listCall + "</think>" + writeCall, write, ""},
		"the template's thinking": {"Maybe " + listCall + content("...") + "</think>Done.", "", "Done."},
		"a tag in the file":       {content(`"</think>"}}`), `file_write {"path":"a.md","content":"</think>"}`, ""},
		"not offered":             {`{"name":"shell","arguments":{}}`, "", `{"name":"shell","arguments":{}}`},
		"a definition": {
			`{"name":"file_list","description":"","parameters":{"properties":{}}}`, "", `{"name":"file_list","description":"","parameters":{"properties":{}}}`,
		},

		"unescaped quotes":            {content(`"print("hi")"}}`), garbled, ""},
		"unescaped, closing the call": {content(`"end := "}}" + rest"}}`), garbled, ""},
		"a call in a garbled file":    {content(`"Say "hi" with ` + listCall + `"}}`), garbled, ""},
		"an unknown escape":           {content(`"C:\dir\new"}}`), garbled, ""},
		"a call in a cut file":        {content(`"Send {'name':'file_list'} and`), cut, ""},
		"a cut number":                {content(`"Hi","mode":64`), cut, ""},
		"a cut string of arguments":   {`{"name":"file_write","arguments":"{\"path\":\"a.md\",\"content\":\"H"}`, cut, ""},
	} {
		t.Run(name, func(t *testing.T) {
			answer, err := answerTo(t, llm.Chunk{Text: c.reply, Stop: llm.StopDone})
			require.NoError(t, err)
			assert.Equal(t, c.calls, summary(answer.Calls))
			assert.Equal(t, c.prose, answer.Text)
			for _, call := range answer.Calls {
				assert.True(t, call.Salvaged)
			}
		})
	}
}

func TestNativeArguments(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		arguments string
		stop      llm.Stop
		want      string
		salvaged  bool
	}{
		{"", llm.StopDone, `{}`, false},
		{`{ "a": [1] }`, llm.StopDone, `{"a":[1]}`, false},
		{`{'a': [1],}`, llm.StopDone, `{"a":[1]}`, true},
		{`"{\"a\":1}"`, llm.StopDone, `{"a":1}`, true},
		{`{"a":["b"`, llm.StopDone, `{"a":["b"]}`, true},
		{`{"a":["b"]`, llm.StopLength, `{"a":["b"]}`, true},
		{`{"a":["b"`, llm.StopLength, `{} cut off`, false},
		{`{"a":"the server closed thi"}`, llm.StopLength, `{} cut off`, false},
		{"", llm.StopLength, `{} cut off`, false},
		{`[1]`, llm.StopDone, `{} not a JSON object`, false},
		{`{"a":"x"} y"}`, llm.StopDone, `{} not a JSON object`, false},
		{`{"a":` + strings.Repeat("[", 100_000), llm.StopDone, `{} not a JSON object`, false},
	} {
		// The call in the text is not salvaged, since the server found one.
		answer, err := answerTo(t, llm.Chunk{Text: writeCall, Stop: c.stop, Calls: []llm.CallPiece{{Name: "file_list", Arguments: c.arguments}}})
		require.NoError(t, err)
		require.Equal(t, "file_list "+c.want, summary(answer.Calls), "%.40s", c.arguments)
		assert.Equal(t, c.salvaged, answer.Calls[0].Salvaged, "%.40s", c.arguments)
	}
}

func TestPiecesAreJoinedAndIDsMadeUnique(t *testing.T) {
	t.Parallel()
	chunk := llm.Chunk{Stop: llm.StopDone, Calls: []llm.CallPiece{
		{Index: 0, ID: "call_0", Name: "file_write", Arguments: writeArguments[:9]},
		{Index: 1, ID: "call_0", Name: "file_list"},
		{Index: 0, ID: "call_0", Name: "file_write", Arguments: writeArguments[9:]},
		{Index: 1, ID: "functions.shell:2", Name: "run shell", Arguments: "{}"},
		{Index: 2, Arguments: "{}"},
	}}
	answer, err := answerTo(t, chunk)
	require.NoError(t, err)
	require.Equal(t, "file_write "+writeArguments+"\nfile_list {}\nrun_shell {}\nunnamed {} names no tool", summary(answer.Calls))
	assert.Equal(t, "call_0", answer.Calls[0].ID)
	ids := map[string]bool{}
	for _, call := range answer.Calls[1:] {
		assert.Regexp(t, `^[0-9a-f]{9}$`, call.ID)
		ids[call.ID] = true
	}
	assert.Len(t, ids, 3)
	assert.Greater(t, answer.Bill.OutputTokens, llm.Tokens(writeArguments), "unreported usage counts the calls")

	again, err := answerTo(t, chunk)
	require.NoError(t, err)
	assert.Equal(t, answer.Calls, again.Calls)
}

func TestCutCallGetsTwiceTheRoomFirst(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := toolFixture(t, step{chunks: []llm.Chunk{{Text: listCall + writeCall[:50], Stop: llm.StopLength}}}, says(writeCall))
		answer, err := f.ask(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "file_write "+writeArguments, summary(answer.Calls))
		assert.Equal(t, []llm.Fault{llm.CutOff}, f.faults())
		assert.Equal(t, 2000, f.main.requests[1].MaxOutputTokens)
	})
}

func TestEmptyReplyIsAnAnswerOnlyAfterToolOutput(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := toolFixture(t, says(""))
		_, err := f.ask(t.Context())
		require.ErrorContains(t, err, "the reply was empty")
		assert.Contains(t, f.main.requests[1].Messages[1].Text, "Call a tool")

		f = toolFixture(t, says(""))
		f.call.Prompt.Messages = append(f.call.Prompt.Messages, llm.Message{Role: llm.ToolOutput, Text: "Wrote it."})
		_, err = f.ask(t.Context())
		require.NoError(t, err)
		assert.Empty(t, f.failures)
	})
}

func TestPromptTokensCountToolsAndCalls(t *testing.T) {
	t.Parallel()
	long := json.RawMessage(`{"a":"` + strings.Repeat("x", 3000) + `"}`)
	prompt := llm.Prompt{Tools: []llm.Tool{{Schema: long}}, Messages: []llm.Message{{Calls: []llm.ToolCall{{Arguments: long}}}}}
	assert.Greater(t, prompt.Tokens(), 2000)
}

func TestNoPrefixOfAWriteGivesHalfAFile(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(9, 1))
	parts := []string{`"`, `'`, `\`, "}", "}}", "]", ",", "\n", "```", "</tool_call>", "<think>", "</think>", "é😀", "text ", `{'name':'file_list'}`, writeCall}
	quote := func(s string) string {
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(random.IntN(2) == 0)
		require.NoError(t, encoder.Encode(s))
		return strings.TrimSpace(out.String())
	}
	outcomes := map[string]int{}
	check := func(content string, chunk llm.Chunk) {
		for _, chunk.Stop = range []llm.Stop{llm.StopLength, llm.StopDone} {
			answer, _ := answerTo(t, chunk)
			require.LessOrEqual(t, len(answer.Calls), 1, chunk)
			switch {
			case len(answer.Calls) == 0:
				outcomes["none"]++
			case answer.Calls[0].Fault != "":
				outcomes["fault"]++
				require.JSONEq(t, "{}", string(answer.Calls[0].Arguments))
			default:
				outcomes["whole"]++
				var got map[string]string
				require.NoError(t, json.Unmarshal(answer.Calls[0].Arguments, &got))
				require.Equal(t, map[string]string{"path": "a.md", "content": content}, got, chunk)
			}
		}
	}
	for i := range 40 {
		var content strings.Builder
		for range random.IntN(8) {
			content.WriteString(parts[random.IntN(len(parts))])
		}
		members := []string{`"path":"a.md"`, `"content": ` + quote(content.String())}
		first := random.IntN(2)
		arguments := "{" + members[first] + ", " + members[1-first] + "}"
		text := []string{
			`{"name":"file_write","arguments":` + arguments + `}`,
			"Here:\n```json\n" + `{"function":{"name":"file_write","arguments":` + quote(arguments) + "}}\n```",
			`<tool_call>{"parameters":` + arguments + `,"name":"file_write"}</tool_call>`,
			`{"tool":"file_write",` + arguments[1:],
			`{"tool_calls":[{"function":{"name":"file_write","arguments":` + arguments + `}}]}`,
		}[i%5]
		for n := range len(text) {
			check(content.String(), llm.Chunk{Text: text[:n+1]})
		}
		for n := range len(arguments) {
			check(content.String(), llm.Chunk{Calls: []llm.CallPiece{{Name: "file_write", Arguments: arguments[:n+1]}}})
		}
	}
	assert.Len(t, outcomes, 3)
	t.Log(outcomes)
}
