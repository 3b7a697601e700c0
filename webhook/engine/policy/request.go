package policy

import (
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Caller tells how far a review can be believed. Any pod can send one, but few know the ClusterVersion's UID.
type Caller int

// The callers.
const (
	UnverifiedCaller   Caller = iota // the review lacks the ClusterVersion's UID
	UnverifiableCaller               // the guard has not been able to read that UID
	VerifiedCaller                   // the review has it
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

// statedUpdate returns the update as the match conditions see it. They cannot name an image, so its target is the stated version or none.
func (r *Request) statedUpdate() update.Update {
	u := update.Update{Stored: r.Stored, Current: update.Current(r.Stored)}
	if r.Spec.DesiredUpdate != nil {
		u.Target, _ = release.Parse(r.Spec.DesiredUpdate.Version) // One that does not parse is no target.
	}
	return u
}

// goesForward reports whether an update is known not to go back.
func goesForward(u update.Update) bool {
	return !u.Current.IsZero() && !u.Target.IsZero() && !u.GoesBack()
}

// statesPatch reports whether the write states a version in the current minor that is no older than the current one.
func (r *Request) statesPatch() bool {
	u := r.statedUpdate()
	return goesForward(u) && u.Target.Minor() == u.Current.Minor()
}

// overridesAll reports whether the write carries a whole override of all rules for its own target.
// One that does not name the release that it is from must be known not to go back, unless there is no release to go back from.
func (r *Request) overridesAll() bool {
	if r.Spec.DesiredUpdate == nil {
		return false
	}
	override := r.override()
	waived, _ := override.Waives(*r.Spec.DesiredUpdate)
	if len(waived) == 0 || !override.CoversAll() {
		return false
	}
	if override.from != "" {
		return !r.overrideHasLapsed()
	}
	u := r.statedUpdate()
	return u.Current.IsZero() || goesForward(u)
}

func (r *Request) override() Override { return OverrideIn(r.Annotations) }

// overrideHasLapsed reports whether the override names the release that it is from, and the cluster is on another.
func (r *Request) overrideHasLapsed() bool {
	from := r.override().from
	return from != "" && strings.TrimSpace(from) != update.Current(r.Stored).String()
}

// Update names the target of a write that asks for an update.
func (r *Request) Update() update.Update {
	u := update.New(*r.Spec.DesiredUpdate, r.Stored, r.Signatures)
	u.At = r.Time
	u.ChangesGraph = r.Spec.Channel != r.Stored.Spec.Channel || r.Spec.Upstream != r.Stored.Spec.Upstream
	return u
}
