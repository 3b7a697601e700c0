package policy

import (
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// Caller tells how far a review can be believed. Any pod can send one, but few know the ClusterVersion's UID.
type Caller int

// The callers.
const (
	Stranger   Caller = iota // the review lacks the ClusterVersion's UID
	Unverified               // the guard has not been able to read that UID
	Verified                 // the review has it
)

// Request is a write to the ClusterVersion.
type Request struct {
	// Stored is the ClusterVersion before the write. The status in the write is never read: anyone could have made it up.
	Stored *configv1.ClusterVersion
	// Spec and Annotations are what the write would store.
	Spec        configv1.ClusterVersionSpec
	Annotations map[string]string
	User        string
	Time        time.Time
	Caller      Caller

	// These two cost an API call, so they are called only if the answer matters, and never for a stranger.
	Signatures  update.Signatures
	MayOverride func() (bool, error)
}

// AsksForUpdate reports whether the write sets a new target, or changes how the cluster is to get there.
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
// It mirrors the match conditions of the repair entry, and an end-to-end test holds the two equal.
func (r *Request) FailsOpen(mayOverride bool) bool {
	patch := r.statesPatch()
	return (patch && !r.WritesOverride()) || ((patch || r.overridesAll() || !r.AsksForUpdate()) && mayOverride)
}

// statesPatch reports whether the write states a version in the current minor.
func (r *Request) statesPatch() bool {
	current := update.Current(r.Stored)
	return r.Spec.DesiredUpdate != nil && !current.IsZero() && strings.HasPrefix(r.Spec.DesiredUpdate.Version, current.Minor().String()+".")
}

// overridesAll reports whether the write carries a whole override of all rules for its own target.
func (r *Request) overridesAll() bool {
	if r.Spec.DesiredUpdate == nil {
		return false
	}
	waived, _ := r.override().Waives(*r.Spec.DesiredUpdate)
	return len(waived) > 0 && !r.overrideHasLapsed() && r.override().CoversAll()
}

func (r *Request) override() Override { return OverrideIn(r.Annotations) }

// overrideHasLapsed reports whether the override names the release that it is from, and the cluster is on another.
func (r *Request) overrideHasLapsed() bool {
	from := r.override().from
	return from != "" && strings.TrimSpace(from) != update.Current(r.Stored).String()
}

// update names the target of the write.
func (r *Request) update() update.Update {
	u := update.New(*r.Spec.DesiredUpdate, r.Stored, r.Signatures)
	u.At = r.Time
	u.ChangesGraph = r.Spec.Channel != r.Stored.Spec.Channel || r.Spec.Upstream != r.Stored.Spec.Upstream
	return u
}

// overridePredatesRelease reports whether the override was last written before the update to the current release began.
func (r *Request) overridePredatesRelease() bool {
	var written time.Time
	for _, entry := range r.Stored.ManagedFields {
		if entry.Time != nil && entry.Time.After(written) && strings.Contains(entry.FieldsV1.GetRawString(), v1alpha1.OverrideAnnotation) {
			written = entry.Time.Time
		}
	}
	history := r.Stored.Status.History
	return !r.WritesOverride() && !written.IsZero() && len(history) > 0 && written.Before(history[0].StartedTime.Time)
}
