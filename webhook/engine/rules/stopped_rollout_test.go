package rules_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// unhealthyWeb has a PDB that only warns until it has stopped the drain of worker-0.
var unhealthyWeb = Workload("shop/web", "min=1", On("master-0", "worker-0"), Unready)

func TestARequestAfterAStoppedDrain(t *testing.T) {
	draining := func(age time.Duration, options ...Option) *Cluster {
		return New("4.19.7", append([]Option{Nodes("worker", 1, Kubelet("v1.31.6"), Draining(age))}, options...)...)
	}
	web := func(effect policy.Effect) []found {
		return []found{{reason: rules.PodsUnhealthy, effect: effect, nodes: []string{"worker-0"}, objects: []string{"shop/web"}}}
	}
	cases{
		"the next minor":           {draining(10*time.Minute, unhealthyWeb), To("4.20.2"), web(policy.Refuses)},
		"a patch":                  {draining(10*time.Minute, unhealthyWeb), To("4.19.9"), web(policy.Warns)},
		"the drain has just begun": {draining(9*time.Minute, unhealthyWeb), To("4.20.2"), web(policy.Warns)},
		"the PDB is exempt":        {draining(3*time.Hour, unhealthyWeb, Exempting(ExemptObjects("shop/web", "blocked-drain"))), To("4.20.2"), nil},
		"only an older kubelet":    {draining(time.Minute), To("4.20.2"), nil},
	}.run(t, "blocked-drain")
}

func TestTimeAloneStopsADrainInALongLivedSnapshot(t *testing.T) {
	deleted := func(c *Cluster) {
		Workload("shop/export", "", On("worker-0"), EachPod(func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.NewTime(c.Now.Add(-5 * time.Minute))) }))(c)
	}
	for name, test := range map[string]struct {
		cause Option
		after time.Duration
	}{
		"a PDB":             {unhealthyWeb, 9 * time.Minute},
		"a terminating pod": {deleted, 5 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			c := New("4.19.7", Nodes("worker", 1, Draining(time.Minute)), test.cause)
			pol, snapshot := c.View()
			refusing := func() []string {
				return new(pol.Judge(update.ToMinor(update.Current(c.Version).Minor().Next(), c.Version, nil), snapshot, nil)).Rules(policy.Refuses.Is)
			}
			assert.Empty(t, refusing())

			then := c.Now.Add(test.after)
			assert.False(t, snapshot.Outdated(then.Add(-time.Second)))
			assert.True(t, snapshot.Outdated(then))
			snapshot = snapshot.Next(snapshot.Objects, then)
			assert.Equal(t, []string{"blocked-drain"}, refusing())

			withoutPods := c.Trimmed()
			withoutPods.Listings = maps.Clone(snapshot.Listings)
			withoutPods.Listings[drain.PodKind.Resource] = New("4.19.7").Listing(drain.PodKind.Resource)
			snapshot = snapshot.Next(withoutPods, then)
			assert.Empty(t, refusing())
		})
	}
}

func TestWhatStopsARolloutRefusesTheNextMinor(t *testing.T) {
	stopped := map[string]bool{}
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		if rapid.Bool().Draw(t, "a drain is in progress") {
			age := time.Duration(rapid.IntRange(0, 180).Draw(t, "minutes")) * time.Minute
			Nodes("worker", 2, Draining(age))(c)
		}
		pol, snapshot := c.View()
		status := progress.Assess(pol, c.Version, snapshot, func() ([]corev1.ConfigMap, error) { return nil, nil }, c.Now)
		verdict := pol.Judge(update.ToMinor(update.Current(c.Version).Minor().Next(), c.Version, nil), snapshot, nil)
		for _, rule := range rules.StopRollouts {
			if status.State == progress.Stuck && slices.Contains(status.Rules(policy.BlocksProgress.Is), rule.Name) {
				stopped[rule.Name] = true
				require.Contains(t, verdict.Rules(policy.Refuses.Is), rule.Name)
			}
		}
	})
	assert.Len(t, stopped, len(rules.StopRollouts), "each rule must stop some random update")
}

func TestCollectKeepsOnlyTheSchedulersMessageOfAPod(t *testing.T) {
	c := New("4.19.7", Workload("shop/web", "", On(""), Unschedulable("Insufficient memory"), EachPod(func(pod *corev1.Pod) {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: "example.com/gate", Message: "password=hunter2"})
	})))
	kept := string(Kept(drain.PodKind.Resource, c.Others[0]))
	assert.Contains(t, kept, "Insufficient memory")
	assert.NotContains(t, kept, "hunter2")
}
