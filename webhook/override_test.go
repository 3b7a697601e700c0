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

const lacksRight = `user "admin" lacks the verb override on upgradepolicies/cluster, which ClusterRole upgrade-guard-override grants.`

func TestAnOverrideTurnsABlockIntoAWarningOnTheRecord(t *testing.T) {
	g := stranded(Overridden("4.19.7", "unpooled-nodes", "scrapped\non Friday"))
	response := g.request(t, "4.19.7")
	assert.True(t, response.Allowed)
	assert.Regexp(t, `^\[unpooled-nodes\] overridden: 1 node \(infra-0\)`, response.Warnings[0])
	assert.Equal(t, "admitted under an override, on the record: scrapped on Friday", response.Warnings[1])
	assert.Equal(t, map[string]string{"verdict": "warn", "rules": "unpooled-nodes", "override-reason": "scrapped on Friday", "named-by": "request"},
		response.AuditAnnotations)
	assert.Equal(t, 1, g.apiCalls)
}

func TestADenialSaysWhyAnOverrideDidNotCount(t *testing.T) {
	for want, g := range map[string]*guard{
		`does not count: it is for "4.19.6", which is not the exact version or image in this request.`: stranded(Overridden("4.19.6", "all", "why")),
		"does not count: it lacks upgradeguard.io/override-reason.":                                    stranded(Overridden("4.19.7", "all", "")),
		"does not count: its reason is still the placeholder \"...\".":                                 stranded(Overridden("4.19.7", "all", " ... ")),
		"does not cover unpooled-nodes.":                                                               stranded(Overridden("4.19.7", "kubelet-skew", "why")),
		"does not count: " + lacksRight:                                                                {cluster: stranded(Overridden("4.19.7", "all", "why")).cluster, noRight: true},
		`does not count: upgrade-guard could not check whether user "admin" may override (timed out).`: {
			cluster: stranded(Overridden("4.19.7", "unpooled-nodes", "why")).cluster, rightErr: errors.New("timed out"),
		},
	} {
		assert.Contains(t, g.request(t, "4.19.7").Result.Message, "\nThe override on the ClusterVersion "+want+"\n")
	}
}

func TestWritingAnOverrideTakesTheRight(t *testing.T) {
	write := func(cv *configv1.ClusterVersion) { cv.Annotations = Override("4.19.7", "all", "why") }
	assert.True(t, stranded().edit(t, write).Allowed)
	assert.Equal(t, "the override annotations cannot be set or changed: "+lacksRight,
		(&guard{cluster: New("4.18.20"), noRight: true}).edit(t, write).Result.Message)

	audited := (&guard{cluster: New("4.18.20", auditMode), noRight: true}).edit(t, write)
	assert.True(t, audited.Allowed)
	assert.Equal(t, []string{"writing the override would have been blocked, but for audit mode: " + lacksRight}, audited.Warnings)
}

func TestALeftoverOverrideDoesNotHinderOthers(t *testing.T) {
	g := &guard{cluster: New("4.18.20", Overridden("4.19.7", "all", "why")), noRight: true}
	assert.True(t, g.request(t, "4.19.7").Allowed)
	assert.True(t, g.edit(t, func(cv *configv1.ClusterVersion) { cv.Annotations = nil }).Allowed)
}

func TestAFullOverrideThatCannotBeCheckedIsLeftToTheAPIServer(t *testing.T) {
	status := func(target string) int {
		g := stranded(Overridden(target, "all", "why"))
		g.rightErr = errors.New("forbidden")
		return g.serve(JSON(Review(g.cluster.Version, Requesting(To(target))))).Code
	}
	assert.Equal(t, http.StatusServiceUnavailable, status("4.19.7"))
	assert.Equal(t, http.StatusOK, status("4.18.9"), "without override-from, the right would not help")
}

