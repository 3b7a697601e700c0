// Package view maintains the guard's cached view of the cluster, and detects when that view is stale.
//
// It does not use the cache of controller-runtime. That cache holds complete objects, does not start while an API or a
// permission is missing, and cannot detect a watch that has stopped delivering events.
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

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

const (
	// readyAfter is how long after startup the guard reports ready even if it could not read the cluster. The guard must
	// receive requests to be able to tell users what is wrong.
	readyAfter = 30 * time.Second
	// refreshInterval is how often the view checks for changes that time alone causes, such as data that has become stale.
	refreshInterval = 250 * time.Millisecond
	// maxSnapshotAge is the age at which a snapshot is no longer used. Only a guard that was frozen or has no CPU reaches it.
	maxSnapshotAge = staleMargin
)

// View is the guard's cache of the cluster's objects and of the policy.
type View struct {
	reflectors   *reflectorSet
	fallbackMode v1alpha1.Mode
	// ruleKinds are the kinds that the rules read. A snapshot is built from them.
	ruleKinds []*kind.Resource
	ready     atomic.Bool
	builds    atomic.Uint64

	policyMu sync.Mutex
	policy   *policy.Policy
	// stored is the UpgradePolicy that was last checked for changes. spec is the spec from which policy was parsed.
	stored *v1alpha1.UpgradePolicy
	spec   *v1alpha1.UpgradePolicySpec

	// buildMu ensures that only one snapshot is built at a time.
	buildMu sync.Mutex
	latest  atomic.Pointer[cachedSnapshot]
}

// cachedSnapshot is a snapshot and the policy that it was built with. asOf is when the snapshot was last known to
// include all changes.
type cachedSnapshot struct {
	policy   *policy.Policy
	snapshot *cluster.Snapshot
	asOf     time.Time
}

// New returns a view that is empty until it is started.
func New(source Source, fallbackMode v1alpha1.Mode, intervals Intervals) *View {
	v := &View{
		reflectors:   newReflectorSet(source, intervals, Kinds(), asDeclared),
		fallbackMode: fallbackMode,
		ruleKinds:    rules.Kinds(),
		policy:       policy.Unread(fallbackMode),
	}
	v.latest.Store(&cachedSnapshot{})
	v.build()
	return v
}

// Start reads the cluster until ctx ends.
func (v *View) Start(ctx context.Context) error {
	readyTimer := time.AfterFunc(v.reflectors.intervals.ready, func() { v.ready.Store(true) })
	defer readyTimer.Stop()
	refresh := time.NewTicker(refreshInterval)
	defer refresh.Stop()
	var pace pacer
	for {
		v.reflectors.runOnly(ctx, v.wanted())
		started := time.Now()
		v.build()
		pause := pace.pauseAfter(time.Since(started), time.Now())
		if !v.ready.Load() && v.hasReadAll() {
			v.ready.Store(true)
			pace = pacer{}       // The first read does not slow down later snapshots.
			debug.FreeOSMemory() // The runtime would take minutes to release the memory of the initial lists.
		}
		sleep(ctx, pause)
		select {
		case <-ctx.Done():
			return nil
		case <-v.reflectors.changes:
		case <-refresh.C:
		}
	}
}

// wanted returns the kinds to read. The kinds that only some rules need are not read until the first attempt to list the
// policy has finished, because the policy may disable those rules.
func (v *View) wanted() []*kind.Resource {
	if !v.reflectors.haveTriedList(cluster.PolicyKind.Resource) {
		return slices.Concat(serverKinds, rules.KindsOf(nil))
	}
	return slices.Concat(serverKinds, v.currentPolicy().Kinds())
}

func (v *View) hasReadAll() bool {
	if !v.reflectors.haveTriedList(cluster.PolicyKind.Resource) || !v.reflectors.haveTriedList(v.wanted()...) {
		return false
	}
	v.build()
	return !v.IsStale()
}

// Ready returns nil once the cluster has been read or readyAfter has passed. The view never becomes unready again,
// because a pod that receives no requests cannot tell users what is wrong.
func (v *View) Ready() error {
	if !v.ready.Load() {
		return errors.New("the cluster has not been read yet")
	}
	return nil
}

