package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/graphs"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/report"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

func newPlanCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan --to VERSION [--graph FOLDER | URL] [--accept-risk NAME]... [-f PATH]...",
		Short: "Plan the updates to a later minor version, step by step",
		Long: `Plan the route to a later minor version. A route consists of hops, and each hop is
one update. For each hop, the plan gives the release, the channel, the problems
that can be seen today, and the commands to run. The command changes nothing.

With --graph, the plan uses the fewest hops, and pauses MachineConfigPools to save
reboots. Without --graph, it knows only the first hop, and pauses no pool.

Exit codes:
  1  No route to the version was found.
  2  Otherwise, if there was an error or data was missing.
  0  Otherwise, even if the first steps have to fix a problem.`,
		Example: `  # Plan the next hop from the updates that are available to the cluster
  upgrade-guard plan --to 4.20

  # Plan the whole route from saved update graphs, for a change ticket
  upgrade-guard plan --to 4.20 --graph graphs/ -f cluster.json -o markdown`,
	}
	target := command.Flags().String("to", "", "the minor version to reach, such as 4.20, or the exact release, such as 4.20.22")
	_ = command.MarkFlagRequired("to") // It fails only for a flag that does not exist.
	graph := command.Flags().String("graph", "", "a folder of update graphs, or the URL of an update service")
	var request plan.Request
	command.Flags().StringArrayVar(&request.AcceptedRisks, "accept-risk", nil, "the `name` of a known risk that you accept (can be repeated)")
	out := newOutput(command)
	query := newQuery(command)
	query.addPrometheusFlag(command)

	command.RunE = func(command *cobra.Command, _ []string) error {
		var err error
		request.Goal, err = minorOf(*target)
		if err != nil {
			return err
		}
		request.Exact, _ = release.Parse(*target) // A minor version does not parse, and leaves the exact release unset.
		if command.Flags().Changed("graph") {
			request.Graphs, err = graphs.NewSource(*graph)
			if err != nil {
				return fmt.Errorf("--graph: %w", err)
			}
		}
		if err := query.parsePrometheus(command); err != nil {
			return err
		}
		request.MonitoringFlags = query.monitoringFlags()
		from := query.source(command)
		from.Also = plan.Kinds
		c, err := source.Read(command.Context(), from)
		if err != nil {
			return err
		}
		p, err := plan.For(command.Context(), c, request)
		if err != nil {
			return err
		}
		answer := &report.Plan{Cluster: c, Plan: p, SourceFlags: query.flagsToRepeat()}
		return out.write(command, answer, query.printed(), exitCodeOf(outcomeOf(p)))
	}
	return command
}

// outcomeOf summarizes a plan. A blocking finding does not fail the plan, because the steps say how to fix it.
func outcomeOf(p *plan.Plan) policy.Outcome {
	switch {
	case p.NoRoute != nil:
		return policy.Blocked
	case !p.IsComplete():
		return policy.NotChecked
	default:
		return policy.Passed
	}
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
