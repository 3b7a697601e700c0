package random

import (
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"pgregory.net/rapid"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Request draws a request for a release near the cluster's, or for one that cannot be named.
func Request(t *rapid.T, c *fixture.Cluster) configv1.Update {
	minor := later(update.Current(c.Version).Minor(), oneOf(t, "steps", 1, 0, 2, 3))
	version := fmt.Sprintf("%s.%d", minor, rapid.IntRange(0, 20).Draw(t, "patch"))
	request := fixture.To(oneOf(t, "target", version, version, version+"-rc.1", "example.com/release:"+version, "example.com/release:"+version+"-x86_64",
		fixture.Mirrored(version), hostile, "/"+hostile))
	request.Force = rapid.Bool().Draw(t, "force")
	return request
}

// Override draws the annotations of an override for a request. It may be absent, faulty or lapsed.
func Override(t *rapid.T, c *fixture.Cluster, request configv1.Update) map[string]string {
	if !rapid.Bool().Draw(t, "override") {
		return nil
	}
	annotations := fixture.Override(
		oneOf(t, "for", c.Update(request).Requested(), c.Update(request).Requested(), "4.0.0"),
		oneOf(t, "waives", policy.AllRules, strings.Join(Rules(t), ","), hostile),
		oneOf(t, "why", "accepted", hostile, policy.ReasonPlaceholder))
	if from := oneOf(t, "from", update.Current(c.Version).String(), "", "4.0.0", hostile); from != "" {
		annotations[v1alpha1.OverrideFromAnnotation] = from
	}
	return annotations
}
