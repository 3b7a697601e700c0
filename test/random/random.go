// Package random draws clusters, policies and targets for property tests.
package random

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"pgregory.net/rapid"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
)

// hostile is text that would break a warning, a terminal or a shell, were it passed on.
const hostile = "a\nb\r\x1b[2J [downgrade] '$(id)' \u2028"

var roles = []string{"master", "worker", "arbiter", "infra", "gpu"}

// Check tries a property on the same 500 draws each time, unless -rapid.seed or -rapid.checks is given.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

// Cluster draws a cluster with any mix of faults, and no policy.
func Cluster(t *rapid.T) *fixture.Cluster {
	minor := later(release.Minor{X: 4, Y: 1}, rapid.IntRange(0, 26).Draw(t, "step"))
	options := some(t, "state", []fixture.Option{
		fixture.Partial(minor.String() + ".12"), fixture.Partial(minor.Next().String() + ".3"),
		fixture.NotUpgradeable("Reason", hostile), fixture.NoPool("worker"), fixture.NoPool("master"),
	})
	for _, name := range some(t, "pools", roles) {
		options = append(options, fixture.Pool(name, some(t, "pool", []fixture.PoolOption{
			fixture.Paused, fixture.Paused, fixture.Required, fixture.Degraded(hostile), fixture.Selects(fixture.In("invalid")),
			fixture.MaxUnavailable("2"), fixture.MaxUnavailable("50%"), fixture.MaxUnavailable(hostile),
		})...))
	}
	for i := range rapid.IntRange(0, 6).Draw(t, "groups") {
		kubelet := minor.Kubernetes() + release.Kubernetes(rapid.IntRange(-3, 1).Draw(t, "skew"))
		traits := append([]fixture.NodeOption{fixture.Roles(some(t, "roles", roles)...), fixture.Kubelet("v" + kubelet.String() + ".1")},
			some(t, "node", []fixture.NodeOption{
				fixture.Cordoned, fixture.Updating, fixture.ScalingDown, fixture.RHEL, fixture.Windows, fixture.Kubelet(hostile),
				fixture.NotReady(time.Minute), fixture.NotReady(2 * time.Hour), fixture.MCO("state", "Degraded"),
			})...)
		options = append(options, fixture.Nodes(fmt.Sprint("group", i), rapid.IntRange(1, 25).Draw(t, "nodes"), traits...))
	}
	return fixture.New(minor.String()+".10", options...)
}

// Policy draws a policy that the API server would store.
func Policy(t *rapid.T) v1alpha1.UpgradePolicySpec {
	spec := v1alpha1.UpgradePolicySpec{
		Mode:            oneOf(t, "mode", "", v1alpha1.Enforce, v1alpha1.Audit),
		AllowedVersions: oneOf(t, "allowed", "", "<4.15", ">=5", hostile),
	}
	for _, name := range Rules(t) {
		setting := v1alpha1.RuleSetting{Name: name, Strict: rapid.Bool().Draw(t, "strict")}
		setting.Mode = oneOf(t, "rule mode", "", v1alpha1.Enforce, v1alpha1.Audit, v1alpha1.Disabled)
		if name != rules.UnknownTarget.Name || setting.Mode != v1alpha1.Disabled {
			spec.Rules = append(spec.Rules, setting)
		}
	}
	spec.Exemptions = rapid.SliceOfN(rapid.Custom(Exemption), 0, 2).Draw(t, "exemptions")
	return spec
}

// Exemption draws an exemption.
func Exemption(t *rapid.T) v1alpha1.Exemption {
	return fixture.Exempt(oneOf(t, "role", roles...),
		oneOf(t, "rule", slices.DeleteFunc(slices.Clone(rules.All), func(r rules.Rule) bool { return !r.ReadsNodes })...).Name)
}

// Rules draws the names of a few rules.
func Rules(t *rapid.T) []string { return some(t, "rules", rules.Names()) }

// Request draws a request for a release near the cluster's, or for one that cannot be named.
func Request(t *rapid.T, c *fixture.Cluster) configv1.Update {
	minor := later(cluster.Current(c.Version).Minor(), oneOf(t, "steps", 1, 0, 2, 3))
	version := fmt.Sprintf("%s.%d", minor, rapid.IntRange(0, 20).Draw(t, "patch"))
	request := fixture.To(oneOf(t, "target", version, version, version+"-rc.1", "example.com/release:"+version, fixture.Mirrored(version), hostile, "/"+hostile))
	request.Force = rapid.Bool().Draw(t, "force")
	return request
}

func later(minor release.Minor, steps int) release.Minor {
	for range steps {
		minor = minor.Next()
	}
	return minor
}

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return choices[rapid.IntRange(0, len(choices)-1).Draw(t, label)]
}

// some draws up to three different choices.
func some[T any](t *rapid.T, label string, choices []T) []T {
	var drawn []T
	for _, i := range rapid.SliceOfNDistinct(rapid.IntRange(0, len(choices)-1), 0, 3, rapid.ID).Draw(t, label) {
		drawn = append(drawn, choices[i])
	}
	return drawn
}
