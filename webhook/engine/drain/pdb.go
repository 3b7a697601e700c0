package drain

import (
	"strings"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// PDBKind declares the PodDisruptionBudget resource.
var PDBKind = kind.Declare(kind.Resource{
	GVR:        policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"),
	Kind:       "PodDisruptionBudget",
	Namespaced: true,
	Refresh:    kind.WatchOnly,
	Fields: kind.Fields{
		"metadata": {"generation": nil, "creationTimestamp": nil, "ownerReferences": ownerFields, "annotations": productAnnotations()},
		"spec":     nil,
		"status":   kind.FieldSet("observedGeneration", "disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods", "conditions"),
	},
	Dump: kind.DumpHints{ShortName: "pdb", Insights: "pdbs", LastField: []string{"status", "expectedPods"}, PlatformOnly: true},
}, pdbOf)

// PDB holds the parts of a PodDisruptionBudget that the rules read.
type PDB struct {
	types.NamespacedName
	// ID is NAMESPACE/NAME. It is stored so that all findings that name this PDB can share one string.
	ID string
	// Selector is the PDB's label selector, in the form that oc accepts. It is empty if the PDB selects every pod in
	// its namespace.
	Selector       string
	MinAvailable   *intstr.IntOrString
	MaxUnavailable *intstr.IntOrString
	// Operator is the custom resource that owns the PDB, if there is one.
	Operator Owner
	// Database is the name of a CloudNativePG cluster, if the PDB selects that cluster's primary instance.
	Database string
	// Healthy, expected and desired are currentHealthy, expectedPods and desiredHealthy from the PDB's status.
	Healthy  int
	expected int
	desired  int
	// SyncFailure is the error that the disruption controller reports when it cannot count the PDB's pods.
	SyncFailure string

	// selector is nil if the PDB selects no pods.
	selector labels.Selector
	// selectorTooLarge is true if the selector exceeds maxSelectorTerms. The selector is not stored in that case.
	selectorTooLarge bool
	// allowsNoDisruptions is true if the PDB's status is up to date and allows no evictions.
	allowsNoDisruptions bool
	// noDisruptionsSince is when the PDB stopped allowing disruptions. Kubernetes before 1.21 does not report this
	// time.
	noDisruptionsSince time.Time
	// evictsUnhealthy is true if unhealthyPodEvictionPolicy is AlwaysAllow.
	evictsUnhealthy bool
	created         time.Time
	// product is the product that created the PDB. It is nil unless the PDB itself identifies the product.
	product *Product
}

func pdbOf(object *policyv1.PodDisruptionBudget) *PDB {
	spec := object.Spec
	status := object.Status
	pdb := &PDB{
		NamespacedName:      kind.KeyOf(object),
		ID:                  kind.KeyOf(object).String(),
		created:             object.CreationTimestamp.UTC(),
		MinAvailable:        boundedAmount(spec.MinAvailable),
		MaxUnavailable:      boundedAmount(spec.MaxUnavailable),
		Healthy:             int(status.CurrentHealthy),
		expected:            int(status.ExpectedPods),
		desired:             int(status.DesiredHealthy),
		allowsNoDisruptions: status.DisruptionsAllowed <= 0 && status.ObservedGeneration >= max(object.Generation, 1),
		evictsUnhealthy:     spec.UnhealthyPodEvictionPolicy != nil && *spec.UnhealthyPodEvictionPolicy == policyv1.AlwaysAllow,
	}
	if c := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition); c != nil && c.Status == metav1.ConditionFalse {
		pdb.noDisruptionsSince = c.LastTransitionTime.UTC()
		if c.Reason == policyv1.SyncFailedReason { // When a sync fails, the rest of the status keeps its old values.
			pdb.allowsNoDisruptions = true
			pdb.SyncFailure = boundedCopy(strings.TrimSuffix(c.Reason+": "+c.Message, ": "))
		}
	}
	for _, reference := range object.OwnerReferences {
		if owner := ownerOf(reference); owner.IsCustom() {
			pdb.Operator = owner
		}
	}
	pdb.setSelector(spec.Selector)
	pdb.product = productOfPDB(pdb, object.Annotations)
	if pdb.product != nil && pdb.product.behavior == switchesOver {
		pdb.Database = pdb.requiredLabels()[DatabaseLabel]
	}
	return pdb
}

