package plan

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// backOut says how to undo what is paused today or at any of the hops, if the route cannot be continued.
func backOut(snapshot *cluster.Snapshot, hops []Hop) rules.Fix {
	pools := everPaused(snapshot, hops)
	steps := workloadBackOut(snapshot, len(pools) > 0)
	if len(pools) > 0 {
		steps = append(steps, rules.Step{
			Text: "If no recommended update is available for a hop, stay on the release that you have reached and unpause " +
				text.Named("MachineConfigPool", pools) + ". The nodes will reboot and update to that release:",
			Command: pauseCommand(false, pools...),
		})
		for _, subscription := range cluster.SubscriptionKind.In(snapshot.Listings) {
			if advice := productOf(subscription.Package).resumeAdvice; advice != "" {
				steps = append(steps, rules.Step{Text: advice})
			}
		}
	}
	checks := healthChecksOf(snapshot)
	names := checks.paused
	if len(hops) > 0 {
		names = checks.all()
	}
	if len(names) > 0 {
		steps = append(steps,
			rules.Step{Text: "If you stop before the end of the route, wait until every node has updated:", Command: awaitCommand(updateTimeout)},
			rules.Step{Text: "Then resume " + text.Named("MachineHealthCheck", names) + ":", Command: annotateHealthChecks(names, "-")})
	}
	return steps
}

func everPaused(snapshot *cluster.Snapshot, hops []Hop) []string {
	var paused []string
	for _, pool := range snapshot.Pools {
		isPausedAt := func(hop Hop) bool { return slices.Contains(hop.Paused, pool.Name) }
		if (pool.Paused && pool.Size > 0) || slices.ContainsFunc(hops, isPausedAt) {
			paused = append(paused, pool.Name)
		}
	}
	return paused
}
