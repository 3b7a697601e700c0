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
		Use:   "plan --to MINOR [--graph FOLDER | URL] [--accept-risk NAME]... [-f PATH]...",
		Short: "Lay out the route to a later minor, hop by hop",
		Long: `Lay out the route to a later minor: each hop's release and channel, what today's
cluster shows that it will meet, and the commands to run, in order.

With --graph it finds the route with the fewest hops, and pauses pools to save
reboots. Without, it knows only the first hop, and pauses none. It changes nothing.

Exit status: 1 if there is no way on; otherwise 2 if data was missing; and
otherwise 0, even if the first steps have to clear a blocker.`,
		Example: `  # The next hop, from the cluster's own offers
  upgrade-guard plan --to 4.20

  # The whole route from saved graphs, for a change ticket
  upgrade-guard plan --to 4.20 --graph graphs/ -f cluster.json -o markdown`,
	}
	target := command.Flags().String("to", "", "the minor to reach, such as 4.20")
	_ = command.MarkFlagRequired("to") // It fails only for a flag that does not exist.
	graph := command.Flags().String("graph", "", "a folder of update graphs, or the URL of an update service")
	var request plan.Request
	command.Flags().StringArrayVar(&request.AcceptedRisks, "accept-risk", nil, "the `name` of a risk that the route may have; repeatable")
	out := newOutput(command)
	query := newQuery(command)

	command.RunE = func(command *cobra.Command, _ []string) error {
		var err error
		request.Goal, err = minorOf(*target)
		if err != nil {
			return err
		}
		if command.Flags().Changed("graph") {
			request.Graphs, err = graphs.NewSource(*graph)
			if err != nil {
				return fmt.Errorf("--graph: %w", err)
			}
		}
		from := query.source(command)
		from.Also = plan.Kinds
		c, err := source.Read(command.Context(), from)
		if err != nil {
			return err
		}
		if *target != request.Goal.String() {
			c.Notes = append(c.Notes, "a plan goes to a minor, and may end on another release than "+*target+"; the policy's allowedVersions can narrow the choice")
		}
		p, err := plan.For(command.Context(), c, request)
		if err != nil {
			return err
		}
		answer := &report.Plan{Cluster: c, Plan: p, SourceFlags: query.flagsToRepeat()}
		return out.write(command, answer, exitCodeOf(outcomeOf(p)))
	}
	return command
}

// outcomeOf sums a plan up. A blocker does not make it fail, since the steps say how to clear it.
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
