//go:build browser

package console_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/test/rig/testenv"
)

// A chromium is a headless browser, driven by the DevTools protocol over two
// pipes. The tests need a dozen of its commands, and the libraries that bind
// them all take longer to compile than the tests take to run.
type chromium struct {
	requests *os.File

	mu        sync.Mutex
	lastID    int64
	replies   map[int64]chan gjson.Result
	listeners map[string]func(method string, params gjson.Result) // by session
}

type params map[string]any

// launch starts a browser that ends with the test.
func launch(t *testing.T) *chromium {
	t.Helper()
	program := testenv.Program(t, "chromium")
	theirIn, requests, err := os.Pipe()
	require.NoError(t, err)
	messages, theirOut, err := os.Pipe()
	require.NoError(t, err)
	profile, err := os.MkdirTemp("", "chromium") //nolint:usetesting // Its helpers may still write there when it has ended.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(profile) })

	// There is no sandbox in a container, and the only pages are the tests' own.
	cmd := testenv.Command(t, program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile,
		"--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--no-startup-window", "--no-proxy-server",
		"--disable-background-networking", "--disable-component-update", "--disable-extensions", "--hide-scrollbars",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--font-render-hinting=none")
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	cmd.Cancel = requests.Close // which tells it to quit
	testenv.Start(t, cmd)
	require.NoError(t, errors.Join(theirIn.Close(), theirOut.Close()))

	c := &chromium{requests: requests, replies: map[int64]chan gjson.Result{}, listeners: map[string]func(string, gjson.Result){}}
	go c.read(messages)
	return c
}

func (c *chromium) read(messages *os.File) {
	defer messages.Close()
	for reader := bufio.NewReader(messages); ; {
		text, err := reader.ReadString(0)
		if err != nil {
			return
		}
		message := gjson.Parse(text)
		c.mu.Lock()
		if reply, ok := c.replies[message.Get("id").Int()]; ok {
			reply <- message
		} else if listen, ok := c.listeners[message.Get("sessionId").Str]; ok {
			listen(message.Get("method").Str, message.Get("params"))
		}
		c.mu.Unlock()
	}
}

// listen hands a session's events to a function, or to none if it is nil.
func (c *chromium) listen(session string, listener func(string, gjson.Result)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners[session] = listener
	if listener == nil {
		delete(c.listeners, session)
	}
}

// call sends a command to a tab's session, or with none to the browser.
func (c *chromium) call(session, method string, args params) (gjson.Result, error) {
	reply := make(chan gjson.Result, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.replies[id] = reply
	c.mu.Unlock()

	request, err := json.Marshal(struct {
		ID      int64  `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{id, session, method, args})
	if err == nil {
		_, err = c.requests.Write(append(request, 0))
	}
	if err != nil {
		return gjson.Result{}, err
	}
	select {
	case message := <-reply:
		for _, fault := range []string{"error", "result.exceptionDetails"} {
			if message.Get(fault).Exists() {
				return gjson.Result{}, fmt.Errorf("%s: %s", method, message.Get(fault))
			}
		}
		return message.Get("result"), nil
	case <-time.After(testenv.Patience):
		return gjson.Result{}, fmt.Errorf("%s: no reply from the browser", method)
	}
}