// setSelector parses and stores the PDB's selector. An absent or invalid selector matches no pods, as it does in the
// Eviction API.
func (pdb *PDB) setSelector(spec *metav1.LabelSelector) {
	if spec == nil {
		return
	}
	if termsOf(spec) > maxSelectorTerms {
		pdb.selectorTooLarge = true
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(spec)
	if err != nil {
		return
	}
	pdb.selector = selector
	pdb.Selector = selector.String()
}

func (pdb *PDB) requirements() labels.Requirements {
	requirements, _ := pdb.selector.Requirements()
	return requirements
}

// requiredLabels returns the labels for which the PDB's selector requires one exact value.
func (pdb *PDB) requiredLabels() labels.Set {
	required := labels.Set{}
	if pdb.selector == nil {
		return required
	}
	for _, requirement := range pdb.requirements() {
		if value, exact := pdb.selector.RequiresExactMatch(requirement.Key()); exact {
			required[requirement.Key()] = value
		}
	}
	return required
}

// AllowsDisruptionAt reports whether the PDB would allow an eviction if its workload had the given number of healthy
// replicas.
func (pdb *PDB) AllowsDisruptionAt(replicas int) bool {
	needed, err := intstr.GetScaledValueFromIntOrPercent(pdb.MinAvailable, replicas, true)
	return err == nil && needed < replicas // More replicas do not help a PDB that uses maxUnavailable.
}

// countsPods reports whether expectedPods is the number of pods that the PDB selects. Otherwise, the disruption
// controller adds up the replicas of the pods' controllers.
func (pdb *PDB) countsPods() bool {
	return pdb.MinAvailable != nil && pdb.MinAvailable.Type == intstr.Int
}

// mayBlockEvictions reports whether the PDB appears to refuse evictions, based only on its own spec and status.
func (pdb *PDB) mayBlockEvictions() bool {
	selectsNothing := pdb.selector == nil || (pdb.countsPods() && pdb.expected == 0 && pdb.SyncFailure == "")
	return pdb.allowsNoDisruptions && !selectsNothing
}

// blocks reports whether a PDB that allows no disruptions refuses the eviction of a running pod.
func (pdb *PDB) blocks(pod *Pod) bool {
	// A pod that is not ready can still be evicted in two cases: the PDB's policy always allows it, or the PDB has
	// enough healthy pods without this pod.
	hasEnoughWithout := pdb.desired > 0 && pdb.Healthy >= pdb.desired
	return pod.ready || (!pdb.evictsUnhealthy && !hasEnoughWithout)
}

// capacity returns the number of healthy pods that the PDB would count if its workload were fully healthy.
func (pdb *PDB) capacity(pods []*Pod) int {
	live := count(pods, (*Pod).isLive)
	switch {
	case pdb.product == controlPlaneGuard: // A cordoned node has no guard pod, but gets one again when it is uncordoned.
		return pdb.desired + 1
	case pdb.countsPods():
		gone := len(pods) - live // expectedPods includes these pods, although they will never be healthy.
		return max(live, pdb.expected-gone)
	default:
		return max(live, pdb.expected)
	}
}

// causeAt returns the reason why the PDB allows no disruptions, given the number of pods that its workload should have.
func (pdb *PDB) causeAt(capacity int) Cause {
	switch {
	case pdb.SyncFailure != "" || pdb.expected == 0:
		return Uncountable
	case pdb.desired >= capacity:
		return NoDisruptionsAllowed
	default:
		return AtLimit
	}
}
