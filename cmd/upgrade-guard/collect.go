package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// collectGCPercent keeps the peak memory of collect near the size of the document, all of which is in memory until it
// is written. By default, Go lets the heap grow to twice that size.
const collectGCPercent = 50

func newCollectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "collect",
		Short: "Save the data that the other commands read from a live cluster",
		Long: `Write one JSON document to standard output. The other commands read the document
with -f, and give the same result as for the live cluster.

The document contains names, labels and states. It does not contain environment
variables, arguments, workload images, addresses, credentials or the annotations
of other software. The user, password and query of a URL are replaced with ***.

If a resource type cannot be read, collect still writes the other types. The
document records what is missing, a warning on standard error names the type, and
the exit code is 2. A type that the cluster does not serve is not missing.

The document also has the name, severity and namespace of each firing alert, or
the reason why the alerts could not be read. That does not change the exit code.`,
		Example: `  upgrade-guard collect > cluster.json
  upgrade-guard check -f cluster.json`,
		Args: cobra.NoArgs,
	}
	live := newConnection(command)

	command.RunE = func(command *cobra.Command, _ []string) error {
		defer debug.SetGCPercent(debug.SetGCPercent(collectGCPercent))
		missing, err := source.Collect(command.Context(), live.connect, command.OutOrStdout())
		for _, why := range missing {
			command.PrintErrln("warning: the file is not complete: " + text.Line(why))
		}
		if err == nil && len(missing) > 0 {
			return incomplete
		}
		return err
	}
	return command
}
