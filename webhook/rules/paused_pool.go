package rules

import "fmt"

// pausedPool notes a paused pool that the update will pass by. That is the supported way from one
// extended-support release to the next, so it only warns, and says how long it can go on.
var pausedPool = Rule{Name: "paused-pool", ReadsNodes: true, needs: nodesAndPools, onlyWarns: true, find: findPausedPools}

func findPausedPools(in Input) []Finding {
	var findings []Finding
	for _, pool := range in.Cluster.Pools {
		if !pool.Paused || pool.Required {
			continue
		}
		nodes := in.nodes.InPool(pool.Name)
		if len(nodes) == 0 {
			continue
		}
		limit, when := "With no readable kubelet version, how long it may stay paused is not known.", "when its nodes may reboot"
		if oldest := nodes.OldestKubelet(); oldest != 0 {
			last := oldest.LastSupportedBy()
			limit, when = fmt.Sprintf("With kubelet %s it may stay paused through %s.", oldest, last), "before going past "+last.String()
		}
		findings = append(findings, Finding{
			Message: fmt.Sprintf("pool %s is paused, so %s will not be updated to %s. %s", pool.Name, nodes.Describe(""), in.Target, limit),
			Fix:     Fix{unpause("unpause it "+when, pool.Name)},
			Nodes:   nodes,
		})
	}
	return findings
}
