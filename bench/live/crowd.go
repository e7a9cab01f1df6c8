package live

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// A Crowd is many viewers of one stream, on a connection each. They count
// events and parse nothing, to leave the processor to the server.
type Crowd struct {
	conns    []net.Conn
	received chan struct{}
	readers  sync.WaitGroup
}

// Connect returns once n viewers have had the headers of a stream that has no
// events yet.
func Connect(ctx context.Context, url string, n int) (*Crowd, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	c := &Crowd{received: make(chan struct{}, n)}
	for range n {
		if err := c.join(req); err != nil {
			c.Close()
			return nil, fmt.Errorf("viewer %d: %w", len(c.conns), err)
		}
	}
	return c, nil
}

func (c *Crowd) join(req *http.Request) error {
	conn, err := new(net.Dialer).DialContext(req.Context(), "tcp", req.URL.Host)
	if err != nil {
		return err
	}
	c.conns = append(c.conns, conn)
	if err := req.Write(conn); err != nil {
		return err
	}
	// The buffer takes a round's event in one read.
	in := bufio.NewReaderSize(conn, 12<<10)
	resp, err := http.ReadResponse(in, req) //nolint:bodyclose // it is read from the connection, which Close closes
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", req.URL, resp.Status)
	}
	c.readers.Go(func() { c.count(in) })
	return nil
}

// count takes the blank line after an event's name as the end of the event. That
// needs no decoding of HTTP's chunks, whose own lines end in a carriage return.
func (c *Crowd) count(in *bufio.Reader) {
	for inEvent := false; ; {
		line, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
		if string(line) == "\n" && inEvent {
			inEvent = false
			select {
			case c.received <- struct{}{}:
			default: // nobody awaited the last event
			}
		}
		inEvent = inEvent || bytes.HasPrefix(line, []byte("event: "))
	}
}

// Await returns once the crowd has had as many more events as it has viewers.
func (c *Crowd) Await() error {
	timeout := time.After(time.Minute)
	for i := range c.conns {
		select {
		case <-c.received:
		case <-timeout:
			return fmt.Errorf("only %d of %d viewers had the event", i, len(c.conns))
		}
	}
	return nil
}

// Close disconnects every viewer.
func (c *Crowd) Close() {
	for _, conn := range c.conns {
		_ = conn.Close()
	}
	c.readers.Wait()
}
