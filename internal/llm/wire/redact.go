package wire

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const maxQuote = 500 // characters

func (s *Server) hide(secrets ...string) {
	for _, secret := range secrets {
		if secret != "" {
			s.secrets = append(s.secrets, secret, url.QueryEscape(secret))
		}
	}
	// Longest first, or a secret inside another would leave the rest of that one showing.
	slices.SortFunc(s.secrets, func(a, b string) int { return len(b) - len(a) })
}

// quote makes a server's words fit for a log or a terminal: one short line
// with no secrets and no control characters.
func (s *Server) quote(text string) string {
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxQuote {
		return string(line[:maxQuote]) + "…"
	}
	return string(line)
}
