// Package update determines the version that a request asks for, and lists the updates that are likely to happen next.
package update

import (
	"cmp"
	"slices"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/utils/ptr"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// maxShownBytes is more than any valid image reference needs.
const maxShownBytes = 512

// Phase says how far an update has progressed. Each phase is a bit, so that a rule can name several phases.
type Phase int

const (
	// Requested is an update that someone requests, or might request.
	Requested Phase = 1 << iota
	// InProgress is the update to Current, which has already started.
	InProgress
	// LaterHop is a later hop of a plan. Current is then the target of the previous hop.
	LaterHop
)

// Update is a request to update, read against the ClusterVersion as it was stored before the request.
type Update struct {
	Request configv1.Update
	Stored  *configv1.ClusterVersion
	// Current is zero if the cluster reports no version.
	Current release.Version
	// Target is zero if its version cannot be determined, and ResolveError then says why.
	// Otherwise, NamedBy says where the version came from.
	Target       release.Version
	NamedBy      Source
	ResolveError ResolveError
	// Architecture is the architecture that the requested image states. It may be empty.
	Architecture string
	Phase        Phase
	// At is when the request is made. It is zero for an update that is judged for no particular time.
	At time.Time
	// ChangesGraph is set if the same write changes the channel or the update service.
	// The available updates in the status then do not apply to the request.
	ChangesGraph bool
	// NoneAllowed is set if the target is a minor version in general because the policy allows none of its available releases.
	NoneAllowed bool
	// AnyMinor is set for an update that has no target, and stands for whichever minor update comes next.
	AnyMinor bool
	// Risks are the known risks that may apply to the cluster, according to update graphs that the user gave.
	Risks []Risk
	// Pending is the stored request, if the cluster has not accepted it. It is set only in the phase InProgress.
	Pending *Update
}

// New determines the target of a request. It asks for signatures only for a digest that the status does not know.
func New(request configv1.Update, stored *configv1.ClusterVersion, signatures Signatures) Update {
	u := Update{Phase: Requested, Request: request, Stored: stored, Current: Current(stored)}
	if request.Image != "" {
		signatures = sync.OnceValues(signatures)
		u.Architecture = architectureOfImage(request.Image, &stored.Status, signatures)
	}
	if request.Version != "" {
		u.useStatedVersion()
	} else {
		u.nameImage(signatures)
	}
	return u.withKnownMajor()
}

// AsLaterHop returns the update as it will be requested when the cluster has reached another release.
func (u Update) AsLaterHop(from release.Version) Update {
	u.Phase, u.Current = LaterHop, from
	return u
}

// Current returns the release that the cluster runs or is updating to. It is zero if there is none.
func Current(cv *configv1.ClusterVersion) release.Version {
	version := cv.Status.Desired.Version
	for _, entry := range cv.Status.History {
		version = cmp.Or(version, entry.Version)
	}
	current, _ := release.Parse(version)
	return current
}

// IsMinor reports whether the update goes to a later minor. If the current version is not known, it assumes so.
func (u Update) IsMinor() bool {
	if u.AnyMinor {
		return true
	}
	return !u.Target.IsZero() && (u.Current.IsZero() || u.Current.Minor().Before(u.Target.Minor()))
}

// IsPatch reports whether the update is known not to go to a later minor.
func (u Update) IsPatch() bool { return !u.Target.IsZero() && !u.IsMinor() }

// Requested returns what the request asks for, exactly: its version, or else its image.
func (u Update) Requested() string { return cmp.Or(u.Request.Version, u.Request.Image) }

// Name returns the target as it should be shown, even if its version is not known.
func (u Update) Name() string {
	return text.Clip(cmp.Or(u.Target.String(), u.Requested()), maxShownBytes)
}

// Condition returns one of the cluster's conditions if it has that status, or else nil.
func (u Update) Condition(which configv1.ClusterStatusConditionType, status configv1.ConditionStatus) *configv1.ClusterOperatorStatusCondition {
	if c := cluster.FindCondition(u.Stored.Status.Conditions, which); c != nil && c.Status == status {
		return c
	}
	return nil
}

// StartsNothing reports whether the request asks only for the release that the cluster has already accepted.
func (u Update) StartsNothing() bool {
	keepsArchitecture := u.Request.Architecture == "" || u.Request.Architecture == u.StoredRequest().Architecture
	return keepsArchitecture && isAccepted(&u.Request, &u.Stored.Status)
}

// StoredRequest returns the request that this one replaces. It is empty if there is none.
func (u Update) StoredRequest() configv1.Update {
	return ptr.Deref(u.Stored.Spec.DesiredUpdate, configv1.Update{})
}

// IsUnfinished reports whether the cluster has yet to complete its current release.
func (u Update) IsUnfinished() bool {
	history := u.Stored.Status.History
	return len(history) > 0 && history[0].State != configv1.CompletedUpdate
}

// LastCompleted returns the newest release that the cluster has completed. It is zero if there is none.
func (u Update) LastCompleted() release.Version {
	for _, entry := range u.Stored.Status.History {
		if entry.State != configv1.CompletedUpdate {
			continue
		}
		if version, err := release.Parse(entry.Version); err == nil {
			return version
		}
	}
	return release.Version{}
}

// IsRecommended reports whether the cluster lists the version as a recommended update.
func (u Update) IsRecommended() bool {
	version := cmp.Or(u.Request.Version, u.Target.String())
	return slices.ContainsFunc(u.Stored.Status.AvailableUpdates, func(available configv1.Release) bool { return available.Version == version })
}

// GoesBack reports whether the target is older than the current release. If the names of two builds of one x.y.z
// do not show their order, the history decides. Leaving one of these builds before its update has completed is allowed.
func (u Update) GoesBack() bool {
	history := u.Stored.Status.History
	switch {
	case u.Target.IsZero() || u.Current.Before(u.Target):
		return false
	case u.Target.Before(u.Current):
		return true
	case u.Target == u.Current || u.IsUnfinished():
		return false
	default:
		// The target is older if the cluster ran it first. The history has its newest entry first.
		for _, entry := range slices.Backward(history) {
			if entry.Version == u.Target.String() || entry.Version == u.Current.String() {
				return entry.Version == u.Target.String()
			}
		}
		return false
	}
}

// withKnownMajor clears the target of a minor update to an unknown major version, because its limits are not known.
func (u Update) withKnownMajor() Update {
	if u.IsMinor() && !u.Target.Minor().IsKnown() {
		u.ResolveError = ResolveError{Kind: UnknownMajor, Version: u.Target.String()}
		u.Target = release.Version{}
		u.NamedBy = ""
	}
	return u
}
