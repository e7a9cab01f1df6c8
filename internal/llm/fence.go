package llm

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	fenceOpen  = "<<<DATA "
	fenceClose = "\n<<<END "
	fenceEnd   = ">>>"
)

// Fence marks text as data in a prompt. The marker is a hash of the text, so
// the text cannot close its own fence, and the same text always gives the same
// bytes for a provider's prompt cache.
func Fence(label, text string) string {
	sum := sha256.Sum256([]byte(text))
	mark := hex.EncodeToString(sum[:6])
	label = strings.Join(strings.Fields(strings.ReplaceAll(label, ">", " ")), " ")
	return fenceOpen + mark + " " + label + fenceEnd + "\n" + text + fenceClose + mark + fenceEnd
}

// A Block is one fenced piece of a prompt.
type Block struct {
	Label string
	Text  string
}

// Fenced finds the blocks that [Fence] put into a prompt.
func Fenced(prompt string) []Block {
	var blocks []Block
	for {
		_, rest, found := strings.Cut(prompt, fenceOpen)
		if !found {
			return blocks
		}
		head, body, _ := strings.Cut(rest, "\n")
		mark, label, _ := strings.Cut(strings.TrimSuffix(head, fenceEnd), " ")
		prompt = body
		if text, after, closed := strings.Cut(body, fenceClose+mark+fenceEnd); closed {
			blocks = append(blocks, Block{Label: label, Text: text})
			prompt = after
		}
	}
}
