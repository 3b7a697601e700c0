package main

import (
	"fmt"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/files"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/report"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// query is the flags that check and plan share: which cluster to read, and how to answer.
type query struct {
	files     []string
	output    string
	loading   *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func newQuery(command *cobra.Command) *query {
	q := &query{loading: clientcmd.NewDefaultClientConfigLoadingRules()}
	flags := command.Flags()
	flags.StringArrayVarP(&q.files, "filename", "f", nil, "a file, folder or archive to read in place of the live cluster, or - for standard input; repeatable")
	flags.StringVarP(&q.output, "output", "o", "text", "text or json")

	flags.StringVar(&q.loading.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file to use")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace.LongName = "" // Nothing here is namespaced by choice.
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&q.overrides, flags, names)
	flags.SortFlags = false

	// These fail only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("to", cobra.NoFileCompletions)
	command.ValidArgsFunction = cobra.NoFileCompletions
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q: give the target with --to, and each path with its own -f", args[0])
		}
		if q.output != "text" && q.output != "json" {
			return fmt.Errorf("--output must be text or json, not %q", q.output)
		}
		return nil
	}
	return q
}

// read reads the kinds that the policy needs, and also those given.
func (q *query) read(command *cobra.Command, also ...*cluster.Resource) (*source.Cluster, error) {
	logf.SetLogger(logr.Discard())
	options := files.Options{Stdin: command.InOrStdin(), Progress: func(archive string, bytes int64) {
		command.PrintErrf("Reading %s: %d MiB so far\n", text.Line(archive), bytes>>20)
	}}
	return source.Read(command.Context(), source.Options{
		Paths: q.files, Files: options, Also: also,
		Connect: func() (*rest.Config, error) { return restConfig(q.loading, &q.overrides) },
	})
}

func (q *query) format(command *cobra.Command) report.Format {
	out, isFile := command.OutOrStdout().(*os.File)
	switch {
	case q.output == "json":
		return report.JSON
	case isFile && term.IsTerminal(int(out.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb":
		return report.ColouredText
	default:
		return report.Text
	}
}
