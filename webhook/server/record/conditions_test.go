package record

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
)

func statusOf(c *Cluster) v1alpha1.UpgradePolicyStatus {
	pol, snapshot := c.View()
	s := &standing{policy: pol, failure: view.FailsClosed, verdicts: pol.Standing(c.Version, nil, snapshot)}
	s.whyNotNow = pol.WhyNotNow(c.Version, snapshot, c.Now)
	var stored v1alpha1.UpgradePolicy
	s.writeTo(&stored)
	return stored.Status
}

func TestConditions(t *testing.T) {
	type spec = v1alpha1.UpgradePolicySpec
	for want, c := range map[string]*Cluster{
		"True/AsExpected True/NothingBlocks True/AsExpected":         New("4.18.20", Pool("worker", Paused)),
		"False/DoesNotParse False/Blocked True/AsExpected":           New("4.18.20", Policy(spec{AllowedVersions: new("soon")})),
		"True/AsExpected False/Blocked False/FailsClosed":            New("4.18.20", Policy(spec{Mode: v1alpha1.Audit}), NoPool("worker")),
		"True/AsExpected Unknown/NotChecked True/AsExpected":         New("4.18.20", NoPool("master")),
		"True/AsExpected Unknown/HostedControlPlane True/AsExpected": New("4.18.20", Topology(configv1.ExternalTopologyMode)),
		"True/AsExpected Unknown/NoCurrentVersion True/AsExpected":   New(""),
	} {
		var got []string
		for _, condition := range statusOf(c).Conditions {
			got = append(got, string(condition.Status)+"/"+condition.Reason)
		}
		assert.Equal(t, want+" True/AsExpected", strings.Join(got, " "))
	}
}

func TestStatusDoesNotGrowWithTheCluster(t *testing.T) {
	c := New("4.18.20", Offer("4.18.22"), Stored(To("4.20.2")))
	for i := range 200 {
		name := fmt.Sprint("pool", i)
		Pool(name, Degraded("no"))(c)
		Nodes(name, 25, Roles(name), Kubelet("v1.27.1"), Cordoned)(c)
	}
	assert.Less(t, len(JSON(statusOf(c))), 16<<10)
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
	assert.Regexp(t, `^the policy freezes updates until 2200.* No other rule blocks 4\.19`, frozen.Message)

	for _, mode := range []v1alpha1.Mode{v1alpha1.Audit, v1alpha1.Disabled} {
		spec := v1alpha1.UpgradePolicySpec{Freezes: freezes, Rules: []v1alpha1.RuleSetting{{Name: "maintenance-window", Mode: mode}}}
		assert.Equal(t, "NothingBlocks", statusOf(New("4.18.20", Policy(spec))).Conditions[1].Reason)
	}
}
