package drain

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

var requestFields = kind.FieldSet("requests")

// demandFields are the fields in the spec of a pod that its demands are read from.
var demandFields = kind.Fields{
	"volumes":        {"persistentVolumeClaim": kind.FieldSet("claimName")},
	"containers":     {"resources": requestFields},
	"initContainers": {"resources": requestFields, "restartPolicy": nil},
	"resources":      requestFields,
	"overhead":       nil,
}

// podNameMark stands for the name of a pod in the name of its claim. No valid name contains it.
const podNameMark = "*"

// demands holds the volumes and the resources that a pod asks for. All replicas of a workload have the same demands.
type demands struct {
	// claims holds the names of the PersistentVolumeClaims, separated by spaces. The pods of a StatefulSet have claims
	// such as data-db-0 and data-db-1, which are both stored as data-*.
	claims string
	// requests maps the name of a resource to its amount, in the units of nodes.Resources.
	requests kind.PackedLabels
}

func demandsOf(pod *corev1.Pod) demands {
	var claims []string
	for i := range pod.Spec.Volumes {
		if source := pod.Spec.Volumes[i].PersistentVolumeClaim; source != nil && len(claims) < maxClaims {
			claims = append(claims, strings.Replace(boundedCopy(source.ClaimName), pod.Name, podNameMark, 1))
		}
	}
	amounts := nodes.ResourcesOf(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}))
	names := slices.Sorted(maps.Keys(amounts))
	requests := labels.Set{}
	for _, name := range names[:min(len(names), maxResources)] {
		requests[boundedCopy(string(name))] = strconv.FormatInt(amounts[name], 10)
	}
	return demands{claims: strings.Join(claims, " "), requests: kind.PackLabels(requests)}
}

// claimsOf returns the names of the claims of the pod with the given name.
func (d demands) claimsOf(pod string) []string {
	return strings.Fields(strings.ReplaceAll(d.claims, podNameMark, pod))
}

// resourcesOf decodes the requests of some demands.
func resourcesOf(requests kind.PackedLabels) nodes.Resources {
	amounts := nodes.Resources{}
	for name, amount := range requests.All() {
		amounts[corev1.ResourceName(name)], _ = strconv.ParseInt(amount, 10, 64) // demandsOf wrote the number.
	}
	return amounts
}

func (p *Pod) demands() demands { return p.template.Value().demands.Value() }

func (p *Pod) hasClaims() bool { return p.demands().claims != "" }
