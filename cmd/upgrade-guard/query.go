package main

import (
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/archive"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// query is the flags by which check and plan are told which cluster to read.
type query struct {
	files     []string
	loading   *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func newQuery(command *cobra.Command) *query {
	q := &query{}
	flags := command.Flags()
	flags.StringArrayVarP(&q.files, "filename", "f", nil, "a file, folder or archive to read in place of the live cluster, or - for standard input; repeatable")
	q.loading = newKubeconfigFlag(command)
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace.LongName = "" // An empty name leaves out the flag --namespace, which would have no effect.
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&q.overrides, flags, names)

	command.ValidArgsFunction = cobra.NoFileCompletions
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q: give the target with --to, and each path with its own -f", args[0])
		}
		return nil
	}
	return q
}

func (q *query) source(command *cobra.Command) source.Options {
	return source.Options{
		Paths:   q.files,
		Files:   fileOptions(command),
		Connect: func() (*rest.Config, error) { return restConfig(q.loading, &q.overrides) },
	}
}

func fileOptions(command *cobra.Command) archive.Options {
	return archive.Options{
		Stdin: command.InOrStdin(),
		Progress: func(name string, bytes int64) {
			command.PrintErrf("Reading %s: %d MiB so far\n", text.Line(name), bytes>>20)
		},
	}
}

// asQuestion sets up what the commands that only read have in common. Each has the flag --to.
func asQuestion(command *cobra.Command) *cobra.Command {
	command.Flags().SortFlags = false
	_ = command.RegisterFlagCompletionFunc("to", cobra.NoFileCompletions) // This fails only for a flag that does not exist.
	command.PersistentPreRun = func(*cobra.Command, []string) { logf.SetLogger(logr.Discard()) }
	return command
}
