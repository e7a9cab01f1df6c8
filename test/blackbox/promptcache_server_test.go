package blackbox_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// The prices of the caching server, in dollars for a million tokens, and its rules.
const (
	inputPrice, outputPrice = 3, 15
	writeFactor, readFactor = 1.25, 0.1
	minCacheTokens          = 1024
	// readingTime is how long the server takes over a prompt before its response begins.
	readingTime = 200 * time.Millisecond
)

// A cachingServer bills requests by the rules of Anthropic's prompt cache, and gets their replies
// from a scripted model. The key of an entry is all that precedes a cache_control mark: the model, the
// output format, the tools, the system prompt and the messages. An entry has a minimum length, and
// exists only once the response that wrote it has begun.
type cachingServer struct {
	URL string

	mu      sync.Mutex
	entries map[[sha256.Size]byte]bool
	bills   []cacheBill
}

// A cacheBill is the tokens of one request, at four bytes each.
type cacheBill struct{ fresh, written, read, output int }

func (b cacheBill) input() int { return b.fresh + b.written + b.read }

// inputCost is in tokens at the full price.
func (b cacheBill) inputCost() float64 {
	return float64(b.fresh) + writeFactor*float64(b.written) + readFactor*float64(b.read)
}

func (b cacheBill) dollars() float64 {
	return (b.inputCost()*inputPrice + float64(b.output)*outputPrice) / 1e6
}

func newCachingServer(t *testing.T, model string) *cachingServer {
	t.Helper()
	target, err := url.Parse(model)
	require.NoError(t, err)
	s := &cachingServer{entries: map[[sha256.Size]byte]bool{}}
	proxy := httputil.NewSingleHostReverseProxy(target)
	mux := http.NewServeMux()
	mux.Handle("/", proxy)
	mux.HandleFunc("POST /v1/messages", func(w http.ResponseWriter, r *http.Request) { s.answer(w, r, proxy) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *cachingServer) answer(w http.ResponseWriter, r *http.Request, model http.Handler) {
	body, _ := io.ReadAll(r.Body) // the model refuses a body that was cut
	r.Body = io.NopCloser(bytes.NewReader(body))
	bill, keys := s.lookUp(gjson.ParseBytes(body))
	reply := httptest.NewRecorder()
	model.ServeHTTP(reply, r)
	time.Sleep(readingTime)

	var text strings.Builder
	for line := range strings.Lines(reply.Body.String()) {
		text.WriteString(gjson.Get(strings.TrimPrefix(line, "data: "), "delta.text").Str)
	}
	bill.output = text.Len() / 4
	s.mu.Lock()
	s.bills = append(s.bills, bill)
	for _, key := range keys {
		s.entries[key] = true
	}
	s.mu.Unlock()

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event, fields string) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event, fields)
		_ = http.NewResponseController(w).Flush()
	}
	send("message_start", fmt.Sprintf(`,"message":{"type":"message","role":"assistant","content":[],"usage":`+
		`{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":1}}`, bill.fresh, bill.written, bill.read))
	time.Sleep(readingTime)
	send("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
	send("content_block_delta", fmt.Sprintf(`,"index":0,"delta":{"type":"text_delta","text":%q}`, text.String()))
	send("content_block_stop", `,"index":0`)
	send("message_delta", fmt.Sprintf(`,"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":%d}`, bill.output))
	send("message_stop", "")
}

// lookUp bills the input of a request, and returns the keys of its marks.
func (s *cachingServer) lookUp(request gjson.Result) (bill cacheBill, keys [][sha256.Size]byte) {
	blocks := append(request.Get("tools").Array(), request.Get("system").Array()...)
	for _, message := range request.Get("messages").Array() {
		blocks = append(blocks, message.Get("content").Array()...)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	prefix, marked := request.Get("output_config.format").Raw, 0
	for _, block := range blocks {
		prefix += block.Get("text").Str + block.Get("input_schema").Raw
		if tokens := len(prefix) / 4; block.Get("cache_control").Exists() && tokens >= minCacheTokens {
			key := sha256.Sum256([]byte(request.Get("model").Str + prefix))
			keys, marked = append(keys, key), tokens
			if s.entries[key] {
				bill.read = tokens
			}
		}
	}
	bill.written, bill.fresh = marked-bill.read, len(prefix)/4-marked
	return bill, keys
}
