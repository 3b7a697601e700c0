package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestThePipelineRolesLetCheckSeeWhatAnAdminSees(t *testing.T) {
	e := installed(t, "audit", New(current, offers, stranded, Policy(noPolicy), Signed(minor),
		Workload("shop/db", "min=1", On("worker-1")), Injector(false), Namespace("openshift-dns", nil)))
	pipeline, err := e.AddUser("pipeline")
	e.ok(err)
	e.run(`oc apply -f manifests/samples/check-roles.yaml &&
		for role in upgrade-guard-check upgrade-guard-check-pods; do oc create clusterrolebinding $role --clusterrole=$role --user=pipeline; done &&
		for n in openshift-config openshift-config-managed; do oc create rolebinding upgrade-guard-check -n $n --role=upgrade-guard-check --user=pipeline; done`)
	e.awaitOutput("oc auth can-i list configmaps -n openshift-config-managed --as=pipeline", "yes")

	check := "upgrade-guard check --to-image " + Mirrored(minor)
	report := pipeline.Run(t.Context(), check).Output()
	for _, words := range []string{minor, "[unpooled-nodes]", "[blocked-drain]", "[blocking-webhook]"} {
		assert.Contains(t, report, words)
	}
	assert.NotRegexp(t, "(?i)not checked|skipped|do not have permission", report)
	assert.Equal(t, "no\n", pipeline.Run(t.Context(), "oc auth can-i patch clusterversions -A").Stdout)
}

// acmPolicy has the fields of ACM's Policy that say which conditions of which objects it requires.
type acmPolicy struct {
	Spec struct {
		Templates []struct {
			ObjectDefinition struct {
				Metadata struct{ Name string }
				Spec     struct {
					Required []struct{ ObjectDefinition unstructured.Unstructured } `json:"object-templates"`
				}
			}
		} `json:"policy-templates"`
	}
}

// violations does ACM's part: it returns the templates of the sample whose conditions the cluster does not have.
func (e *env) violations(policy acmPolicy) string {
	var violated []string
	for _, template := range policy.Spec.Templates {
		for _, required := range template.ObjectDefinition.Spec.Required {
			object := required.ObjectDefinition
			conditions, _, err := unstructured.NestedSlice(object.Object, "status", "conditions")
			e.ok(err)
			require.Len(e.t, conditions, 1)
			condition := conditions[0].(map[string]any)
			wait := fmt.Sprintf("oc wait --timeout=0 --for=condition=%s=%s -f %s", condition["type"], condition["status"], e.file(JSON(object.Object)))
			if e.Admin.Run(e.t.Context(), wait).Code != 0 {
				violated = append(violated, template.ObjectDefinition.Metadata.Name)
				break
			}
		}
	}
	return fmt.Sprint(violated)
}

func TestTheACMPolicyAsksForConditionsThatTheGuardKeeps(t *testing.T) {
	e := withWorkloads(t)
	var policy acmPolicy
	e.ok(json.Unmarshal(JSON(e.objects("cat manifests/samples/acm-policy.yaml")["Policy//upgrade-guard"]), &policy))
	awaitViolations := func(want string) {
		t.Helper()
		e.await(func() error {
			if got := e.violations(policy); got != want {
				return fmt.Errorf("the violations are %s, not %s", got, want)
			}
			return nil
		})
	}
	e.ok(e.Install(t.Context(), "audit"))
	e.ok(e.Load(t.Context(), New(current, offers, Policy(noPolicy))))
	e.guard = e.startGuard()
	awaitViolations("[]")

	e.run("oc label node worker-0 node-role.kubernetes.io/worker-")
	awaitViolations("[upgrade-guard-next-minor-allowed]")
	e.run("oc delete validatingwebhookconfiguration upgrade-guard")
	awaitViolations("[upgrade-guard-next-minor-allowed upgrade-guard-guarding]")
}
