package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"delibera/internal/app/provider"
	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/text/textfile"
)

// A format is how a result is printed.
type format string

const (
	formatText     format = "text"
	formatJSON     format = "json"
	formatMarkdown format = "markdown"
	formatSARIF    format = "sarif"
)

// formatFlag adds --format, whose default is the first that is valid.
func formatFlag(cmd *cobra.Command, valid ...format) *format {
	value := new(valid[0])
	choiceFlag(cmd, value, "format", "f", "print", valid...)
	return value
}

func verdictFormats() []format { return []format{formatText, formatJSON, formatMarkdown, formatSARIF} }

// choiceFlag adds a flag that takes one of a few names, in any letter case.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, valid ...T) {
	cmd.Flags().VarP(choice[T]{value, valid}, name, shorthand, fmt.Sprintf("%s: %s", usage, council.Join(valid)))
	names := make([]string, len(valid))
	for i, v := range valid {
		names[i] = string(v)
	}
	completeFlag(cmd, name, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

type choice[T ~string] struct {
	value *T
	valid []T
}

func (c choice[T]) String() string { return string(*c.value) }
func (choice[T]) Type() string     { return "name" }

func (c choice[T]) Set(text string) (err error) {
	*c.value, err = council.Match(text, c.valid...)
	return err
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // This fails only for a flag that does not exist.
}

func modelFlags(cmd *cobra.Command, model *api.ModelChoice) {
	cmd.Flags().StringVar(&model.Provider, "provider", "", council.Join(provider.Types())+"; simulated needs no model (default: DELIBERA_PROVIDER)")
	cmd.Flags().StringVar(&model.Model, "model", "", "the model for every seat (default: DELIBERA_MODEL)")
}

func priorityFlag(cmd *cobra.Command, priority *run.Priority) {
	choiceFlag(cmd, priority, "priority", "", "its place among your tenant's queued runs", run.Priorities()...)
}

func detachFlag(cmd *cobra.Command, detach *bool) {
	cmd.Flags().BoolVarP(detach, "detach", "d", false, "print the id and leave the work to the server")
}

// ifSet returns a flag's value, or nil if the flag was left out.
func ifSet[T any](flags *pflag.FlagSet, name string, value T) *T {
	if !flags.Changed(name) {
		return nil
	}
	return &value
}

func (inv *invocation) encodingFlag(cmd *cobra.Command) {
	cmd.Flags().Func("encoding", "the `name` of the encoding of text that is not UTF-8, such as windows-1252", func(name string) error {
		inv.in.Encoding = name
		_, err := textfile.Decode(nil, name)
		return err
	})
}
