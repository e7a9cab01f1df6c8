package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheWorkerLinksNoTransportAndNoEmbeddedRedis(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	linked := strings.Fields(string(out))
	require.Contains(t, linked, "delibera/internal/queue/worker")
	for _, path := range linked {
		assert.NotRegexp(t, `^delibera/(proto|internal/(cli|server/(rest|grpc|mcp|openapi|console)))\b`, path)
		assert.NotRegexp(t, `miniredis|labstack/echo|connectrpc\.com|modelcontextprotocol|mcp-go`, path)
	}
}
