package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// pausedPool notes a paused pool that the update will pass by. That is the supported way from one
// extended-support release to the next, so it only warns, and says how long it can go on.
var pausedPool = Rule{
	Name:      "paused-pool",
	Exempts:   Nodes | Objects,
	OnlyWarns: true,
	phases:    update.Requested,
	needs:     nodes.Kinds,
	find:      findPausedPools,
}

func findPausedPools(in Input) []Finding {
	var findings []Finding
	byPool := in.nodes.ByPool()
	for _, pool := range in.Cluster.Pools {
		set := byPool[pool.Name]
		if !pool.Paused || pool.Required || len(set) == 0 {
			continue
		}
		limit := "With no readable kubelet version, how long it may stay paused is not known."
		when := "when its nodes may reboot"
		if oldest := set.OldestKubelet(); oldest != 0 {
			last := oldest.LastSupportedBy()
			limit = fmt.Sprintf("With kubelet %s it may stay paused through %s.", oldest, last)
			when = "before going past " + last.String() + ", at a time when its nodes may reboot"
		}
		var repair Fix
		if stuck := set.Where(staysStuck); len(stuck) > 0 {
			var states string
			states, repair = describeStuck(stuck)
			limit += " Once unpaused it will stall, because " + states + "."
		}
		findings = append(findings, Finding{
			Message: fmt.Sprintf("pool %s is paused, so %s will not be updated to %s. %s", pool.Name, set.Describe(""), in.Target, limit),
			Fix:     append(repair, unpause("unpause the pool "+when, pool.Name)),
			Nodes:   set,
			Objects: []string{pool.Name},
		})
	}
	return findings
}
