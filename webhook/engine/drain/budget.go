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

// PDBKind is the PodDisruptionBudgets.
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
}, budgetOf)

// PDB is what the rules read of a PodDisruptionBudget.
type PDB struct {
	types.NamespacedName
	// ID is NAMESPACE/NAME. Many findings can name one budget, and they share this string.
	ID string
	// Selector is the pods' labels, as oc takes them. It is empty if the budget selects every pod of its namespace.
	Selector       string
	MinAvailable   *intstr.IntOrString
	MaxUnavailable *intstr.IntOrString
	// Operator is the custom resource that owns the budget, if one does.
	Operator Owner
	// Database is the CloudNativePG cluster whose primary the budget selects, if it does.
	Database string
	// These are the disruption controller's counts of pods.
	Healthy  int
	expected int
	desired  int
	// SyncFailure is set if the controller cannot count the pods, and says why.
	SyncFailure string

	// selector is nil if the budget selects nothing.
	selector labels.Selector
	// selectorTooLarge is set if the selector is past maxSelectorTerms, and so was not kept.
	selectorTooLarge bool
	// atZero is set if the controller has seen the budget as it is now, and allows no eviction.
	atZero bool
	// zeroSince is when that began. Kubernetes before 1.21 does not say.
	zeroSince       time.Time
	evictsUnhealthy bool
	created         time.Time
	// product is nil unless the budget itself shows which product made it.
	product *Product
}

func budgetOf(budget *policyv1.PodDisruptionBudget) *PDB {
	spec := budget.Spec
	status := budget.Status
	b := &PDB{
		NamespacedName:  kind.KeyOf(budget),
		ID:              kind.KeyOf(budget).String(),
		created:         budget.CreationTimestamp.UTC(),
		MinAvailable:    keepAmount(spec.MinAvailable),
		MaxUnavailable:  keepAmount(spec.MaxUnavailable),
		Healthy:         int(status.CurrentHealthy),
		expected:        int(status.ExpectedPods),
		desired:         int(status.DesiredHealthy),
		atZero:          status.DisruptionsAllowed <= 0 && status.ObservedGeneration >= max(budget.Generation, 1),
		evictsUnhealthy: spec.UnhealthyPodEvictionPolicy != nil && *spec.UnhealthyPodEvictionPolicy == policyv1.AlwaysAllow,
	}
	if c := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition); c != nil && c.Status == metav1.ConditionFalse {
		b.zeroSince = c.LastTransitionTime.UTC()
		if c.Reason == policyv1.SyncFailedReason { // The rest of the status then stays as it was.
			b.atZero = true
			b.SyncFailure = keep(strings.TrimSuffix(c.Reason+": "+c.Message, ": "))
		}
	}
	for _, reference := range budget.OwnerReferences {
		if owner := ownerOf(reference); owner.IsCustom() {
			b.Operator = owner
		}
	}
	b.setSelector(spec.Selector)
	b.product = productOfBudget(b, budget.Annotations)
	if b.product != nil && b.product.fate == switchesOver {
		b.Database = b.demandedLabels()[postgresCluster]
	}
	return b
}

// setSelector takes an absent or invalid selector to match nothing, as the eviction endpoint does.
func (b *PDB) setSelector(spec *metav1.LabelSelector) {
	if spec == nil {
		return
	}
	if termsOf(spec) > maxSelectorTerms {
		b.selectorTooLarge = true
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(spec)
	if err != nil {
		return
	}
	b.selector = selector
	b.Selector = selector.String()
}

func (b *PDB) requirements() labels.Requirements {
	requirements, _ := b.selector.Requirements()
	return requirements
}

// demandedLabels returns the labels to which the budget's selector gives one value.
func (b *PDB) demandedLabels() labels.Set {
	demanded := labels.Set{}
	if b.selector == nil {
		return demanded
	}
	for _, requirement := range b.requirements() {
		if value, exact := b.selector.RequiresExactMatch(requirement.Key()); exact {
			demanded[requirement.Key()] = value
		}
	}
	return demanded
}

// AllowsDisruptionAt reports whether the budget would allow an eviction if its workload had that many healthy replicas.
func (b *PDB) AllowsDisruptionAt(replicas int) bool {
	needed, err := intstr.GetScaledValueFromIntOrPercent(b.MinAvailable, replicas, true)
	return err == nil && needed < replicas // A maxUnavailable that allows nothing does so at any size.
}

// countsPods reports whether expected is the number of selected pods. Otherwise it is the scale of their controllers.
func (b *PDB) countsPods() bool { return b.MinAvailable != nil && b.MinAvailable.Type == intstr.Int }

// mayHoldPods reports whether the budget refuses evictions, as far as can be told without its pods.
func (b *PDB) mayHoldPods() bool {
	selectsNothing := b.selector == nil || (b.countsPods() && b.expected == 0 && b.SyncFailure == "")
	return b.atZero && !selectsNothing
}

// holds reports whether the budget, being at zero, refuses to evict a running pod.
func (b *PDB) holds(pod *Pod) bool {
	// A pod that is not ready may go if the budget says so, or if the budget has enough healthy pods without it.
	hasEnoughWithout := b.desired > 0 && b.Healthy >= b.desired
	return pod.ready || (!b.evictsUnhealthy && !hasEnoughWithout)
}

// capacity returns how many healthy pods the budget would count if all were well.
func (b *PDB) capacity(pods []*Pod) int {
	live := count(pods, (*Pod).isLive)
	switch {
	case b.product == controlPlaneGuard: // A cordoned node has no guard pod, and gets one back afterwards.
		return b.desired + 1
	case b.countsPods():
		gone := len(pods) - live // The controller counts these too, although they will never be healthy.
		return max(live, b.expected-gone)
	default:
		return max(live, b.expected)
	}
}

// causeAt tells why a budget is at zero, if its workload should have that many pods.
func (b *PDB) causeAt(capacity int) Cause {
	switch {
	case b.SyncFailure != "" || b.expected == 0:
		return Uncountable
	case b.desired >= capacity:
		return NoDisruptionsAllowed
	default:
		return AtLimit
	}
}
