package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/report"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

func newPlanCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan --to MINOR [-f PATH]...",
		Short: "Lay out the route to a later minor, hop by hop",
		Long: `Lay out the route to a later minor: which pools may stay paused, where each must
catch up, how many reboots that takes, and what blocks the first hop today.

It knows the release train, not the update graph, and changes nothing.

Exit status: 0 with a plan, even a blocked one, and 2 if data was missing.`,
		Example: `  # From one extended-support release to another
  upgrade-guard plan --to 4.20

  # From a dump, for a script
  upgrade-guard plan --to 4.20 -f must-gather/ -o json`,
	}
	target := command.Flags().String("to", "", "the minor to reach, such as 4.20")
	_ = command.MarkFlagRequired("to") // It fails only for a flag that does not exist.
	q := newQuery(command)

	command.RunE = func(command *cobra.Command, _ []string) error {
		to, err := release.ParseMinor(*target)
		if version, notFull := release.Parse(*target); notFull == nil {
			to = version.Minor()
		} else if err != nil {
			return fmt.Errorf("--to: %w", err)
		}
		c, err := q.read(command, plan.Kinds...)
		if err != nil {
			return err
		}
		route, err := plan.New(cluster.Current(c.Version), to, c.Snapshot)
		if err != nil {
			return err
		}
		answer := &report.Plan{Cluster: c, Route: route}
		for _, hop := range route.Hops {
			answer.Verdicts = append(answer.Verdicts, c.Policy.Judge(c.Policy.UpdateToMinor(hop.To, c.Version), c.Snapshot, nil))
		}
		if err := answer.Write(command.OutOrStdout(), q.format(command)); err != nil || answer.Complete() {
			return err
		}
		return incomplete
	}
	return command
}
