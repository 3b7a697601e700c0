package progress_test

import (
	"fmt"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

// The updates of the fixture began a day ago.
const beforeTheUpdate = 48 * time.Hour

func finished(pool string, age time.Duration) Option {
	return PoolReports(pool, mcfgv1.MachineConfigPoolUpdated, corev1.ConditionTrue, age)
}

func began(pool string, age time.Duration) Option {
	return PoolReports(pool, mcfgv1.MachineConfigPoolUpdated, corev1.ConditionFalse, age)
}

func TestTheStateOfPools(t *testing.T) {
	const minute = time.Minute
	with := func(first ...Option) func(...Option) *Cluster {
		return func(options ...Option) *Cluster {
			return New("4.18.20", append(append([]Option{}, first...), options...)...)
		}
	}
	patched := with(History("4.18.22", configv1.CompletedUpdate), Pool("worker", Selectable))
	partial := with(Partial("4.18.22"), Pool("worker", Selectable))
	oldBuild, waiting := Nodes("worker", 3, OSBuild("9.4")), Nodes("worker", 3, Waiting)
	failed := KubeletConfig("max-pods", "worker", "invalid")
	unprocessed := KubeletConfig("max-pods", "worker", "", func(c *mcfgv1.KubeletConfig) { c.Status = mcfgv1.KubeletConfigStatus{} })
	timedOut := func(age time.Duration) Option {
		return func(c *Cluster) {
			Unhealthy("machine-config", configv1.OperatorDegraded, configv1.ConditionTrue, age, "")(c)
			c.Operators[len(c.Operators)-1].Status.Conditions[1].Reason = "RequiredPoolsFailed"
		}
	}
	failedBuild := func(config string, age time.Duration) Option {
		return Build("first", config, mcfgv1.MachineOSBuildFailed, age, "")
	}
	countsOneDegraded := Pool("worker", Degraded(""), func(p *mcfgv1.MachineConfigPool) { p.Status.DegradedMachineCount = 1 })

	for name, c := range map[string]struct {
		cluster *Cluster
		want    string
	}{
		"a failed config kept the old build":     {patched(oldBuild, failed), "stuck stalled-pool"},
		"a failed config, and the same build":    {patched(finished("master", time.Hour), finished("worker", beforeTheUpdate), failed), "stuck stalled-pool"},
		"a config that was never processed":      {patched(oldBuild, unprocessed), "stuck stalled-pool"},
		"a config failed after the update":       {patched(finished("worker", time.Hour), failed), "complete"},
		"a config failed during the rollout":     {patched(waiting, failed), "progressing (stalled-pool)"},
		"a failed config early in the update":    {partial(failed), "progressing (stalled-pool)"},
		"a failed config delays machine-config":  {partial(failed, timedOut(30*minute)), "stuck stalled-pool (unhealthy-operators)"},
		"control-plane nodes are slow":           {partial(timedOut(time.Hour)), "progressing (unhealthy-operators)"},
		"an old build with no known cause":       {patched(oldBuild, finished("worker", beforeTheUpdate)), "stuck kubelet-skew"},
		"another build that the pool rolled out": {patched(oldBuild, finished("worker", time.Hour)), "complete"},
		"an older patch of the kubelet, no pool": {patched(Nodes("infra", 1, Roles("infra"), Kubelet("v1.31.2"))), "stuck unpooled-nodes"},
		"the same kubelet, no pool":              {patched(Nodes("infra", 1, Roles("infra"))), "complete (unpooled-nodes)"},

		"a build failed 9 minutes ago":  {patched(waiting, failedBuild("rendered-a", 9*minute)), "progressing (stalled-pool)"},
		"a build failed 10 minutes ago": {patched(waiting, failedBuild("rendered-a", 10*minute)), "stuck stalled-pool"},
		"a build of an older config":    {patched(waiting, failedBuild("rendered-0", time.Hour)), "progressing"},
		"a newer build is running":      {patched(waiting, failedBuild("rendered-a", time.Hour), Build("second", "rendered-a", mcfgv1.MachineOSBuilding, minute, "")), "progressing"},

		"Degraded for 9 minutes":      {partial(DegradedFor("worker", 9*minute)), "progressing (stalled-pool)"},
		"Degraded for 10 minutes":     {partial(DegradedFor("worker", 10*minute)), "stuck stalled-pool"},
		"the pool's status lags":      {partial(countsOneDegraded), "progressing (stalled-pool)"},
		"a node has just failed":      {patched(DegradedFor("worker", minute), Nodes("next", 1, Draining(time.Hour), Drained, MCO("state", "Degraded"))), "progressing (stalled-pool)"},
		"a drain has timed out":       {patched(DegradedFor("worker", time.Hour), Nodes("next", 1, Draining(2*time.Hour), DrainTimedOut)), "stuck stalled-pool"},
		"the drain has finished":      {patched(DegradedFor("worker", time.Hour), Nodes("next", 1, Draining(2*time.Hour), DrainTimedOut, Drained)), "progressing (stalled-pool)"},
		"SR-IOV has paused a pool":    {patched(Pool("worker", Paused), Nodes("worker", 1, Waiting, SRIOV("Draining"))), "progressing"},
		"a GPU driver is being built": {patched(waiting, Nodes("gpu", 1, GPUDriver("drain-required"), CordonedFor(30*minute))), "progressing (stalled-pool)"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, summary(assess(c.cluster)))
			assert.NoError(t, c.cluster.LostByKeeping())
		})
	}
}

