package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// pause adds the steps that hold pools back during the hop. It leaves alone those that have to follow right after it,
// since pausing them would save no reboot, and it pauses none unless all nodes are known.
func (r *runbook) pause(following []string) {
	pools := slices.DeleteFunc(slices.Clone(r.hop.MayPause), func(pool string) bool { return r.paused[pool] || slices.Contains(following, pool) })
	if len(pools) == 0 || r.Coverage.Extent != kind.Whole {
		return
	}
	if !r.settled {
		r.add("See that no change is still rolling out:", r.await("10m"))
	}
	var commands []string
	for _, pool := range pools {
		commands = append(commands, r.setPaused(pool, true))
	}
	r.add("Pause "+text.Named("pool", pools)+", to save a round of reboots:", commands...)
}

// catchUp has pools reach a release, and unpauses those of them that are paused.
func (r *runbook) catchUp(pools []string, to release.Version) {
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
		r.hop.Stalls = append(r.hop.Stalls, stallsOf(r.cluster, firstTime, to)...)
	}
	switch {
	case len(unpaused) > 0:
		r.add("Unpause "+text.Named("pool", unpaused)+", whose nodes then reboot, and wait:", append(commands, r.await(updateTimeout))...)
		r.settled = true
	case len(pools) > 0 && !r.settled:
		r.add("Wait for "+text.Named("pool", pools)+" to reach "+to.String()+":", r.await(updateTimeout))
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

// wayOut says what to do with the pools that are paused today, or at some of the hops, if the route is closed.
func wayOut(pools []nodes.Pool, hops []Hop) string {
	var paused []string
	for _, pool := range pools {
		isPausedAt := func(hop Hop) bool { return slices.Contains(hop.Paused, pool.Name) }
		if (pool.Paused && pool.Size > 0) || slices.ContainsFunc(hops, isPausedAt) {
			paused = append(paused, pool.Name)
		}
	}
	if len(paused) == 0 {
		return ""
	}
	return fmt.Sprintf("If the route closes, stay on the release that you have reached and unpause %s, whose nodes then reboot and catch up: `%s`",
		rules.Plain(text.Named("pool", paused)), pauseCommand(false, paused...))
}
