package policy

import (
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Caller says whether a review is known to come from the API server. Any pod can send a review to the webhook.
type Caller int

// These are the callers.
const (
	UnverifiedCaller   Caller = iota // The old object of the review is not the ClusterVersion of the cluster.
	UnverifiableCaller               // The guard could not read the ClusterVersion to compare it.
	VerifiedCaller                   // The old object equals a ClusterVersion that the guard has recently read.
)

// Request is a write to the ClusterVersion.
type Request struct {
	// Stored is the ClusterVersion before the write. The status in the write is never read, because the user controls it.
	Stored *configv1.ClusterVersion
	// Spec and Annotations are what the write would store.
	Spec        configv1.ClusterVersionSpec
	Annotations map[string]string
	User        string
	Time        time.Time
	Caller      Caller
	// ManagedFields are the managed fields that the write would store.
	ManagedFields []metav1.ManagedFieldsEntry

	// These functions make an API call. They are called only if the answer matters, and never for an unverified caller.
	Signatures  update.Signatures
	MayOverride func() (bool, error)
	// StoredPolicy returns the policy as it is at this moment, or nil if there is none.
	StoredPolicy func() (*v1alpha1.UpgradePolicy, error)
}

// AsksForUpdate reports whether the write sets a new target, or changes how the cluster should update to the target.
func (r *Request) AsksForUpdate() bool {
	now := r.Spec.DesiredUpdate
	before := r.Stored.Spec.DesiredUpdate
	if now == nil || (now.Version == "" && now.Image == "") {
		return false
	}
	return before == nil || now.Version != before.Version || now.Image != before.Image ||
		now.Architecture != before.Architecture || now.Force != before.Force || now.Mode != before.Mode
}

// WritesOverride reports whether the write sets or changes an override.
func (r *Request) WritesOverride() bool {
	return r.override().WrittenOver(OverrideIn(r.Stored.Annotations))
}

// FailsOpen reports whether the enforce profile lets the write pass when the call to the guard fails.
// It mirrors the match conditions of the repair entry, and an end-to-end test checks that the two agree.
func (r *Request) FailsOpen(mayOverride bool) bool {
	patch := r.statesPatch()
	return (patch && !r.WritesOverride()) || ((patch || r.overridesAll() || !r.AsksForUpdate()) && mayOverride)
}

// statedUpdate returns the update as the match conditions see it. They cannot determine the version of an image,
// so the target is the stated version, or zero.
func (r *Request) statedUpdate() update.Update {
	u := update.Update{Stored: r.Stored, Current: update.Current(r.Stored)}
	if r.Spec.DesiredUpdate != nil {
		u.Target, _ = release.Parse(r.Spec.DesiredUpdate.Version) // A version that does not parse leaves the target zero.
	}
	return u
}

// goesForward reports whether an update is known not to be a downgrade.
func goesForward(u update.Update) bool {
	return !u.Current.IsZero() && !u.Target.IsZero() && !u.GoesBack()
}

// statesPatch reports whether the write states a version in the current minor that is no older than the current one.
func (r *Request) statesPatch() bool {
	u := r.statedUpdate()
	return goesForward(u) && u.Target.Minor() == u.Current.Minor()
}

// overridesAll reports whether the write has a complete override of all rules for its own target.
// Without override-from, the update must also be known not to be a downgrade, unless the cluster has no current version.
func (r *Request) overridesAll() bool {
	if r.Spec.DesiredUpdate == nil {
		return false
	}
	override := r.override()
	waived, _ := override.Waives(*r.Spec.DesiredUpdate)
	if len(waived) == 0 || !override.CoversAll() {
		return false
	}
	if override.From != "" {
		return !r.overrideHasExpired()
	}
	u := r.statedUpdate()
	return u.Current.IsZero() || goesForward(u)
}

func (r *Request) override() Override { return OverrideIn(r.Annotations) }

// overrideHasExpired reports whether override-from is set and is not the current release of the cluster.
func (r *Request) overrideHasExpired() bool {
	from := r.override().From
	return from != "" && strings.TrimSpace(from) != update.Current(r.Stored).String()
}

// Update determines the target of a write that asks for an update.
func (r *Request) Update() update.Update {
	u := update.New(*r.Spec.DesiredUpdate, r.Stored, r.Signatures)
	u.At = r.Time
	u.ChangesGraph = r.Spec.Channel != r.Stored.Spec.Channel || r.Spec.Upstream != r.Stored.Spec.Upstream
	return u
}