func TestCountsRiseDuringAPatchUpdate(t *testing.T) {
	patch, newBuild := Partial("4.18.22"), OSBuild("9.7")
	for name, c := range map[string]struct {
		options []Option
		want    string
	}{
		"requested":                             {[]Option{Stored(To("4.18.22"))}, "0 0"},
		"accepted":                              {[]Option{patch, finished("master", beforeTheUpdate), finished("worker", beforeTheUpdate)}, "0 0"},
		"the workers finish an earlier rollout": {[]Option{patch, finished("master", beforeTheUpdate), finished("worker", time.Hour)}, "0 0"},
		"only the control plane has its config": {[]Option{patch, began("master", time.Minute), Nodes("master", 3, Roles("master"), Waiting)}, "0 0"},
		"one node of each pool": {[]Option{
			patch, began("master", time.Hour), began("worker", time.Hour), Nodes("master", 2, Roles("master"), Waiting), Nodes("worker", 2, Waiting),
			Nodes("first", 1, Roles("master"), newBuild), Nodes("second", 1, newBuild),
		}, "1 1"},
	} {
		t.Run(name, func(t *testing.T) {
			pools := assess(New("4.18.20", c.options...)).Pools
			assert.Equal(t, c.want, fmt.Sprint(pools[0].Updated, pools[1].Updated))
		})
	}
}

func TestARolloutOfConfigurationHasItsOwnStart(t *testing.T) {
	completed := func(c *Cluster) {
		c.Version.Status.History[0].CompletionTime = new(metav1.NewTime(c.Now.Add(-20 * time.Hour)))
	}
	for name, c := range map[string]struct {
		began   time.Duration
		node    NodeOption
		rollout bool
		age     time.Duration
	}{
		"after the update":        {time.Hour, Waiting, true, time.Hour},
		"during the update":       {21 * time.Hour, Waiting, false, 24 * time.Hour},
		"the release, given late": {time.Hour, OSBuild("9.4"), false, 24 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := New("4.18.20", completed, began("worker", c.began), Nodes("worker", 3, Waiting, c.node))
			s := assess(cluster)
			assert.Equal(t, c.rollout, s.ConfigRollout)
			assert.Equal(t, c.age, cluster.Now.Sub(s.Started))
		})
	}
}

func TestAPartialUpdateSaysWhatItWaitsOn(t *testing.T) {
	progressing := Reports(configv1.OperatorProgressing, configv1.ConditionTrue, "", "waiting on\nmachine-config")
	s := assess(New("4.18.20", Partial("4.18.22"), progressing))
	assert.Equal(t, "waiting on machine-config", s.Message)
	assert.Equal(t, []string{"machine-config"}, s.PendingOperators)
	assert.Empty(t, assess(New("4.18.20", progressing)).Message)
}
