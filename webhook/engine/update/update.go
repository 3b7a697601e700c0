// Package update names the target of a request, and says which updates are likely to come.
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

// Phase is where an update stands. Each is a bit, so that a rule can name several.
type Phase int

const (
	// Requested is an update that someone asks for, or might.
	Requested Phase = 1 << iota
	// InProgress is the update to Current, which has already begun.
	InProgress
	// LaterHop is a later hop of a plan. Current is then what the hop before it reaches.
	LaterHop
)

// Update is a request to update, read against the ClusterVersion as it was stored before the request.
type Update struct {
	Request configv1.Update
	Stored  *configv1.ClusterVersion
	// Current is zero if the cluster reports no version.
	Current release.Version
	// Target is zero if it cannot be named. Doubt then says why; otherwise NamedBy says how it was.
	Target       release.Version
	NamedBy      Source
	ResolveError ResolveError
	// Architecture is what the requested image states, if it does.
	Architecture string
	Phase        Phase
	// At is when the request is made. It is zero for an update that is judged for no particular time.
	At time.Time
	// ChangesGraph is set if the same write changes the channel or the update service, so that the stored offers say nothing of it.
	ChangesGraph bool
	// NoneAllowed is set if the target is a minor in general because the policy allows none of its releases on offer.
	NoneAllowed bool
	// AnyMinor is set for an update that has no target, and stands for whichever minor update comes next.
	AnyMinor bool
}

// New names the target of a request. It asks for signatures only for a digest that the status does not know.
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
	return u.withinTrain()
}

// Current returns the release that the cluster is on, or on its way to. It is zero if there is none.
func Current(cv *configv1.ClusterVersion) release.Version {
	version := cv.Status.Desired.Version
	for _, entry := range cv.Status.History {
		version = cmp.Or(version, entry.Version)
	}
	current, _ := release.Parse(version)
	return current
}

// IsMinor reports whether the update goes to a later minor. With no current version, any update may.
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

// Name returns the target as it should be shown, whether or not it could be named.
func (u Update) Name() string {
	return text.Clip(text.Line(cmp.Or(u.Target.String(), u.Requested())), maxShownBytes)
}

// Condition returns one of the cluster's conditions if it has that status, or else nil.
func (u Update) Condition(which configv1.ClusterStatusConditionType, status configv1.ConditionStatus) *configv1.ClusterOperatorStatusCondition {
	if c := cluster.FindCondition(u.Stored.Status.Conditions, which); c != nil && c.Status == status {
		return c
	}
	return nil
}

// StartsNothing reports whether the request asks for just the release that the cluster has already taken up.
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
	return slices.ContainsFunc(u.Stored.Status.AvailableUpdates, func(offered configv1.Release) bool { return offered.Version == version })
}

// GoesBack reports whether the target is older than the current release. OKD's builds and nightlies of one x.y.z do not
// sort by age, so there the history decides. Leaving such a build before its update has completed is a retreat.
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

// withinTrain forgets the target of a minor update into an unknown major, whose limits could be anything.
func (u Update) withinTrain() Update {
	if u.IsMinor() && !u.Target.Minor().IsKnown() {
		u.ResolveError = ResolveError{Kind: UnknownMajor, Version: u.Target.String()}
		u.Target = release.Version{}
		u.NamedBy = ""
	}
	return u
}
