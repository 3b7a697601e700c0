package record

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

type spec = v1alpha1.UpgradePolicySpec

func reportOf(c *Cluster, pol *policy.Policy, snapshot *cluster.Snapshot) *report {
	return &report{policy: pol, webhook: view.OwnWebhook{FailurePolicy: view.FailsClosed, Probe: &admissionregistrationv1.WebhookClientConfig{}}, reachability: Reachability{Reached: true}, assessment: assessment.OfCluster(assessment.Input{
		Version:     c.Version,
		Policy:      pol,
		Snapshot:    snapshot,
		Signatures:  func() ([]corev1.ConfigMap, error) { return c.Signatures, nil },
		Time:        c.Now,
		RequestTime: c.Now,
	})}
}

func statusIn(r *report) v1alpha1.UpgradePolicyStatus {
	var stored v1alpha1.UpgradePolicy
	r.writeTo(&stored)
	return stored.Status
}

func statusOf(c *Cluster) v1alpha1.UpgradePolicyStatus {
	pol, snapshot := c.View()
	return statusIn(reportOf(c, pol, snapshot))
}

func TestConditions(t *testing.T) {
	const fine = "True/AsExpected"
	for name, c := range map[string]struct {
		cluster                         *Cluster
		valid, nextMinor, failurePolicy string
	}{
		"only warnings":                {New("4.18.20", Pool("worker", Paused)), fine, "True/NothingBlocks", fine},
		"a policy that does not parse": {New("4.18.20", Policy(spec{AllowedVersions: new("soon")})), "False/DoesNotParse", "False/Blocked", fine},
		"audit mode":                   {New("4.18.20", Policy(spec{Mode: v1alpha1.Audit}), NoPool("worker")), fine, "False/Blocked", "False/FailsClosed"},
		"missing pools":                {New("4.18.20", NoPool("master")), fine, "Unknown/NotChecked", fine},
		"a hosted control plane":       {New("4.18.20", Topology(configv1.ExternalTopologyMode)), fine, "Unknown/HostedControlPlane", fine},
		"no current version":           {New(""), fine, "Unknown/NoCurrentVersion", fine},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, condition := range statusOf(c.cluster).Conditions {
				got = append(got, string(condition.Status)+"/"+condition.Reason)
			}
			assert.Equal(t, []string{c.valid, c.nextMinor, c.failurePolicy, fine}, got)
		})
	}
}

func TestOnlyTheListOfPoolsGrowsWithTheCluster(t *testing.T) {
	c := New("4.18.20", Offer("4.18.22"), Stored(To("4.20.2")))
	for i := range 200 {
		name := fmt.Sprint("pool", i)
		Pool(name, Degraded("no"))(c)
		Nodes(name, 25, Roles(name), Kubelet("v1.27.1"), Cordoned)(c)
	}
	status := statusOf(c)
	assert.Less(t, len(JSON(status)), 32<<10)
	for i := range status.Updates {
		status.Updates[i].Pools = nil
	}
	assert.Less(t, len(JSON(status)), 16<<10)
}

func TestStatusDoesNotGrowWithThePolicy(t *testing.T) {
	broken := func(length int) string { return strings.Repeat("é", length-1) + "[" }
	exemption := v1alpha1.Exemption{Objects: slices.Repeat([]string{broken(512)}, 64), Rules: []string{"blocked-drain"}, Reason: "why"}
	status := statusOf(New("4.18.20", Offer("4.18.22"), Stored(To("4.19.7")), Policy(v1alpha1.UpgradePolicySpec{
		AllowedVersions: new(broken(512)),
		Windows:         slices.Repeat([]v1alpha1.Window{{Schedule: broken(256), Duration: broken(64), TimeZone: broken(64)}}, 32),
		Freezes:         slices.Repeat([]v1alpha1.Freeze{{From: broken(64), Until: broken(64)}}, 64),
		Exemptions:      slices.Repeat([]v1alpha1.Exemption{exemption}, 64),
	})))
	assert.Empty(t, metav1validation.ValidateConditions(status.Conditions, nil))
	assert.Regexp(t, `^spec.allowedVersions does not parse.*; and 4301 more$`, status.Conditions[0].Message)
	assert.Less(t, len(JSON(status)), 32<<10)
}

func TestAFreezeShowsInTheReason(t *testing.T) {
	freezes := []v1alpha1.Freeze{{From: "2000-01-01T00:00:00Z", Until: "2200-01-01T00:00:00Z"}}
	frozen := statusOf(New("4.18.20", Policy(v1alpha1.UpgradePolicySpec{Freezes: freezes}))).Conditions[1]
	assert.Equal(t, "NotNow", frozen.Reason)
	assert.Regexp(t, `2200.* No other rule blocks the update to 4\.19`, frozen.Message)

	for _, mode := range []v1alpha1.Mode{v1alpha1.Audit, v1alpha1.Disabled} {
		t.Run("the rule has the mode "+string(mode), func(t *testing.T) {
			spec := v1alpha1.UpgradePolicySpec{Freezes: freezes, Rules: []v1alpha1.RuleSetting{{Name: "maintenance-window", Mode: mode}}}
			assert.Equal(t, "NothingBlocks", statusOf(New("4.18.20", Policy(spec))).Conditions[1].Reason)
		})
	}
}
