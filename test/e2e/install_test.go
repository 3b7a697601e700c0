package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

func (e *env) webhooks() []admissionregistrationv1.ValidatingWebhook {
	e.t.Helper()
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	e.ok(e.Client.Get(e.t.Context(), client.ObjectKey{Name: localcluster.Name}, &configuration))
	return configuration.Webhooks
}

func (e *env) pod() corev1.PodSpec {
	e.t.Helper()
	var deployment appsv1.Deployment
	e.ok(e.Client.Get(e.t.Context(), client.ObjectKey{Namespace: localcluster.Name, Name: localcluster.Name}, &deployment))
	return deployment.Spec.Template.Spec
}

func TestDeployReapplyChangeProfileAndRemove(t *testing.T) {
	e := bare(t, localcluster.Options{})
	image := "mirror.example.com:5000/upgrade-guard@" + Digest("guard")
	deploy := "make -s deploy IMG=" + image + " PROFILE="
	e.refused(e.Admin, "make -s deploy", "set IMG")
	e.refused(e.Admin, deploy+"strict", "PROFILE must be enforce or audit")

	assert.NotContains(t, e.run(deploy+"audit"), "Warning")
	assert.Equal(t, image, e.pod().Containers[0].Image)
	assert.Contains(t, e.pod().Containers[0].Args, "--mode=Audit")
	require.Len(t, e.webhooks(), 1)
	assert.Equal(t, admissionregistrationv1.Ignore, *e.webhooks()[0].FailurePolicy)

	e.run(deploy + "enforce")
	e.run(deploy + "enforce")
	assert.NotContains(t, e.pod().Containers[0].Args, "--mode=Audit")
	entries := e.webhooks()
	require.Len(t, entries, 2)
	assert.Equal(t, admissionregistrationv1.Fail, *entries[0].FailurePolicy)
	assert.Equal(t, "!"+entries[1].MatchConditions[1].Expression, entries[0].MatchConditions[1].Expression, "each request takes exactly one entry")

	e.run(deploy + "audit")
	require.Len(t, e.webhooks(), 1)
	assert.Len(t, e.webhooks()[0].MatchConditions, 1)

	e.run("oc apply -f manifests/samples/upgradepolicy.yaml -f manifests/components/monitoring/reader.yaml")
	removal := e.run("make -s undeploy")
	assert.Regexp(t, `^validatingwebhookconfiguration\S* "upgrade-guard" deleted`, removal)
	assert.Contains(t, removal, "reason: not real hosts")
	assert.NotContains(t, e.run("oc get clusterroles,clusterrolebindings,roles,rolebindings,deployments -A -o name"), "upgrade-guard")
	e.run("make -s undeploy")

	// With no controller here, the namespace never finishes terminating.
	e.refused(e.Admin, deploy+"enforce", "being terminated")
	assert.Empty(t, e.run("oc get validatingwebhookconfigurations -o name"), "a failed install leaves no webhook without a guard")
}

func TestEnforceIsNotDeployedWhereItWouldBlockRepairs(t *testing.T) {
	e := bare(t, localcluster.Options{})
	oldOC := e.file([]byte(`echo '{"gitVersion": "v1.27.16+03a907c"}'`))
	e.refused(e.Admin, "make -s deploy IMG=guard PROFILE=enforce OC='bash '"+oldOC, "the enforce profile needs OpenShift 4.15 or later")
}

func TestThePodIsRestrictedAndHasNoMoreRightsThanItNeeds(t *testing.T) {
	e := bare(t, localcluster.Options{})
	e.ok(e.Install(t.Context(), "enforce"))
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: localcluster.Name, Name: "guard"}, Spec: e.pod()}
	e.ok(e.Client.Create(t.Context(), pod.DeepCopy(), client.DryRunAll))
	pod.Spec.SecurityContext = nil
	assert.ErrorContains(t, e.Client.Create(t.Context(), pod, client.DryRunAll), "restricted", "the namespace does check")

	for _, right := range []string{
		"get secrets -n upgrade-guard", "list secrets -n openshift-config-managed", "list configmaps -n default", "patch nodes",
		"patch clusterversions", "update clusterversions --subresource=status", "update upgradepolicies/cluster", "create upgradepolicies",
		"override upgradepolicies/cluster", "update validatingwebhookconfigurations/upgrade-guard",
	} {
		assert.Equal(t, "no\n", e.Admin.Run(t.Context(), "oc auth can-i --as=system:serviceaccount:upgrade-guard:upgrade-guard "+right).Stdout, right)
	}
}

func TestTheMonitoringComponentJoinsAProfileAndTheWebhookSyncsLast(t *testing.T) {
	e := bare(t, localcluster.Options{})
	rendered := e.run(`d=$(mktemp -d bin/overlay.XXXX); trap 'rm -r $d' EXIT
		echo '{resources: [../../manifests/enforce], components: [../../manifests/components/monitoring]}' >$d/kustomization.yaml
		oc kustomize $d`)
	assert.Contains(t, rendered, "\nkind: ServiceMonitor\n")
	assert.Contains(t, rendered, "\nkind: PrometheusRule\n")
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		lastWave := regexp.MustCompile(`sync-wave: "[2-9]"`).MatchString(document)
		assert.Equal(t, strings.Contains(document, "\nkind: ValidatingWebhookConfiguration\n"), lastWave, document)
	}
}
