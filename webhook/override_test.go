package webhook_test

import (
	"errors"
	"net/http"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const noPermission = `user "admin" does not have permission to override. An override needs the verb override on upgradepolicies/cluster, which the ClusterRole upgrade-guard-override grants.`

func TestAnOverrideTurnsABlockIntoARecordedWarning(t *testing.T) {
	g := withUnpooledNode(Overridden("4.19.7", "unpooled-nodes", "scrapped\non Friday"))
	response := g.request(t, "4.19.7")
	assert.True(t, response.Allowed)
	assert.Regexp(t, `^\[unpooled-nodes\] OVERRIDDEN: .*infra-0`, response.Warnings[0])
	assert.Equal(t, "The update is admitted under an override. The recorded reason is: scrapped on Friday", response.Warnings[1])
	assert.Equal(t, map[string]string{
		"verdict": "warn", "rules": "unpooled-nodes", "named-by": "request", "target": "4.19.7",
		"override-reason": "scrapped on Friday", "approved-by": "(not recorded)",
	}, response.AuditAnnotations)
	assert.Equal(t, 1, g.apiCalls)
}

func TestADenialSaysWhyAnOverrideDidNotApply(t *testing.T) {
	for name, c := range map[string]struct {
		guard *guard
		want  string
	}{
		"another target": {
			withUnpooledNode(Overridden("4.19.6", "all", "why")),
			`is ignored: the override is for "4.19.6", which is not the exact version or image in this request.`,
		},
		"no reason": {
			withUnpooledNode(Overridden("4.19.7", "all", "")),
			"is ignored: the override needs the annotation upgradeguard.io/override-reason.",
		},
		"the placeholder as the reason": {
			withUnpooledNode(Overridden("4.19.7", "all", " ... ")),
			`is ignored: the reason is still the placeholder "...".`,
		},
		"another rule": {
			withUnpooledNode(Overridden("4.19.7", "kubelet-skew", "why")),
			"does not cover unpooled-nodes.",
		},
		"no permission": {
			&guard{cluster: withUnpooledNode(Overridden("4.19.7", "all", "why")).cluster, lacksPermission: true},
			"is ignored: " + noPermission,
		},
		"the permission cannot be checked": {
			&guard{cluster: withUnpooledNode(Overridden("4.19.7", "unpooled-nodes", "why")).cluster, permissionErr: errors.New("timed out")},
			`is ignored: upgrade-guard could not check whether user "admin" may override (timed out).`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, c.guard.request(t, "4.19.7").Result.Message, "\nThe override on the ClusterVersion "+c.want+"\n")
		})
	}
}

func TestWritingAnOverrideNeedsPermission(t *testing.T) {
	write := func(cv *configv1.ClusterVersion) { cv.Annotations = Override("4.19.7", "all", "why") }
	assert.True(t, withUnpooledNode().edit(t, write).Allowed)
	assert.Equal(t, "the override annotations cannot be set or changed: "+noPermission,
		(&guard{cluster: New("4.18.20"), lacksPermission: true}).edit(t, write).Result.Message)

	audited := (&guard{cluster: New("4.18.20", auditMode), lacksPermission: true}).edit(t, write)
	assert.True(t, audited.Allowed)
	assert.Equal(t, []string{"Writing the override WOULD BE BLOCKED (audit mode): " + noPermission}, audited.Warnings)
}

func TestALeftoverOverrideDoesNotHinderOthers(t *testing.T) {
	g := &guard{cluster: New("4.18.20", Overridden("4.19.7", "all", "why")), lacksPermission: true}
	assert.True(t, g.request(t, "4.19.7").Allowed)
	assert.True(t, g.edit(t, func(cv *configv1.ClusterVersion) { cv.Annotations = nil }).Allowed)
}

func TestAFullOverrideThatCannotBeCheckedIsLeftToTheAPIServer(t *testing.T) {
	status := func(target string) int {
		g := withUnpooledNode(Overridden(target, "all", "why"))
		g.permissionErr = errors.New("forbidden")
		return g.serve(JSON(Review(g.cluster.Version, Requesting(To(target))))).Code
	}
	assert.Equal(t, http.StatusServiceUnavailable, status("4.19.7"))
	assert.Equal(t, http.StatusOK, status("4.18.9"), "without override-from, the permission would not help")
}

func TestAnUnverifiedCallerGetsTheVerdictAndNothingElse(t *testing.T) {
	g := withUnpooledNode(Pool("worker", Degraded("Node worker-1 is reporting: disk full")))
	forged := g.cluster.Version.DeepCopy()
	forged.UID = "guessed"
	response := g.post(t, JSON(Review(forged, Requesting(To("4.19.7")))))
	assert.Contains(t, response.Result.Message, "[unpooled-nodes]")
	assert.NotRegexp(t, `infra-0|worker-1`, response.Result.Message)
	assert.Empty(t, g.decisions)
	assert.Equal(t, 1, g.unverifiedCallers)
}

