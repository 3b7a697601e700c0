package policy_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

// The cases are incidents that real clusters have had, and safe updates that other checks have refused.
func TestIncidents(t *testing.T) {
	completed := func(version string) Option { return History(version, configv1.CompletedUpdate) }
	forced := func(image string) configv1.Update { return configv1.Update{Image: image, Force: true} }
	infra, cordon := Nodes("infra", 3, Roles("infra")), Nodes("forgotten", 1, Cordoned)
	type names = []string

	for name, c := range map[string]struct {
		cluster       *Cluster
		request       configv1.Update
		blocks, warns names
	}{
		"nodes about to be left behind": {New("4.15.30", infra), To("4.16.8"), names{unpooled}, nil},
		"the same nodes with a pool":    {New("4.15.30", infra, Pool("infra")), To("4.16.8"), nil, nil},
		"nodes left behind last time": {
			New("4.16.8", Nodes("infra", 3, Roles("infra"), Kubelet("v1.28.9"))), To("4.17.3"), names{"kubelet-skew", unpooled}, nil,
		},
		"workers still updating":      {New("4.16.8", Nodes("late", 4, Kubelet("v1.28.9"), Updating)), To("4.17.3"), names{"kubelet-skew"}, nil},
		"one worker missed a rollout": {New("4.14.5", Nodes("missed", 1, Kubelet("v1.26.3"))), To("4.15.2"), names{"kubelet-skew"}, nil},
		"workers newer than the control plane": {
			New("4.14.5", Nodes("worker", 3, Kubelet("v1.28.1"))), To("4.14.6"), nil, names{"kubelet-skew"},
		},
		"a new target in the minor version that is in progress": {
			New("4.15.30", Partial("4.16.7"), NotUpgradeable("KubeletMinorVersion", "")), To("4.16.8"), nil, names{"unfinished-update"},
		},
		"a minor update during a minor update": {
			New("4.13.9", Partial("4.13.40"), Partial("4.14.5")), To("4.15.2"), names{"minor-skip", "unfinished-update", "kubelet-skew"}, nil,
		},
		"a minor update during a patch update": {New("4.13.9", Partial("4.13.40")), To("4.14.5"), names{"unfinished-update"}, nil},
		"a patch update of a stuck cluster": {
			New("4.13.9", Partial("4.14.5"), Partial("4.15.2"), Pool("master", Degraded("drain failed"))), To("4.15.3"),
			nil, names{"unfinished-update", "kubelet-skew", "stalled-pool"},
		},
		"a later build that fixes Degraded pools": {
			New("4.18.0-okd-scos.9", Partial("4.19.0-okd-scos.1"), Pool("worker", Degraded("")), NotUpgradeable("DegradedPool", "")),
			To("4.19.0-okd-scos.2"), nil, names{"unfinished-update", "stalled-pool"},
		},
		"one node, and an operator that was retired": {
			New("4.16.8", Topology(configv1.SingleReplicaTopologyMode), Operator("retired", "4.10.3"),
				Nodes("master", 1, Roles("master", "worker")), Nodes("worker", 0)), To("4.17.3"), nil, nil,
		},
		"a forgotten cordon":                    {New("4.16.8", cordon), To("4.17.0-0.nightly-2024-08-01-000000"), names{"stalled-pool"}, names{"pre-release"}},
		"a forgotten cordon and a patch update": {New("4.16.8", cordon), To("4.16.9"), nil, names{"stalled-pool"}},
		"an autoscaler adds and removes nodes": {
			New("4.16.8", Nodes("new", 3, Joining, NotReady(time.Minute)), Nodes("going", 2, ScalingDown, Cordoned)), To("4.17.3"), nil, nil,
		},
		"a mistaken digest":                        {New("4.16.8"), forced(Mirrored("4.15.30")), names{"unknown-target"}, nil},
		"a mistaken digest that is in the history": {New("4.15.30", completed("4.16.8")), forced(Mirrored("4.15.30")), names{"downgrade"}, nil},
		"a downgrade during an update": {
			New("4.18.0-okd-scos.9", Partial("4.19.0-okd-scos.1")), forced("example.com/okd:4.18.0-okd-scos.9"), names{"downgrade"}, names{"unfinished-update"},
		},
		"to a release candidate":    {New("4.19.7"), To("4.20.0-rc.1"), nil, names{"pre-release"}},
		"OKD, forced by tag":        {New("4.19.0-okd-scos.1"), forced("example.com/okd:4.19.0-okd-scos.6"), nil, nil},
		"OKD, candidate to release": {New("4.19.0-okd-scos.ec.8"), To("4.19.0-okd-scos.0"), nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := c.cluster.Judge(c.request)
			assert.Equal(t, c.blocks, verdict.Rules(policy.Refuses.Is))
			assert.Equal(t, c.warns, verdict.Rules(policy.Warns.Is))
		})
	}
}
