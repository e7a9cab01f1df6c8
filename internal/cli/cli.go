// Package cli is the delibera command. It is a client of the HTTP API, of a
// server that it starts inside its own process.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"delibera/internal/plain"
)

// exitError leaves 1 and 2 free to report a verdict.
const exitError = 3

// Run runs the command line and returns its exit code. Results go to stdout,
// and progress and errors to stderr.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "delibera",
		Short:         "Ask a council of language models",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(askCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(stderr, "delibera:", plain.Text(err.Error()))
	return exitError
}
