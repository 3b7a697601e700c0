package cluster

import (
	"maps"
	"regexp"
	"slices"

	apiserverv1 "github.com/openshift/api/apiserver/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// APIUseKind declares the APIRequestCount resource, limited to the APIs that Kubernetes may remove. An API that is not
// scheduled for removal, or that has no callers, is trimmed to nil.
var APIUseKind = kind.Declare(kind.Resource{
	GVR:       apiserverv1.GroupVersion.WithResource("apirequestcounts"),
	Kind:      "APIRequestCount",
	Refresh:   kind.Poll,
	OnlyNames: removableAPI.MatchString,
	Fields: kind.Fields{"status": {
		"removedInRelease": nil,
		"requestCount":     nil,
		"currentHour":      callerFields,
		"last24h":          callerFields,
	}},
	Redact: redactAPIUse,
	Dump:   kind.DumpHints{Marker: "removedInRelease"},
}, apiUseOf)

var callerFields = kind.Fields{"byNode": {"byUser": kind.FieldSet("username")}}

// removableAPI matches RESOURCE.VERSION.GROUP for an alpha or beta version of a built-in Kubernetes API group.
var removableAPI = regexp.MustCompile(`^[^.]+\.v\d+(alpha|beta)\d+\.([^.]+|.+\.k8s\.io)$`)

// platformCallers are ignored. These controllers call every API that the cluster serves, and keep working when one is
// removed.
var platformCallers = []string{
	"system:kube-controller-manager", "system:cluster-policy-controller",
	"system:serviceaccount:kube-system:generic-garbage-collector", "system:serviceaccount:kube-system:namespace-controller",
}

// APIUse describes an API that is scheduled for removal and was called in the last 24 hours.
type APIUse struct {
	// Name is RESOURCE.VERSION.GROUP.
	Name      string
	RemovedIn release.Kubernetes
	// Callers are the sorted user names of the callers. It is empty if the cluster counted requests but did not record
	// who made them.
	Callers []string
}

// redactAPIUse removes the callers of an API that is not scheduled for removal.
func redactAPIUse(object metav1.Object) {
	status := &object.(*apiserverv1.APIRequestCount).Status
	if release.ParseKubelet(status.RemovedInRelease) == 0 {
		status.CurrentHour = apiserverv1.PerResourceAPIRequestLog{}
		status.Last24h = nil
	}
}

func apiUseOf(api *apiserverv1.APIRequestCount) *APIUse {
	callers := map[string]bool{}
	for _, hour := range append(slices.Clip(api.Status.Last24h), api.Status.CurrentHour) {
		for _, node := range hour.ByNode {
			for _, user := range node.ByUser {
				callers[user.UserName] = true
			}
		}
	}
	hasUnnamedCallers := len(callers) == 0 && api.Status.RequestCount > 0
	maps.DeleteFunc(callers, func(name string, _ bool) bool { return slices.Contains(platformCallers, name) })
	removedIn := release.ParseKubelet(api.Status.RemovedInRelease)
	if removedIn == 0 || (len(callers) == 0 && !hasUnnamedCallers) {
		return nil
	}
	return &APIUse{Name: api.Name, RemovedIn: removedIn, Callers: slices.Sorted(maps.Keys(callers))}
}
