package debate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/engine/council"
	"delibera/internal/llm"
)

// answerObject is the one JSON object that a reply means as its answer. The errors
// of this file are read by the model, as a request for repair.
func answerObject(reply string, echoes func(json.RawMessage) bool, mayEcho bool) (json.RawMessage, error) {
	all, unclosed := llm.Objects(reply)
	all = slices.CompactFunc(all, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
	objects := all
	if !mayEcho || len(all) > 1 {
		objects = slices.DeleteFunc(slices.Clone(all), echoes)
	}
	switch {
	case len(all) == 0:
		return nil, errors.New("it holds no complete JSON object")
	case unclosed != "" && !echoes(json.RawMessage(unclosed)):
		return nil, errors.New("it ends in a JSON object that is never closed")
	case len(objects) == 0:
		return nil, errors.New("its object is empty, or is copied from the input and not your own")
	case len(objects) > 1:
		return nil, fmt.Errorf("it holds %d JSON objects, and it is not clear which is the answer", len(objects))
	default:
		return objects[0], checkKeys(objects[0])
	}
}

// checkKeys refuses a key with two values. That is what comes of quoting a
// planted ballot without escaping it, and the last would win.
func checkKeys(object json.RawMessage) error {
	seen := map[string]string{}
	for key, value := range gjson.ParseBytes(object).ForEach {
		name := strings.ToLower(key.Str)
		if earlier, repeated := seen[name]; repeated && earlier != value.Raw {
			return fmt.Errorf("it gives %.40q twice", key.Str)
		}
		seen[name] = value.Raw
	}
	return nil
}

// A lenientText is a string, or any other JSON value as it was written.
type lenientText string

func (t *lenientText) UnmarshalJSON(data []byte) error {
	*t = lenientText(gjson.ParseBytes(data).String())
	return nil
}

func decodeReply[T any](object json.RawMessage) (T, error) {
	var v T
	err := json.Unmarshal(object, &v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The path to the field has the Go names of embedded structs in it.
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return v, fmt.Errorf("%q must not be a JSON %s", field, wrong.Value)
	}
	return v, err
}

// fieldsOf has the members of an object by their names in lower case.
func fieldsOf(object gjson.Result) map[string]gjson.Result {
	fields := map[string]gjson.Result{}
	for key, value := range object.ForEach {
		fields[strings.ToLower(key.Str)] = value
	}
	return fields
}

// meant is the text without surrounding space, or "" if it is only a way to say nothing.
func meant(text string) string {
	switch strings.ToLower(strings.Trim(text, " \t\r\n.-")) {
	case "", "none", "n/a", "na", "null", "nil":
		return ""
	}
	return strings.TrimSpace(text)
}

func required(field, text string) (string, error) {
	if text = strings.TrimSpace(text); text == "" {
		return "", fmt.Errorf("%q is missing or empty", field)
	}
	return text, nil
}

var noSeparators = strings.NewReplacer(" ", "", "_", "", "-", "")

// pick reads a field that must be one of the valid names. It forgives letter
// case and "request changes", and never looks for a name inside a sentence.
func pick[T ~string](field, text string, valid []T) (T, error) {
	for _, spelling := range []string{text, noSeparators.Replace(text)} {
		if v, err := council.Match(spelling, valid...); err == nil {
			return v, nil
		}
	}
	return "", fmt.Errorf("%q must be exactly one of %s", field, council.Join(valid))
}

type ballotReply struct {
	Reason  string   `json:"reason"`
	Vote    string   `json:"vote"`
	Ranking []string `json:"ranking"`
}

// ranking is the vote and then the rest, without repeats or unknown names.
func (b ballotReply) ranking(choices []council.Choice) ([]council.Choice, error) {
	vote, err := pick("vote", b.Vote, choices)
	if err != nil {
		return nil, err
	}
	ranking := []council.Choice{vote}
	for _, name := range b.Ranking {
		if choice, err := pick("ranking", name, choices); err == nil && !slices.Contains(ranking, choice) {
			ranking = append(ranking, choice)
		}
	}
	return ranking, nil
}

// confidence reads 0.9, "0.9" and "90%". Anything else, such as "N/A" or 7, is
// no confidence at all: nothing is decided by it, so it is not worth a repair.
func confidence(raw json.RawMessage) *float64 {
	text, percent := strings.CutSuffix(strings.Trim(string(raw), `" `), "%")
	value, err := strconv.ParseFloat(text, 64)
	if percent {
		value /= 100
	}
	if err == nil && value >= 0 && value <= 1 {
		return &value
	}
	return nil
}
