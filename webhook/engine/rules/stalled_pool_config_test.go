package rules_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestStalledPoolConfigs(t *testing.T) {
	with := func(options ...func(*mcfgv1.KubeletConfig)) *Cluster {
		return New("4.18.20", Pool("worker", Selectable), KubeletConfig("max-pods", "worker", "clusterDomain may not be set", options...))
	}
	succeeded := func(c *mcfgv1.KubeletConfig) {
		c.Status.Conditions = append(c.Status.Conditions, mcfgv1.KubeletConfigCondition{Type: mcfgv1.KubeletConfigSuccess})
	}
	edited := func(c *mcfgv1.KubeletConfig) { c.Generation++ }
	selecting := func(selector *metav1.LabelSelector) func(*mcfgv1.KubeletConfig) {
		return func(c *mcfgv1.KubeletConfig) { c.Spec.MachineConfigPoolSelector = selector }
	}
	on := func(pool string, reason rules.Reason, effect policy.Effect) found {
		return found{reason: reason, effect: effect, objects: []string{pool}}
	}
	minor := To("4.19.7")
	cases{
		"a failed KubeletConfig": {with(), minor, []found{on("worker", rules.ConfigFailed, policy.Refuses)}},
		"on a patch":             {with(), To("4.18.22"), []found{on("worker", rules.ConfigFailed, policy.Warns)}},
		"succeeded since":        {with(succeeded), minor, nil},
		"just edited":            {with(succeeded, edited), minor, nil},
		"no selector":            {with(selecting(nil)), minor, nil},
		"an empty selector": {with(selecting(&metav1.LabelSelector{})), minor, []found{
			on("master", rules.ConfigFailed, policy.Warns), on("worker", rules.ConfigFailed, policy.Warns),
		}},
		"never processed, and the last update left the pool behind": {New("4.18.20", Pool("worker", Selectable), Nodes("worker", 3, OSBuild("9.4")),
			KubeletConfig("max-pods", "worker", "", succeeded, edited)), minor, []found{on("worker", rules.ConfigFailed, policy.Refuses)}},
		"a failed ContainerRuntimeConfig": {New("4.18.20", Pool("master", Selectable), FailedRuntimeConfig("pids", "master", "invalid PidsLimit")), minor, []found{
			on("master", rules.ConfigFailed, policy.Refuses),
		}},
		"a failed build": {New("4.18.20", Nodes("worker", 3, Waiting), Build("layered", "rendered-a", mcfgv1.MachineOSBuildFailed, time.Hour, "no space left")), minor, []found{
			on("worker", rules.ImageBuildFailed, policy.Refuses),
		}},
	}.run(t, "stalled-pool")
}

func TestStalledPoolWhileOperatorsWork(t *testing.T) {
	master, minor := Roles("master"), To("4.19.7")
	node := func(pool string, effect policy.Effect) []found {
		return []found{{reason: rules.NodesUnavailable, effect: effect, nodes: []string{"busy-0"}, objects: []string{pool}}}
	}
	cases{
		"Degraded for nine minutes": {New("4.18.20", DegradedFor("worker", 9*time.Minute)), minor, []found{
			{reason: rules.PoolDegraded, effect: policy.Warns, objects: []string{"worker"}},
		}},
		"Degraded for a drain that has finished": {New("4.18.20", DegradedFor("worker", time.Hour), Nodes("busy", 1, Draining(5*time.Hour), DrainTimedOut, Drained)), minor, []found{
			{reason: rules.PoolDegraded, effect: policy.Warns, objects: []string{"worker"}},
		}},
		"a node hangs on a reverted change": {New("4.18.20", Pool("worker", MaxUnavailable("2")), Nodes("busy", 1, Updating, CordonedFor(3*time.Hour))), minor, node("worker", policy.Warns)},
		"the last node of a rollout hangs":  {New("4.18.20", Pool("worker", MaxUnavailable("2")), Nodes("busy", 1, Draining(3*time.Hour), Drained)), minor, node("worker", policy.Refuses)},
		"a first failed attempt":            {New("4.18.20", Nodes("busy", 1, master, Draining(time.Minute), Drained, MCO("state", "Degraded"))), minor, node("master", policy.Warns)},
		"a GPU driver":                      {New("4.18.20", Nodes("busy", 1, master, GPUDriver("drain-required"), Cordoned)), minor, node("master", policy.Warns)},
		"a GPU driver is overdue":           {New("4.18.20", Nodes("busy", 1, GPUDriver("drain-required"), CordonedFor(time.Hour))), minor, node("worker", policy.Refuses)},
		"a pause by SR-IOV is overdue": {New("4.18.20", Pool("worker", Paused), Nodes("busy", 1, SRIOV("Draining"), CordonedFor(time.Hour))), minor, []found{
			{reason: rules.PauseOverdue, effect: policy.Refuses, objects: []string{"worker"}},
		}},
		"a pause by SR-IOV is recent": {New("4.18.20", Pool("worker", Paused), Nodes("busy", 1, SRIOV("Draining"), CordonedFor(59*time.Minute))), minor, nil},
		"SR-IOV pauses a pool": {New("4.18.20", Pool("master", Paused), Nodes("busy", 1, master, SRIOV("Draining"))), minor, []found{
			{reason: rules.RequiredPoolPaused, effect: policy.Warns, objects: []string{"master"}},
		}},
	}.run(t, "stalled-pool")
}
