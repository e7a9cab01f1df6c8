package wire

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"delibera/internal/llm"
)

const (
	// leastModelCap is the lowest number that is believed to be a model's own limit.
	leastModelCap = 256
	// leastRoom is the lowest cap worth accepting for lack of window, rate or credit. Below it the refusal
	// stands, since a shorter prompt or a wait does more good than a reply that is cut off.
	leastRoom = 2048
)

var (
	capWords = regexp.MustCompile(`(?i)max_?(completion_?|output_?|new_?)?tokens`)
	// ranOutWords are OpenAI's error for a model that thought until it reached the cap.
	ranOutWords = regexp.MustCompile(`(?i)could not finish the message because|model output limit was reached`)

	// sumWords state a limit that the prompt and the cap share, with the prompt's size or their total.
	sumWords = []*regexp.Regexp{
		regexp.MustCompile(`(?P<limit>\d+) tokens and your request has (?P<prompt>\d+) input`),                          // vLLM
		regexp.MustCompile(`(?P<prompt>\d+) \+ \d+ > (?P<limit>\d+)`),                                                   // Anthropic
		regexp.MustCompile(`must be <= (?P<limit>\d+)\. Given: (?P<prompt>\d+)`),                                        // TGI
		regexp.MustCompile(`length is (?P<limit>\d+) tokens\. However, you requested (?:about )?(?P<total>\d+) tokens`), // DeepSeek, OpenRouter
		regexp.MustCompile(`(?i)request too large.*limit:? (?P<limit>\d+), requested:? (?P<total>\d+)`),                 // a minute's tokens at OpenAI and Groq
		regexp.MustCompile(`can only afford (?P<limit>\d+)`),                                                            // OpenRouter's credit
	}
	// numberWords leave out the numbers in a model's name.
	numberWords = regexp.MustCompile(`(?:^|[^\w.-])(\d+)\b`)
)

// lowerCap answers a refusal of the output cap with a lower one, and reports whether it did. It takes the
// limit that the server states. If there is none, or that is refused too, it halves the cap.
func (n *negotiation) lowerCap(f *failure) bool {
	sent := n.req.MaxOutputTokens
	numbers := numbersIn(f.message)
	next, stated := roomLeft(f.message, sent)
	least, ofModel := leastRoom, false
	switch {
	case n.omit.Has(Cap):
		return false
	case stated:
	case f.fault() == llm.Overflow, f.status == http.StatusPaymentRequired:
		if !f.says(capWords) && !slices.Contains(numbers, sent) {
			return false
		}
	case f.invalid() && f.says(capWords) && !f.refusesField():
		least, ofModel = leastModelCap, true
		next = slices.Max(append(slices.DeleteFunc(numbers, func(number int) bool { return number >= sent }), 0))
		stated = next >= least
	default:
		return false
	}

	half := max(sent/2, leastRoom)
	if !stated || next >= sent {
		next = half
	}
	lowest := next
	if n.lowered {
		lowest = min(next, half)
	}
	if lowest < least || lowest >= sent {
		return false
	}
	if ofModel {
		n.learned.maxCap = next
	}
	n.req.MaxOutputTokens, n.lowered = lowest, true
	return true
}

// roomLeft is the cap that a limit on the whole request leaves, if the message states such a limit.
func roomLeft(message string, sent int) (room int, stated bool) {
	for _, words := range sumWords {
		match := words.FindStringSubmatch(message)
		if match == nil {
			continue
		}
		for i, name := range words.SubexpNames() {
			switch number, _ := strconv.Atoi(match[i]); name {
			case "limit":
				room += number
			case "prompt":
				room -= number
			case "total":
				room -= number - sent
			}
		}
		return room, true
	}
	return 0, false
}

func numbersIn(message string) []int {
	var numbers []int
	for _, match := range numberWords.FindAllStringSubmatch(message, -1) {
		if number, err := strconv.Atoi(match[1]); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
