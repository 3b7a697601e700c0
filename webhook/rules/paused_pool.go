package rules

import "fmt"

// pausedPool notes a paused pool that the update will pass by. That is the supported way from one
// extended-support release to the next, so it only warns, and says how long it can go on.
var pausedPool = Rule{
	Name: "paused-pool", ReadsNodes: true, NamesObjects: true, onlyWarns: true, readsOnlyVersions: true, needs: nodesAndPools, find: findPausedPools,
}

func findPausedPools(in Input) []Finding {
	var findings []Finding
	byPool := in.nodes.ByPool()
	for _, pool := range in.Cluster.Pools {
		nodes := byPool[pool.Name]
		if !pool.Paused || pool.Required || len(nodes) == 0 {
			continue
		}
		limit, when := "With no readable kubelet version, how long it may stay paused is not known.", "when its nodes may reboot"
		if oldest := nodes.OldestKubelet(); oldest != 0 {
			last := oldest.LastSupportedBy()
			limit, when = fmt.Sprintf("With kubelet %s it may stay paused through %s.", oldest, last), "before going past "+last.String()+", at a time when its nodes may reboot"
		}
		var repair Fix
		if stuck := nodes.Where(staysStuck); len(stuck) > 0 {
			var states string
			states, repair = describeStuck(stuck)
			limit += " Once unpaused it will stall, because " + states + "."
		}
		findings = append(findings, Finding{
			Message: fmt.Sprintf("pool %s is paused, so %s will not be updated to %s. %s", pool.Name, nodes.Describe(""), in.Target, limit),
			Fix:     append(repair, unpause("unpause the pool "+when, pool.Name)),
			Nodes:   nodes, Objects: []string{pool.Name},
		})
	}
	return findings
}
