package main

import (
	"fmt"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const (
	pools = 20
	// Half of the nodes are too old for blocked. No rule objects to admitted while all budgets are healthy.
	current, admitted, blocked = "4.18.20", "4.18.22", "4.19.7"
	oldKubelet                 = "v1.29.7"

	budgetsPerNamespace, podsPerBudget = 4, 25
	// One budget in badEvery can be broken. One in mixedEvery selects by another label than its neighbours, so that it might overlap them.
	badEvery, mixedEvery = 100, 20
)

// withNodes returns a cluster of full-size nodes, with no workloads.
func withNodes(nodes int) *fixture.Cluster {
	options := []fixture.Option{fixture.Offer(admitted, blocked), fixture.Policy(v1alpha1.UpgradePolicySpec{})}
	for i := range pools {
		name, kubelet := fmt.Sprintf("pool%d", i), fixture.KubeletOf(current)
		if i < 2 {
			name = []string{"master", "worker"}[i]
		} else if i >= pools/2 {
			kubelet = oldKubelet
		}
		options = append(options, fixture.Pool(name), fixture.Nodes(name, nodes/pools, fixture.Roles(name), fixture.Kubelet(kubelet), fixture.FullSize))
	}
	return fixture.New(current, options...)
}

// addWorkloads adds budgets with that limit, and spreads their pods over the nodes. It returns the budgets.
func addWorkloads(c *fixture.Cluster, namespacePrefix, limit string, budgets, podsEach int) []*policyv1.PodDisruptionBudget {
	var added []*policyv1.PodDisruptionBudget
	for i := range budgets {
		nodes := make([]string, podsEach)
		for j := range nodes {
			nodes[j] = c.Nodes[(i*podsEach+j)%len(c.Nodes)].Name
		}
		name, options := fmt.Sprint("app-", i), []fixture.AppOption{fixture.EachPod(fixture.FullSizePod)}
		if i%mixedEvery == 1 {
			options = append(options, fixture.Labelled(map[string]string{"app.kubernetes.io/name": name}))
		}
		fixture.Workload(fmt.Sprintf("%s%d/%s", namespacePrefix, i/budgetsPerNamespace, name), limit, nodes, options...)(c)
		added = append(added, c.Others[len(c.Others)-1].(*policyv1.PodDisruptionBudget))
	}
	return added
}
