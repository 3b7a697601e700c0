package main

import (
	"fmt"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const (
	pools = 20

	current = "4.18.20"
	// admitted is a patch, in which the rules find nothing while all budgets are healthy.
	admitted = "4.18.22"
	// blocked is a minor, which the half of the nodes that run oldKubelet are too old for.
	blocked    = "4.19.7"
	oldKubelet = "v1.29.7"

	budgetsPerNamespace = 4
	podsPerBudget       = 25
	// One budget in breakableEvery is set to allow no eviction while verdicts are timed.
	breakableEvery = 100
	// One budget in mixedEvery selects by another label than its neighbours, so that it might overlap them.
	mixedEvery = 20
)

// withNodes returns a cluster of full-size nodes, with no workloads.
func withNodes(count int) *fixture.Cluster {
	options := []fixture.Option{fixture.Offer(admitted, blocked), fixture.Policy(v1alpha1.UpgradePolicySpec{})}
	for i := range pools {
		name := fmt.Sprintf("pool%d", i)
		kubelet := fixture.KubeletOf(current)
		if i < 2 {
			name = []string{"master", "worker"}[i]
		} else if i >= pools/2 {
			kubelet = oldKubelet
		}
		options = append(options,
			fixture.Pool(name),
			fixture.Nodes(name, count/pools, fixture.Roles(name), fixture.Kubelet(kubelet), fixture.FullSize),
		)
	}
	return fixture.New(current, options...)
}

// addWorkloads adds budgets with that limit, and spreads their pods over the nodes. It returns the budgets.
func addWorkloads(c *fixture.Cluster, namespacePrefix, limit string, budgets, podsEach int) []*policyv1.PodDisruptionBudget {
	var added []*policyv1.PodDisruptionBudget
	for i := range budgets {
		nodeNames := make([]string, podsEach)
		for j := range nodeNames {
			nodeNames[j] = c.Nodes[(i*podsEach+j)%len(c.Nodes)].Name
		}
		name := fmt.Sprint("app-", i)
		options := []fixture.AppOption{fixture.EachPod(fixture.FullSizePod)}
		if i%mixedEvery == 1 {
			options = append(options, fixture.Labelled(map[string]string{"app.kubernetes.io/name": name}))
		}
		fixture.Workload(fmt.Sprintf("%s%d/%s", namespacePrefix, i/budgetsPerNamespace, name), limit, nodeNames, options...)(c)
		added = append(added, c.Others[len(c.Others)-1].(*policyv1.PodDisruptionBudget))
	}
	return added
}
