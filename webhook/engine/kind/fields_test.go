package kind_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"
	"sigs.k8s.io/randfill"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestKeptFieldsTrimToTheSameValueAsTheWholeObject(t *testing.T) {
	// Random clusters provide realistic values. The randomly filled objects below make sure that every field is set.
	random.Check(t, func(t *rapid.T) { require.NoError(t, random.Cluster(t).LostByKeeping()) })

	filler := randfill.NewWithSeed(1).NilChance(0.2).NumElements(1, 2).Funcs(
		func(amount *intstr.IntOrString, c randfill.Continue) { *amount = intstr.FromInt32(c.Int31()) },
		// A selector with several errors may report any of them, so this one has at most one.
		func(selector *metav1.LabelSelector, c randfill.Continue) { *selector = *In("key", c.String(0)) },
		func(*runtime.RawExtension, randfill.Continue) {}, // Random bytes would not be valid JSON.
		func(*metav1.FieldsV1, randfill.Continue) {},
	)
	for _, resource := range append(rules.Kinds(), cluster.VersionKind.Resource, cluster.SignatureKind.Resource) {
		t.Run(resource.Kind, func(t *testing.T) {
			for range 30 {
				filled := resource.New()
				filler.Fill(filled)
				require.NoError(t, LostByKeeping(resource, filled))
			}
		})
	}
}

func TestNoSecretOrAddressIsKept(t *testing.T) {
	const metadata = `"metadata":{"name":"a","annotations":{"kubectl.kubernetes.io/last-applied-configuration":"SECRET"},"managedFields":[{"manager":"SECRET"}]}`
	const hooks = `"webhooks":[{"clientConfig":{"url":"SECRET","caBundle":"SECRET=="},"matchConditions":[{"expression":"SECRET"}]}]`
	for resource, fields := range map[*kind.Resource]string{
		drain.PodKind.Resource: `"spec":{"imagePullSecrets":[{"name":"SECRET"}],"containers":[{"image":"SECRET","args":["SECRET"],"env":[{"value":"SECRET"}]}]},` +
			`"status":{"podIP":"SECRET","conditions":[{"message":"SECRET"}],"containerStatuses":[{"image":"SECRET"}]}`,
		nodes.NodeKind.Resource:                `"spec":{"providerID":"SECRET"},"status":{"addresses":[{"address":"SECRET"}],"images":[{"names":["SECRET"]}]}`,
		cluster.VersionKind.Resource:           `"spec":{"upstream":"SECRET"}`,
		cluster.PolicyKind.Resource:            `"status":{"recent":[{"user":"SECRET"}]}`,
		cluster.InfrastructureKind.Resource:    `"status":{"apiServerURL":"SECRET"}`,
		cluster.EndpointKind.Resource:          `"endpoints":[{"addresses":["SECRET"]}]`,
		cluster.APIUseKind.Resource:            `"status":{"last24h":[{"byNode":[{"nodeName":"SECRET"}]}]}`,
		cluster.ValidatingWebhookKind.Resource: hooks,
		cluster.MutatingWebhookKind.Resource:   hooks,
	} {
		t.Run(resource.Kind, func(t *testing.T) {
			object := json.RawMessage("{" + metadata + "," + fields + "}")
			assert.NotContains(t, string(Kept(resource, object)), "SECRE")
		})
	}
}
