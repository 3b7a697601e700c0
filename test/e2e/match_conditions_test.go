package e2e

import (
	"fmt"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

func (e *env) clientOf(user localcluster.User) client.Client {
	e.t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", user.Kubeconfig)
	e.ok(err)
	config.QPS = -1
	c, err := client.New(config, client.Options{Scheme: e.Client.Scheme()})
	e.ok(err)
	return c
}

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
	e := bare(t, localcluster.Options{})
	e.install("enforce", New(current))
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
	seen := map[string]int{}
	for _, state := range []*Cluster{
		New(current), New(current, Stored(To(patch)), Overridden(minor, "all", "why")),
		New(current, func(c *Cluster) { c.Version.Annotations = from("4.17.9", Override(minor, "all", "why")) }),
		New(current, History("", configv1.PartialUpdate)), New(current, Partial(minor)), New(""),
	} {
		e.ok(e.Load(t.Context(), state))
		stored := e.stored()
		var want, writes []string
		for _, update := range updates {
			for _, annotations := range overrides {
				for mayOverride, user := range users {
					edited := stored.DeepCopy()
					edited.Spec.DesiredUpdate, edited.Annotations = update, annotations
					want = append(want, entryFor(policy.Request{Stored: stored, Spec: edited.Spec, Annotations: annotations}, mayOverride))
					writes = append(writes, fmt.Sprintf("%+v with %q over %+v, right: %t", update, annotations, stored.Status.Desired, mayOverride))
					if err := user.Update(t.Context(), edited, client.DryRunAll); err != nil {
						require.ErrorContains(t, err, failedCall)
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
			assert.Equal(t, want[i], got, writes[i])
		}
	}
	assert.Len(t, seen, 3)
}
