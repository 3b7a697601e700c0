package main

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/monitoring"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// query holds the flags that tell check, plan and status which cluster to read.
type query struct {
	*connection
	files         []string
	policyOptions *policy.Options
	// prometheus is the parsed value of prometheusFlag.
	prometheusFlag string
	prometheus     *url.URL
}

func newQuery(command *cobra.Command) *query {
	q := &query{policyOptions: newPolicyOptions(command)}
	command.Flags().StringArrayVarP(&q.files, "filename", "f", nil,
		"a file, folder or archive to read instead of the live cluster, or - for standard input (can be repeated)")
	q.connection = newConnection(command)

	command.ValidArgsFunction = cobra.NoFileCompletions
	command.Args = refuseArguments
	return q
}

// addPrometheusFlag adds the flag --prometheus, which parsePrometheus reads.
func (q *query) addPrometheusFlag(command *cobra.Command) {
	command.Flags().StringVar(&q.prometheusFlag, "prometheus", "",
		"the `URL` of the cluster's Prometheus API; an https URL receives your token (default: the thanos-querier Route of a live cluster)")
}

// parsePrometheus is not part of the flag, because the error of a flag quotes its value, and a URL can contain a password.
func (q *query) parsePrometheus(command *cobra.Command) (err error) {
	if !command.Flags().Changed("prometheus") {
		return nil
	}
	if q.prometheus, err = monitoring.ParseURL(q.prometheusFlag); err != nil {
		return fmt.Errorf("--prometheus: %w", err)
	}
	return nil
}

// monitoringFlags returns the flags with which a printed command queries the same Prometheus.
func (q *query) monitoringFlags() []string {
	if q.prometheus == nil {
		return nil
	}
	return []string{"--prometheus", q.prometheusFlag}
}

// refuseArguments says which flags an unexpected argument may have been meant for.
func refuseArguments(command *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case command.Flags().Lookup("to") == nil:
		return fmt.Errorf("unexpected argument %q: give each path with its own -f", args[0])
	default:
		return fmt.Errorf("unexpected argument %q: give the target with --to, and each path with its own -f", args[0])
	}
}

func (q *query) source(command *cobra.Command) source.Options {
	return source.Options{
		Paths:         q.files,
		Files:         fileOptions(command),
		Connect:       q.connect,
		PolicyOptions: *q.policyOptions,
		Prometheus:    q.prometheus,
	}
}

// flagsToRepeat returns the flags with which a printed command reads the same files with the same options.
func (q *query) flagsToRepeat() []string {
	var words []string
	add := func(flag, value string) {
		if value != "" {
			words = append(words, flag, value)
		}
	}
	for _, file := range q.files {
		add("-f", file)
	}
	words = append(words, q.monitoringFlags()...)
	add("--allow-missing", strings.Join(q.policyOptions.AllowMissing, ","))
	return words
}

// newPolicyOptions adds the flag --allow-missing.
func newPolicyOptions(command *cobra.Command) *policy.Options {
	options := &policy.Options{}
	usage := "a comma-separated list of `rules` that may lack data without causing exit code 2"
	command.Flags().Func("allow-missing", usage, func(value string) error {
		for name := range strings.SplitSeq(value, ",") {
			name = strings.TrimSpace(name)
			if !slices.Contains(rules.CommandNames(), name) {
				return fmt.Errorf("%q is not the name of a rule", name)
			}
			options.AllowMissing = append(options.AllowMissing, name)
		}
		return nil
	})
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("allow-missing", cobra.FixedCompletions(rules.CommandNames(), cobra.ShellCompDirectiveNoFileComp))
	return options
}

func fileOptions(command *cobra.Command) archive.Options {
	return archive.Options{
		Stdin: command.InOrStdin(),
		Progress: func(name string, bytes int64) {
			command.PrintErrf("Reading %s: %d MiB so far\n", text.Line(name), bytes>>20)
		},
	}
}

// readOnly sets up what the commands that only read have in common.
func readOnly(command *cobra.Command) *cobra.Command {
	command.Flags().SortFlags = false
	_ = command.RegisterFlagCompletionFunc("to", cobra.NoFileCompletions) // This fails only for a command without that flag.
	command.PersistentPreRun = func(*cobra.Command, []string) { logf.SetLogger(logr.Discard()) }
	return command
}
