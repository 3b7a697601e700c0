package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/report"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

func newPlanCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan --to MINOR [-f PATH]...",
		Short: "Lay out the route to a later minor, hop by hop",
		Long: `Lay out the route to a later minor: which pools may stay paused, where each must
catch up, what today's cluster shows that each hop will meet, and the commands to
run, in order.

It knows the release train, not the update graph, and changes nothing.

Exit status: 0 with a plan, even a blocked one, and 2 if data was missing.`,
		Example: `  # From one extended-support release to another
  upgrade-guard plan --to 4.20

  # From a dump, for a change ticket
  upgrade-guard plan --to 4.20 -f must-gather/ -o markdown`,
	}
	target := command.Flags().String("to", "", "the minor to reach, such as 4.20")
	_ = command.MarkFlagRequired("to") // It fails only for a flag that does not exist.
	out := newOutput(command)
	query := newQuery(command)

	command.RunE = func(command *cobra.Command, _ []string) error {
		to, err := minorOf(*target)
		if err != nil {
			return err
		}
		from := query.source(command)
		from.Also = plan.Kinds
		c, err := source.Read(command.Context(), from)
		if err != nil {
			return err
		}
		route, err := plan.For(c, to)
		if err != nil {
			return err
		}
		outcome := policy.Passed // A blocker does not fail the command, since the steps say how to clear it.
		if !route.IsComplete() {
			outcome = policy.NotChecked
		}
		return out.write(command, &report.Plan{Cluster: c, Route: route}, outcome)
	}
	return command
}

// minorOf reads a value of --to, which is a minor or a release.
func minorOf(target string) (release.Minor, error) {
	if version, err := release.Parse(target); err == nil {
		return version.Minor(), nil
	}
	minor, err := release.ParseMinor(target)
	if err != nil {
		return minor, fmt.Errorf("--to: %w, nor a release such as 4.19.7", err)
	}
	return minor, nil
}
