// Package view keeps the running guard's view of the cluster current, and knows when it is not.
//
// It does not use controller-runtime's cache, which would hold whole objects, would not start
// while an API or a right is missing, and cannot tell when a watch has stopped bringing changes.
package view

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

const (
	// readyAfter is when the guard takes requests even without a view, since only then can it explain itself.
	readyAfter = 30 * time.Second
	// buildPause is the least time between two snapshots that are built in the background.
	buildPause = 50 * time.Millisecond
	// maxLag is how old a snapshot may be for a request to use it without looking for changes.
	// It is longer than buildPause, so that on a busy cluster no request has to build one.
	maxLag = 250 * time.Millisecond
)

// View is what the running guard knows of the cluster.
type View struct {
	feeds        *feeds
	fallbackMode v1alpha1.Mode
	// judged are the kinds that go into a snapshot.
	judged []*kind.Resource
	ready  atomic.Bool
	builds atomic.Uint64

	policyMu sync.Mutex
	policy   *policy.Policy
	// stored is the object that policy was last compared with, and spec is what it was parsed from.
	stored *v1alpha1.UpgradePolicy
	spec   *v1alpha1.UpgradePolicySpec

	// buildMu lets one snapshot be built at a time.
	buildMu sync.Mutex
	latest  atomic.Pointer[built]
}

// built is a snapshot, the policy that it was built with, and when it was last known to show all changes.
type built struct {
	policy   *policy.Policy
	snapshot *cluster.Snapshot
	asOf     time.Time
}

// New returns a view that is empty until it is started.
func New(source Source, fallbackMode v1alpha1.Mode, intervals Intervals) *View {
	v := &View{
		feeds:        newFeeds(source, intervals),
		fallbackMode: fallbackMode,
		judged:       rules.Kinds(),
		policy:       policy.Unread(fallbackMode),
	}
	v.latest.Store(&built{})
	return v
}

// Start reads the cluster until ctx ends.
func (v *View) Start(ctx context.Context) error {
	giveUp := time.AfterFunc(v.feeds.intervals.ready, func() { v.ready.Store(true) })
	defer giveUp.Stop()
	for {
		v.feeds.runOnly(ctx, v.wanted())
		if v.ready.Load() {
			v.build()
			sleep(ctx, buildPause)
		} else if v.hasReadAll() {
			v.ready.Store(true)
			debug.FreeOSMemory() // The runtime would take minutes to return what the first lists needed.
		}
		select {
		case <-ctx.Done():
			return nil
		case <-v.feeds.changes:
		}
	}
}

// wanted returns the kinds to read. It waits for the first answer about the policy, which may disable the rules that need the rest.
func (v *View) wanted() []*kind.Resource {
	if !v.feeds.haveAnswers(cluster.PolicyKind.Resource) {
		return slices.Concat(serverKinds, rules.KindsOf(nil))
	}
	return slices.Concat(serverKinds, v.currentPolicy().Kinds())
}

func (v *View) hasReadAll() bool {
	if !v.feeds.haveAnswers(cluster.PolicyKind.Resource) || !v.feeds.haveAnswers(v.wanted()...) {
		return false
	}
	v.build()
	return !v.IsStale()
}

// Ready is nil once the cluster has been read, or readyAfter has passed. It stays so: an unready pod could explain nothing.
func (v *View) Ready() error {
	if !v.ready.Load() {
		return errors.New("the cluster has not been read yet")
	}
	return nil
}

// IsStale reports whether the guard lacks a current view of the ClusterVersion, or of a kind that a rule that can block needs.
func (v *View) IsStale() bool {
	pol, snapshot := v.View()
	return pol.IsStale(snapshot) || v.Coverage(cluster.VersionKind.Resource).Extent == kind.Stale
}

// View returns the last known policy, and a snapshot that shows every change that is older than maxLag.
func (v *View) View() (*policy.Policy, *cluster.Snapshot) {
	latest := v.latest.Load()
	if latest.policy != v.currentPolicy() || time.Since(latest.asOf) >= maxLag {
		latest = v.build()
	}
	return latest.policy, latest.snapshot
}

// build brings the snapshot up to date. It does no work unless something that the rules read has changed.
func (v *View) build() *built {
	v.buildMu.Lock()
	defer v.buildMu.Unlock()
	before := v.latest.Load()
	now := time.Now()
	after := &built{policy: v.currentPolicy(), snapshot: before.snapshot, asOf: now}
	objects := v.objects()
	if after.policy != before.policy {
		after.snapshot = after.policy.Snapshot(objects, now)
	} else if !maps.Equal(objects.Listings, before.snapshot.Listings) || before.snapshot.Outdated(now) {
		after.snapshot = before.snapshot.Next(objects, now)
	}
	if after.snapshot != before.snapshot {
		v.builds.Add(1)
	}
	v.latest.Store(after)
	return after
}

func (v *View) objects() cluster.Objects {
	listings := make(kind.Listings, len(v.judged))
	for _, resource := range v.judged {
		listings[resource] = v.feeds.of(resource).listing()
	}
	// Of the policy a snapshot needs only the coverage. The object itself changes with each write of its status.
	listings[cluster.PolicyKind.Resource] = kind.Listing{Coverage: listings[cluster.PolicyKind.Resource].Coverage}
	// A cluster's topology never changes, so it holds even if it is stale.
	listings[cluster.InfrastructureKind.Resource] = v.feeds.of(cluster.InfrastructureKind.Resource).lastKnown()
	return cluster.Objects{Listings: listings}
}

// currentPolicy returns the last known policy. It is the same pointer for as long as the spec is the same.
func (v *View) currentPolicy() *policy.Policy {
	v.policyMu.Lock()
	defer v.policyMu.Unlock()
	listed, _ := v.feeds.of(cluster.PolicyKind.Resource).state()
	stored := LastKnown(v, cluster.PolicyKind)
	if !listed || (v.spec != nil && stored == v.stored) {
		return v.policy
	}
	v.stored = stored
	spec := &v1alpha1.UpgradePolicySpec{}
	if stored != nil {
		spec = &stored.Spec
	}
	if !reflect.DeepEqual(spec, v.spec) {
		v.spec = spec
		v.policy = policy.New(*spec, v.fallbackMode)
	}
	return v.policy
}

// Builds counts the snapshots that have been built.
func (v *View) Builds() uint64 { return v.builds.Load() }

// Mode returns the last known global mode.
func (v *View) Mode() v1alpha1.Mode { return v.currentPolicy().Mode }

// IsWatched reports whether uid is that of the cluster's ClusterVersion.
func (v *View) IsWatched(uid types.UID) bool {
	cv := LastKnown(v, cluster.VersionKind)
	return cv != nil && cv.UID == uid
}

// KnowsUID reports whether the ClusterVersion has been read.
func (v *View) KnowsUID() bool { return LastKnown(v, cluster.VersionKind) != nil }

// Coverage tells whether the view of a kind is current.
func (v *View) Coverage(resource *kind.Resource) kind.Coverage {
	return v.feeds.of(resource).listing().Coverage
}

// LastKnown returns the one object of a kind that is declared with a name, however stale, or else the zero value.
func LastKnown[T any](v *View, of kind.Typed[T]) T {
	var value T
	if values := of.InListing(v.feeds.of(of.Resource).lastKnown()); len(values) > 0 {
		value = values[0]
	}
	return value
}
