package webhook_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	"pgregory.net/rapid"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func withRandomView(t *rapid.T, c *Cluster) *guard {
	pol, snapshot := random.View(t, c)
	return &guard{cluster: c, view: func() (*policy.Policy, *cluster.Snapshot) { return pol, snapshot }}
}

// randomReview asks for an update, perhaps under an override.
func randomReview(t *rapid.T, c *Cluster, stored *configv1.ClusterVersion) *admissionv1.AdmissionReview {
	request := random.Request(t, c)
	return Review(stored, func(cv *configv1.ClusterVersion) {
		cv.Spec.DesiredUpdate = &request
		cv.Annotations = random.Override(t, c, request)
	})
}

func TestAnyResponseIsWithinLimitsAndBracketsOnlyItsFindings(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		Policy(random.Policy(t))(c)
		request := random.Request(t, c)
		c.Version.Spec.DesiredUpdate = nil // A request that is stored already would not be judged.
		g := withRandomView(t, c)
		response := g.edit(t, Requesting(request))
		requireWithinLimits(t, response)

		pol, snapshot := g.View()
		verdict := pol.Judge(c.Update(request), snapshot, nil)
		require.Equal(t, !verdict.Has(policy.Refuses.Is), response.Allowed)
		bracketed := func(words string) (names []string) {
			for _, name := range rules.Names() {
				if strings.Contains(words, "["+name+"]") {
					names = append(names, name)
				}
			}
			return names
		}
		require.Equal(t, verdict.Rules(policy.Refuses.Is), bracketed(response.Result.Message))
		require.Equal(t, verdict.Rules(func(e policy.Effect) bool { return !e.Blocks() }), bracketed(strings.Join(response.Warnings, "")))
	})
}

func TestWithEveryRuleInAuditModeNothingIsRefused(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		spec := random.Policy(t)
		spec.Mode = v1alpha1.Audit
		for i := range spec.Rules {
			spec.Rules[i].Mode = ""
		}
		Policy(spec)(c)
		g := withRandomView(t, c)
		g.lacksPermission = rapid.Bool().Draw(t, "lacks permission")
		response := g.post(t, JSON(randomReview(t, c, c.Version)))
		requireWithinLimits(t, response)
		require.True(t, response.Allowed, response.Result.Message)
	})
}

func TestTheAnswerToAnUnverifiedCallerNamesNoObject(t *testing.T) {
	word := regexp.MustCompile(`\w([\w.-]*\w)?`)
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		Policy(random.Policy(t))(c)
		forged := c.Version.DeepCopy()
		forged.UID = "guessed"
		g := withRandomView(t, c)
		review := JSON(randomReview(t, c, forged))
		reply := g.serve(review)
		require.Zero(t, g.apiCalls)
		require.Empty(t, g.decisions)

		// These are the cluster's name, a caller of a removed API, the reason of a freeze, a webhook and an admin acknowledgement.
		answer := strings.ReplaceAll(fmt.Sprint(reply.Header(), reply.Body), `\n`, " ")
		require.NotRegexp(t, `example-x7k2p|robot|stocktaking|inject\.example|old-apis`, answer)
		words := word.FindAllString(answer, -1)
		for _, object := range c.Objects() {
			if name := object.GetName(); name != "version" && name != "cluster" { // Every cluster has these.
				require.NotContains(t, words, name, answer)
				require.NotContains(t, words, object.GetNamespace(), answer)
			}
		}
	})
}
