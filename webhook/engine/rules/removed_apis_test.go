package rules_test

import (
	"strings"
	"testing"

	apiserverv1 "github.com/openshift/api/apiserver/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestRemovedAPIs(t *testing.T) {
	const flowSchemas, operator = "flowschemas.v1beta3.flowcontrol.apiserver.k8s.io", "system:serviceaccount:batch:job-operator"
	called := Calls(flowSchemas, "1.32", operator, "system:kube-controller-manager")
	unnamed := New("4.18.20", Calls(flowSchemas, "1.32", operator))
	unnamed.Others[0].(*apiserverv1.APIRequestCount).Status.Last24h = nil
	inUse := []found{{reason: rules.RemovedAPIInUse, effect: policy.Warns, objects: []string{flowSchemas}}}
	cases{
		"a caller":                   {New("4.18.20", called), To("4.19.7"), inUse},
		"many callers":               {New("4.18.20", Calls(flowSchemas, "1.32", strings.Split("l k j i h g f e d c b a a", " ")...)), To("4.19.7"), inUse},
		"no caller is named":         {unnamed, To("4.19.7"), inUse},
		"a patch":                    {New("4.18.20", called), To("4.18.22"), nil},
		"the target still serves it": {New("4.17.9", called), To("4.18.20"), nil},
		"it is gone already":         {New("4.19.7", called), To("4.20.2"), nil},
		"it stays":                   {New("4.18.20", Calls("pods.v1", "", operator)), To("4.19.7"), nil},
		"nothing calls it":           {New("4.18.20", Calls(flowSchemas, "1.32")), To("4.19.7"), nil},
		"only the platform calls it": {New("4.18.20", Calls(flowSchemas, "1.32", "system:serviceaccount:kube-system:namespace-controller")), To("4.19.7"), nil},
		"it is exempt":               {New("4.18.20", called, Exempting(ExemptObjects("flowschemas.*", "removed-apis"))), To("4.19.7"), nil},
	}.run(t, "removed-apis")
}