func TestAnUnverifiedCallerCausesNoAPICallAndLearnsNoPermissions(t *testing.T) {
	answers := map[bool]string{}
	for _, lacksPermission := range []bool{true, false} {
		g := withUnpooledNode(Signed("4.19.7"))
		g.lacksPermission = lacksPermission
		forged := g.cluster.Version.DeepCopy()
		forged.UID = "guessed"
		answers[lacksPermission] = g.serve(JSON(Review(forged, func(cv *configv1.ClusterVersion) {
			cv.Spec.DesiredUpdate, cv.Annotations = new(To(Mirrored("4.19.7"))), Override(Mirrored("4.19.7"), "unknown-target", "why")
		}))).Body.String()
		assert.Zero(t, g.apiCalls)
	}
	assert.Contains(t, answers[true], "[unknown-target]")
	assert.Equal(t, answers[true], answers[false])
}

func overriddenFrom(from string) Option {
	return func(c *Cluster) {
		Overridden("4.19.7", "all", "why")(c)
		c.Version.Annotations[v1alpha1.OverrideFromAnnotation] = from
	}
}

func TestAnOverrideExpiresWhenTheClusterLeavesItsRelease(t *testing.T) {
	assert.True(t, withUnpooledNode(overriddenFrom("4.18.20")).request(t, "4.19.7").Allowed)

	g := &guard{cluster: New("4.19.9", overriddenFrom("4.18.20"))}
	assert.Contains(t, g.request(t, "4.19.7").Result.Message, `is ignored: the override is for an update from "4.18.20", which is not the current release.`)
	g.lacksPermission = true
	assert.False(t, g.edit(t, func(cv *configv1.ClusterVersion) { delete(cv.Annotations, v1alpha1.OverrideFromAnnotation) }).Allowed, "the expired override would be valid again")
	assert.True(t, g.edit(t, func(cv *configv1.ClusterVersion) { cv.Annotations = nil }).Allowed)
}

func TestNoOverrideWaivesARuleThatIsNotOverridable(t *testing.T) {
	nonOverridable := Policy(v1alpha1.UpgradePolicySpec{Rules: []v1alpha1.RuleSetting{{Name: "unpooled-nodes", Overridable: new(false)}}})
	for target, rule := range map[string]string{"4.19.7": "unpooled-nodes", Mirrored("a digest that hides the target"): "unknown-target"} {
		t.Run(rule, func(t *testing.T) {
			denial := withUnpooledNode(nonOverridable, Overridden(target, "all", "why")).request(t, target).Result.Message
			assert.Contains(t, denial, "The policy does not allow an override of "+rule+".")
			assert.NotContains(t, denial, "oc annotate")
		})
	}
	assert.True(t, withUnpooledNode(nonOverridable, goingBackTo("4.18.9", "all")).request(t, "4.18.9").Allowed, "that rule only warns on this target")
}

func goingBackTo(target, rules string) Option {
	return func(c *Cluster) {
		Overridden(target, rules, "why")(c)
		c.Version.Annotations[v1alpha1.OverrideFromAnnotation] = c.Version.Status.Desired.Version
	}
}

func TestAnOverrideOfADowngradeNeedsOverrideFrom(t *testing.T) {
	for _, rules := range []string{"all", "downgrade"} {
		t.Run(rules, func(t *testing.T) {
			without := &guard{cluster: New("4.18.20", Overridden("4.18.9", rules, "why"))}
			assert.Contains(t, without.request(t, "4.18.9").Result.Message,
				"is ignored: an override of a downgrade needs the annotation upgradeguard.io/override-from.")
			with := &guard{cluster: New("4.18.20", goingBackTo("4.18.9", rules))}
			assert.True(t, with.request(t, "4.18.9").Allowed)
		})
	}
}

func TestWithNoStatusAnUpdateWaitsUnlessItIsOverridden(t *testing.T) {
	noStatus := func(options ...Option) *guard {
		c := New("4.18.20", options...)
		c.Version.Status = configv1.ClusterVersionStatus{}
		return &guard{cluster: c}
	}
	refusal := noStatus().request(t, "4.19.7")
	assert.False(t, refusal.Allowed)
	assert.Contains(t, refusal.Result.Message, "has no current version yet")
	assert.Contains(t, refusal.Result.Message, "upgradeguard.io/override-from- upgradeguard.io/override-rules=all")
	assert.True(t, noStatus(Overridden("4.19.7", "all", "why")).request(t, "4.19.7").Allowed)
	assert.True(t, noStatus(auditMode).request(t, "4.19.7").Allowed)
}

func TestAWriteThatChangesTheChannelIgnoresTheOldAvailableUpdates(t *testing.T) {
	g := &guard{cluster: New("4.18.20", Reports(configv1.RetrievedUpdates, "True", "", ""))}
	assert.Len(t, g.request(t, "4.19.7").Warnings, 1)
	assert.Empty(t, g.edit(t, func(cv *configv1.ClusterVersion) {
		cv.Spec.Channel = "stable-4.19"
		cv.Spec.DesiredUpdate = new(To("4.19.7"))
	}).Warnings)
}
