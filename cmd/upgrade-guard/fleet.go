package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/fleet"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/report"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
)

func newFleetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "fleet [--to VERSION | --status] [--context NAME]... [--policy FILE] [PATH]...",
		Short: "Check many clusters at once, without changing anything",
		Long: `Check many clusters at once. The report has a row for each cluster, with the worst
first. It then lists each problem with the clusters that have it. The command
changes nothing, and the guard does not have to be installed.

Each PATH is the dump of one cluster, and each --context is a live cluster. Without
either, the command checks every cluster in the kubeconfig once.

If a cluster is at or past the version in --to, its row says "target reached". If
it is updating to that version, its row shows the state of the update. If --to is a
minor version that is several updates away, the row is about the next update, and
the report lists what the later updates need.

Exit codes:
  1  A cluster is blocked or stuck.
  2  Otherwise, if a cluster could not be read or fully checked.
  3  Otherwise, with --status, if an update is progressing or paused.
  0  Otherwise.`,
		Example: `  # Which of my clusters are ready for their next minor update?
  upgrade-guard fleet

  # Check two clusters, for a change ticket
  upgrade-guard fleet --to 4.19 --context east --context west -o markdown

  # Show the progress of the update on each cluster
  upgrade-guard fleet --status

  # Try a policy on one must-gather from each cluster
  upgrade-guard fleet --policy policy.yaml gathers/*.tar.gz`,
	}
	options := fleet.Options{Question: check.Question{IsGoal: true}}
	flags := command.Flags()
	flags.StringVar(&options.Question.Request.Version, "to", "", "a release such as 4.19.7, or a minor version such as 4.19")
	flags.BoolVar(&options.Status, "status", false, "show the progress of the update on each cluster")
	command.MarkFlagsMutuallyExclusive("to", "status")
	contexts := flags.StringArray("context", nil, "a context of the kubeconfig to check (can be repeated)")
	policyFile := flags.String("policy", "", "an UpgradePolicy to try instead of the policy of each cluster")
	policyOptions := newPolicyOptions(command)
	out := newOutput(command)
	loading := newKubeconfigFlag(command)
	flags.DurationVar(&options.Timeout, "timeout", 30*time.Second, "how long a live cluster or its login may send nothing before the cluster is reported as an error")

	command.RunE = func(command *cobra.Command, paths []string) error {
		if flags.Changed("to") {
			if _, err := minorOf(options.Question.Request.Version); err != nil {
				return err
			}
		}
		if options.Timeout <= 0 {
			return fmt.Errorf("--timeout must be positive, not %s", options.Timeout)
		}
		members, err := fleetMembers(paths, *contexts, loading)
		if err != nil {
			return err
		}
		options.PolicyOptions = *policyOptions
		options.Files = fileOptions(command)
		if flags.Changed("policy") {
			options.Policy, err = source.ReadPolicy(*policyFile, options.Files)
			if err != nil {
				return fmt.Errorf("--policy: %w", err)
			}
		}
		options.Progress = func(done int, entry fleet.Entry) {
			command.PrintErrf("(%d of %d) %s\n", done, len(members), report.FleetProgress(entry))
		}
		entries := fleet.Check(command.Context(), members, options)
		answer := &report.Fleet{Entries: entries, Time: time.Now(), OfStatus: options.Status, Kubeconfig: loading.ExplicitPath}
		if options.Status {
			return out.write(command, answer, report.Connection{}, exitCodeOfStates(entries))
		}
		worst := entries[0]
		return out.write(command, answer, report.Connection{}, exitCodeOf(worst.Outcome()))
	}
	return command
}

// exitCodeOfStates returns the most urgent of the exit codes that the status command would give the clusters.
func exitCodeOfStates(entries []fleet.Entry) exitCode {
	var codes []exitCode
	for _, entry := range entries {
		if entry.Err != nil {
			codes = append(codes, incomplete)
		} else {
			codes = append(codes, exitCodeOfState(entry.State(), false))
		}
	}
	for _, code := range []exitCode{blocked, incomplete, unfinished} {
		if slices.Contains(codes, code) {
			return code
		}
	}
	return passed
}

// fleetMembers returns at least one member, or an error.
func fleetMembers(paths, contexts []string, loading *clientcmd.ClientConfigLoadingRules) ([]fleet.Member, error) {
	var members []fleet.Member
	for _, path := range paths {
		members = append(members, fleet.Dump(path))
	}
	if len(paths) > 0 && len(contexts) == 0 {
		return members, nil
	}
	config, err := loading.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	kubeconfig := fleet.Kubeconfig{
		Config: config,
		Connect: func(context string) (*rest.Config, error) {
			client := clientcmd.NewNonInteractiveClientConfig(*config, context, &clientcmd.ConfigOverrides{}, loading)
			return withUserAgent(client.ClientConfig())
		},
	}
	for _, context := range contexts {
		members = append(members, kubeconfig.Context(context))
	}
	if len(members) == 0 {
		members = kubeconfig.All()
	}
	if len(members) == 0 {
		return nil, errors.New("there are no clusters to check: the kubeconfig has no context, and no dump is given")
	}
	return members, nil
}
