package rules_test

import (
	"strings"
	"testing"

	apiserverv1 "github.com/openshift/api/apiserver/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestRemovedAPIs(t *testing.T) {
	const flowSchemas, operator = "flowschemas.v1beta3.flowcontrol.apiserver.k8s.io", "system:serviceaccount:batch:job-operator"
	called := Calls(flowSchemas, "1.32", operator, "system:kube-controller-manager")
	unnamed := New("4.18.20", Calls(flowSchemas, "1.32", operator))
	unnamed.Others[0].(*apiserverv1.APIRequestCount).Status.Last24h = nil
	cases{
		"a caller": {New("4.18.20", called), To("4.19.7"), `
			warns: 4.19.7 does not serve flowschemas.v1beta3.flowcontrol.apiserver.k8s.io, which Kubernetes 1.32 removes. In the last day it was called by system:serviceaccount:batch:job-operator.
			fix: move each caller to a version that stays; one that only lists every API needs no change. To see the calls:
			  oc get apirequestcount/flowschemas.v1beta3.flowcontrol.apiserver.k8s.io -o yaml`},
		"many callers": {New("4.18.20", Calls(flowSchemas, "1.32", strings.Split("l k j i h g f e d c b a a", " ")...)), To("4.19.7"), `
			warns: 4.19.7 does not serve flowschemas.v1beta3.flowcontrol.apiserver.k8s.io, which Kubernetes 1.32 removes. In the last day it was called by a, b, c, d, e, f, g, h, i, j and 2 more.
			fix: move each caller to a version that stays; one that only lists every API needs no change. To see the calls:
			  oc get apirequestcount/flowschemas.v1beta3.flowcontrol.apiserver.k8s.io -o yaml`},
		"no caller is named": {unnamed, To("4.19.7"), `
			warns: 4.19.7 does not serve flowschemas.v1beta3.flowcontrol.apiserver.k8s.io, which Kubernetes 1.32 removes. In the last day it was called by users whom the cluster does not name.
			fix: move each caller to a version that stays; one that only lists every API needs no change. To see the calls:
			  oc get apirequestcount/flowschemas.v1beta3.flowcontrol.apiserver.k8s.io -o yaml`},
		"a patch":                    {New("4.18.20", called), To("4.18.22"), ""},
		"the target still serves it": {New("4.17.9", called), To("4.18.20"), ""},
		"it is gone already":         {New("4.19.7", called), To("4.20.2"), ""},
		"it stays":                   {New("4.18.20", Calls("pods.v1", "", operator)), To("4.19.7"), ""},
		"nothing calls it":           {New("4.18.20", Calls(flowSchemas, "1.32")), To("4.19.7"), ""},
		"only the platform calls it": {New("4.18.20", Calls(flowSchemas, "1.32", "system:serviceaccount:kube-system:namespace-controller")), To("4.19.7"), ""},
		"it is exempt":               {New("4.18.20", called, Exempting(ExemptObjects("flowschemas.*", "removed-apis"))), To("4.19.7"), ""},
	}.run(t, "removed-apis")
}
