package main

import (
	"github.com/spf13/cobra"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

func newCollectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "collect",
		Short: "Write what the other commands read of a live cluster, and no more",
		Long: `Write one JSON document that the other commands read with -f, to the same result as
the live cluster. It holds names, labels and states, and no environment, argument,
workload image, address, credential or annotation of others.

What you may not read is recorded as not read, and named on standard error.`,
		Example: `  upgrade-guard collect > cluster.json
  upgrade-guard check -f cluster.json`,
		Args: cobra.NoArgs,
	}
	live := newConnection(command)

	command.RunE = func(command *cobra.Command, _ []string) error {
		gaps, err := source.Collect(command.Context(), live.connect, command.OutOrStdout())
		for _, gap := range gaps {
			command.PrintErrln("warning: the file is not complete: " + text.Line(gap))
		}
		return err
	}
	return command
}
