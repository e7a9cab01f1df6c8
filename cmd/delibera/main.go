// Command delibera asks a council from the terminal, and manages a server's debates.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"delibera/internal/cli"
	"delibera/internal/corpus/ingest"
)

func main() {
	ingest.Main()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Run(ctx, os.Args[1:], cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
}
