package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// pause adds the steps that pause pools during the hop. It does not pause a pool that has to update right after the hop,
// because that would save no reboot. It pauses no pool unless all nodes are known.
func (r *runbook) pause(following []string) {
	pools := slices.DeleteFunc(slices.Clone(r.hop.MayPause), func(pool string) bool { return r.paused[pool] || slices.Contains(following, pool) })
	if len(pools) == 0 || r.Coverage.Extent != kind.Whole {
		return
	}
	if !r.settled {
		r.add("Make sure that no configuration change is still rolling out:", r.await("10m"))
	}
	var commands []string
	for _, pool := range pools {
		commands = append(commands, r.setPaused(pool, true))
	}
	r.add("Pause "+text.Named("MachineConfigPool", pools)+", so that the nodes reboot less often:", commands...)
}

// catchUp adds the steps that update pools to a release, and unpauses the pools that are paused.
func (r *runbook) catchUp(pools []string, to release.Version) {
	if len(pools) > 0 {
		r.pauseHealthChecks()
	}
	r.restoreWorkloadUpdates(pools)
	var unpaused, commands, firstTime []string
	for _, pool := range pools {
		if !r.paused[pool] {
			continue
		}
		unpaused = append(unpaused, pool)
		commands = append(commands, r.setPaused(pool, false))
		if !r.resumed[pool] {
			r.resumed[pool] = true
			firstTime = append(firstTime, pool)
		}
	}
	if len(firstTime) > 0 {
		verdict := r.cluster.Policy.JudgeUnpausing(firstTime, to, r.cluster.Snapshot)
		r.hop.Stalls.Findings = append(r.hop.Stalls.Findings, verdict.Findings...)
	}
	switch {
	case len(unpaused) > 0:
		r.add("Unpause "+text.Named("MachineConfigPool", unpaused)+", and wait until the nodes have rebooted and updated:", append(commands, r.await(updateTimeout))...)
		r.settled = true
	case len(pools) > 0 && !r.settled:
		r.add("Wait for "+text.Named("MachineConfigPool", pools)+" to update to "+to.String()+":", r.await(updateTimeout))
		r.settled = true
	}
}

func (r *runbook) setPaused(pool string, paused bool) (command string) {
	if paused {
		r.paused[pool] = true
	} else {
		delete(r.paused, pool)
	}
	return pauseCommand(paused, pool)
}

func pauseCommand(paused bool, pools ...string) string {
	patch := fmt.Sprintf(`{"spec":{"paused":%t}}`, paused)
	return "oc patch machineconfigpool " + text.Command(pools...) + " --type=merge -p " + text.Quote(patch)
}

func (r *runbook) pausedPools() []string { return slices.Sorted(maps.Keys(r.paused)) }