// IsStale reports whether the cached data is stale for the ClusterVersion, or for any kind that a blocking rule needs.
func (v *View) IsStale() bool {
	pol, snapshot := v.View()
	return pol.IsStale(snapshot) || v.Coverage(cluster.VersionKind.Resource).Extent == kind.Stale
}

// View returns the latest snapshot and the policy that it was built with. It never waits for a snapshot to be built.
func (v *View) View() (*policy.Policy, *cluster.Snapshot) {
	latest := v.latest.Load()
	if time.Since(latest.asOf) >= maxSnapshotAge {
		return latest.policy, latest.policy.Snapshot(v.staleObjects(), time.Now())
	}
	return latest.policy, latest.snapshot
}

// ViewWithCurrentPolicy is like View, but waits for a new snapshot if the policy has changed.
func (v *View) ViewWithCurrentPolicy() (*policy.Policy, *cluster.Snapshot) {
	if v.latest.Load().policy != v.currentPolicy() {
		v.build()
	}
	return v.View()
}

// build brings the snapshot up to date. It does no work unless something that the rules read has changed.
func (v *View) build() *cachedSnapshot {
	v.buildMu.Lock()
	defer v.buildMu.Unlock()
	before := v.latest.Load()
	now := time.Now()
	after := &cachedSnapshot{policy: v.currentPolicy(), snapshot: before.snapshot, asOf: now}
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
	listings := make(kind.Listings, len(v.ruleKinds))
	for _, resource := range v.ruleKinds {
		listings[resource] = v.reflectors.of(resource).listing()
	}
	// A snapshot needs only the coverage of the policy. The object is left out because it changes with every status update.
	listings[cluster.PolicyKind.Resource] = kind.Listing{Coverage: listings[cluster.PolicyKind.Resource].Coverage}
	// The topology of a cluster never changes, so stale data is still correct.
	listings[cluster.InfrastructureKind.Resource] = v.reflectors.of(cluster.InfrastructureKind.Resource).lastKnown()
	return cluster.Objects{Listings: listings}
}

// staleObjects returns listings in which every kind is stale. A snapshot of them takes no time to build.
func (v *View) staleObjects() cluster.Objects {
	listings := make(kind.Listings, len(v.ruleKinds))
	for _, resource := range v.ruleKinds {
		listings[resource] = kind.Listing{Coverage: kind.Coverage{Extent: kind.Stale, Why: "the cached data is stale: upgrade-guard was paused or is short of CPU"}}
	}
	listings[cluster.InfrastructureKind.Resource] = v.reflectors.of(cluster.InfrastructureKind.Resource).lastKnown()
	return cluster.Objects{Listings: listings}
}

// currentPolicy returns the last known policy. It returns the same pointer until the spec changes.
func (v *View) currentPolicy() *policy.Policy {
	v.policyMu.Lock()
	defer v.policyMu.Unlock()
	listed, _ := v.reflectors.of(cluster.PolicyKind.Resource).state()
	stored := LastKnown(v, cluster.PolicyKind)
	if !listed || (v.spec != nil && stored == v.stored) {
		return v.policy
	}
	v.stored = stored
	spec := &v1alpha1.UpgradePolicySpec{}
	var generation int64
	if stored != nil {
		spec, generation = &stored.Spec, stored.Generation
	}
	if !reflect.DeepEqual(spec, v.spec) || generation != v.policy.Generation {
		v.spec = spec
		v.policy = policy.New(*spec, v.fallbackMode)
		v.policy.Generation = generation
	}
	return v.policy
}

// Builds returns the number of snapshots that have been built.
func (v *View) Builds() uint64 { return v.builds.Load() }

// Mode returns the last known global mode.
func (v *View) Mode() v1alpha1.Mode { return v.currentPolicy().Mode }

// Coverage reports whether the cached data of a kind is current.
func (v *View) Coverage(resource *kind.Resource) kind.Coverage {
	return v.reflectors.of(resource).listing().Coverage
}

// LastKnown returns the single object of a kind that is declared with an object name, even if the object is stale. It
// returns the zero value if there is no such object.
func LastKnown[T any](v *View, of kind.Typed[T]) T {
	var value T
	if values := of.InListing(v.reflectors.of(of.Resource).lastKnown()); len(values) > 0 {
		value = values[0]
	}
	return value
}
