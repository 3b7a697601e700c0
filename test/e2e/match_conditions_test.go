package e2e

import (
	"fmt"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

// entryFor is the webhook entry that the Go code expects the API server to call.
func entryFor(request policy.Request, mayOverride bool) string {
	switch {
	case !request.AsksForUpdate() && !request.WritesOverride():
		return "none"
	case request.FailsOpen(mayOverride):
		return "repair"
	default:
		return "main"
	}
}

// With no guard running, a call to the main entry shows as a refusal, and one to the repair entry in the audit log.
func TestTheMatchConditionsAgreeWithTheGoThatTheyMirror(t *testing.T) {
	e := installed(t, "enforce", New(current))
	users := map[bool]client.Client{false: e.clientOf(e.updater("junior")), true: e.clientOf(e.updater("senior", "upgrade-guard-override"))}
	updates := []*configv1.Update{
		nil, {Force: true}, {Version: patch}, {Version: patch, Force: true}, {Version: patch, Mode: configv1.UpdateModePreflight},
		{Version: current, Architecture: configv1.ClusterVersionArchitectureMulti}, {Version: "4.180.1"},
		{Version: minor}, {Version: minor, Image: Image(minor)}, {Image: Image(minor)},
	}
	from := func(release string, annotations map[string]string) map[string]string {
		annotations[v1alpha1.OverrideFromAnnotation] = release
		return annotations
	}
	overrides := []map[string]string{
		nil, Override(minor, "all", "why"), Override(minor, " all\t", "why"), Override(Image(minor), "all", "why"), Override(patch, "all", "why"),
		Override(minor, "downgrade", "why"), Override(minor, "all", " "), Override("", "all", "why"), Override(minor, "all", " ..."),
		from(current, Override(minor, "all", "why")), from("4.17.9", Override(minor, "all", "why")), from(current, map[string]string{}),
	}
	e.compareEntries(users, updates, overrides,
		New(current), New(current, Stored(To(patch)), Overridden(minor, "all", "why")),
		New(current, func(c *Cluster) { c.Version.Annotations = from("4.17.9", Override(minor, "all", "why")) }),
		New(current, History("", configv1.PartialUpdate)), New(current, Partial(minor)), New(""))
}

func TestTheMatchConditionsOrderAnyVersionsAsTheGoDoes(t *testing.T) {
	e := installed(t, "enforce", New(current))
	users := map[bool]client.Client{true: e.clientOf(e.updater("senior", "upgrade-guard-override"))}
	var updates []*configv1.Update
	for _, version := range []string{
		"4.18.0", "4.18.9", "4.18.10", "4.18.100", "4.17.30", "4.19.0", "5.0.0", "3.99.99", "4.18.0+build.1", "4.18.10+a-b",
		"4.18.0-ec.9", "4.18.0-fc.1", "4.18.0-rc.2", "4.18.0-rc.3", "4.18.0-rc.10", "4.18.0-rc.2+a.b", "4.18.0-rc", "4.18.0-rc.2.1", "4.18.0-rc.2-multi",
		"4.18.0-okd-scos.1", "4.18.0-okd-scos.9", "4.18.0-okd-scos.19", "4.18.0-okd-scos.20",
		"4.18.0-0.okd-2022-11-19-050030", "4.18.0-0.okd-2022-12-02-145640", "4.18.0-0.okd-2022-10-01-000000+a", "4.18.0-0.okd-2022-10-01",
		"4.18.0-0.okd-scos-2022-10-01-000000", "4.18.0-0.okd-scos-2023-01-01-000000",
		"4.18", "4.18.", "4.18.x", "v4.18.22", "4.18.022", "4.18.22.1", "4.18.22-", "4.18.22-01", "4.18.22-a..b", "4.18.22+", "4.18.22\n", "4.18.-1", "4.18.٣",
		"4.18.999999999", "4.18.1000000000", "4.18.99999999999999999999", "4.18.0-rc.99999999999999999999", "4.18.22-" + strings.Repeat("a", 300),
	} {
		updates = append(updates, &configv1.Update{Version: version, Image: Image("any")})
	}
	const okd = "4.18.0-okd-scos."
	e.compareEntries(users, updates, []map[string]string{nil, Override(Image("any"), "all", "why")},
		New("4.18.10"), New("4.18.0"), New("4.18.0-rc.3"), New("4.18.x"), New("4.18.99999999999999999999"),
		New(okd+"9", History(okd+"19", configv1.CompletedUpdate)), New(okd+"9", Partial(okd+"19")),
		New("4.18.0-0.okd-2022-12-02-145640", History("4.18.0-0.okd-2022-11-19-050030", configv1.CompletedUpdate)), New("4.18.0-0.okd-scos-2022-12-02-145640"),
		New(okd+"9", Partial(okd+"19"), History(okd+"9", configv1.CompletedUpdate)))
}

// compareEntries writes each update with each override as each user, and holds the entry that is called to entryFor.
// Users are keyed by whether they may override.
func (e *env) compareEntries(users map[bool]client.Client, updates []*configv1.Update, overrides []map[string]string, states ...*Cluster) {
	t := e.t
	t.Helper()
	seen := map[string]int{}
	for n, state := range states {
		e.step(fmt.Sprintf("state %d on release %q", n+1, state.Version.Status.Desired.Version), func(e *env) {
			e.ok(e.Load(e.t.Context(), state))
			stored := e.stored()
			var want, writes []string
			for _, update := range updates {
				for _, annotations := range overrides {
					for mayOverride, user := range users {
						edited := stored.DeepCopy()
						edited.Spec.DesiredUpdate, edited.Annotations = update, annotations
						want = append(want, entryFor(policy.Request{Stored: stored, Spec: edited.Spec, Annotations: annotations}, mayOverride))
						writes = append(writes, fmt.Sprintf("%+v with %q over %+v, may override: %t", update, annotations, stored.Status.Desired, mayOverride))
						if err := user.Update(e.t.Context(), edited, client.DryRunAll); err != nil {
							require.ErrorContains(e.t, err, failedCall)
						}
					}
				}
			}
			events, err := e.AuditLog()
			e.ok(err)
			for i, event := range events[len(events)-len(want):] {
				got := "none"
				if event.ResponseStatus.Code != 200 {
					got = "main"
				} else if strings.Contains(fmt.Sprint(event.Annotations), "failed-open") {
					got = "repair"
				}
				seen[got]++
				assert.Equal(e.t, want[i], got, writes[i])
			}
		})
	}
	assert.NotZero(t, seen["main"])
	assert.NotZero(t, seen["repair"])
}