func TestAStrangerGetsTheVerdictAndNothingElse(t *testing.T) {
	g := stranded(Pool("worker", Degraded("Node worker-1 is reporting: disk full")))
	forged := g.cluster.Version.DeepCopy()
	forged.UID = "guessed"
	response := g.post(t, JSON(Review(forged, Requesting(To("4.19.7")))))
	assert.Contains(t, response.Result.Message, "[unpooled-nodes] 1 node is in no MachineConfigPool")
	assert.NotRegexp(t, `infra-0|worker-1`, response.Result.Message)
	assert.Empty(t, g.decisions)
	assert.Equal(t, 1, g.strangers)
}

func TestAStrangerCausesNoAPICallAndLearnsNoOnesRight(t *testing.T) {
	answers := map[bool]string{}
	for _, noRight := range []bool{true, false} {
		g := stranded(Signed("4.19.7"))
		g.noRight = noRight
		forged := g.cluster.Version.DeepCopy()
		forged.UID = "guessed"
		answers[noRight] = g.serve(JSON(Review(forged, func(cv *configv1.ClusterVersion) {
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

func TestAnOverrideLapsesWithTheReleaseThatItIsFrom(t *testing.T) {
	assert.True(t, stranded(overriddenFrom("4.18.20")).request(t, "4.19.7").Allowed)

	g := &guard{cluster: New("4.19.9", overriddenFrom("4.18.20"))}
	assert.Contains(t, g.request(t, "4.19.7").Result.Message, `does not count: it is for an update from "4.18.20", which is not the cluster's release.`)
	g.noRight = true
	assert.False(t, g.edit(t, func(cv *configv1.ClusterVersion) { delete(cv.Annotations, v1alpha1.OverrideFromAnnotation) }).Allowed, "that would revive it")
	assert.True(t, g.edit(t, func(cv *configv1.ClusterVersion) { cv.Annotations = nil }).Allowed)
}

func TestNoOverrideWaivesARuleThatIsNotOverridable(t *testing.T) {
	firm := Policy(v1alpha1.UpgradePolicySpec{Rules: []v1alpha1.RuleSetting{{Name: "unpooled-nodes", Overridable: new(false)}}})
	for target, rule := range map[string]string{"4.19.7": "unpooled-nodes", Mirrored("a digest that hides the target"): "unknown-target"} {
		denial := stranded(firm, Overridden(target, "all", "why")).request(t, target).Result.Message
		assert.Contains(t, denial, "The policy lets no override waive "+rule+".")
		assert.NotContains(t, denial, "oc annotate")
	}
	assert.True(t, stranded(firm, goingBackTo("4.18.9", "all")).request(t, "4.18.9").Allowed, "that rule only warns on this target")
}

func goingBackTo(target, rules string) Option {
	return func(c *Cluster) {
		Overridden(target, rules, "why")(c)
		c.Version.Annotations[v1alpha1.OverrideFromAnnotation] = c.Version.Status.Desired.Version
	}
}

func TestOnlyAnOverrideThatNamesItsReleaseGoesBack(t *testing.T) {
	for _, rules := range []string{"all", "downgrade"} {
		without := &guard{cluster: New("4.18.20", Overridden("4.18.9", rules, "why"))}
		assert.Contains(t, without.request(t, "4.18.9").Result.Message,
			"does not count: it lacks upgradeguard.io/override-from, without which no override covers going back.")
		with := &guard{cluster: New("4.18.20", goingBackTo("4.18.9", rules))}
		assert.True(t, with.request(t, "4.18.9").Allowed)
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

func TestAWriteThatChangesTheChannelIsNotHeldToTheOldOffers(t *testing.T) {
	g := &guard{cluster: New("4.18.20", Reports(configv1.RetrievedUpdates, "True", "", ""))}
	assert.Len(t, g.request(t, "4.19.7").Warnings, 1)
	assert.Empty(t, g.edit(t, func(cv *configv1.ClusterVersion) {
		cv.Spec.Channel = "stable-4.19"
		cv.Spec.DesiredUpdate = new(To("4.19.7"))
	}).Warnings)
}
