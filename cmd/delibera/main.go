// Command delibera asks a council from the terminal.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"delibera/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
