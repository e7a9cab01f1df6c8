// Command bare is the least that an echo server can do to broadcast server-sent
// events: the yardstick for the API's viewers. What is posted to /stream goes,
// as it is, to all who get /stream.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// A link is one event in a list that viewers walk.
type link struct {
	ready chan struct{} // closed once frame and next are set
	frame []byte
	next  *link
}

type broadcaster struct {
	mu   sync.Mutex
	tail *link
}

func (b *broadcaster) publish(c echo.Context) error {
	frame, err := io.ReadAll(c.Request().Body)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	last := b.tail
	b.tail = &link{ready: make(chan struct{})}
	last.frame, last.next = frame, b.tail
	close(last.ready)
	return c.NoContent(http.StatusNoContent)
}

func (b *broadcaster) follow(c echo.Context) error {
	b.mu.Lock()
	at := b.tail
	b.mu.Unlock()
	c.Response().Header().Set(echo.HeaderContentType, "text/event-stream")
	for ; ; at = at.next {
		c.Response().Flush()
		select {
		case <-at.ready:
			if _, err := c.Response().Write(at.frame); err != nil {
				return err
			}
		case <-c.Request().Context().Done():
			return nil
		}
	}
}

func main() {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	b := &broadcaster{tail: &link{ready: make(chan struct{})}}
	e := echo.New()
	e.Listener, e.HideBanner = listener, true
	e.GET("/stream", b.follow)
	e.POST("/stream", b.publish)
	e.GET("/metrics", echo.WrapHandler(promhttp.Handler()))
	fmt.Printf("%q %q\n", "probes and metrics listening", "http://"+listener.Addr().String())
	log.Fatal(e.Start(""))
}
