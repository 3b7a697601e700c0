// Package view keeps the running guard's view of the cluster current, and knows when it is not.
//
// It does not use controller-runtime's cache, which would hold whole objects, would not start
// while an API or a right is missing, and cannot tell when a watch has stopped bringing changes.
package view

import (
	"context"
	"errors"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
)

const (
	// readyAfter is when the guard takes requests even without a view, since only then can it explain itself.
	readyAfter = 30 * time.Second
	// trackInterval is the least time between two looks at which feeds should run.
	trackInterval = 100 * time.Millisecond
)

// View is what the running guard knows of the cluster.
type View struct {
	fallbackMode v1alpha1.Mode
	trackers     map[*cluster.Resource]*tracker
	// always are the kinds that are read whatever the policy says, and judged those that go into a snapshot.
	always, judged []*cluster.Resource
	changes        chan struct{}
	ready          atomic.Bool
	builds         atomic.Uint64

	mu             sync.Mutex
	policy         *policy.Policy
	policyRevision uint64
	policySource   policySource
	snapshot       *cluster.Snapshot
	builtFrom      uint64
}

// policySource is all of the stored policy that a snapshot depends on. Its status changes far more often.
type policySource struct {
	spec     v1alpha1.UpgradePolicySpec
	coverage cluster.Coverage
	listed   bool
}

// New returns a view that is empty until it is started.
func New(source Source, fallbackMode v1alpha1.Mode) *View {
	v := &View{
		fallbackMode: fallbackMode, policy: policy.Unread(fallbackMode),
		always:   slices.Concat(rules.KindsOf(nil), serverKinds),
		judged:   slices.DeleteFunc(rules.Kinds(), func(kind *cluster.Resource) bool { return kind == cluster.PolicyKind.Resource }),
		trackers: map[*cluster.Resource]*tracker{}, changes: make(chan struct{}, 1),
	}
	for _, kind := range Kinds() {
		v.trackers[kind] = newTracker(kind, source, func() { signal(v.changes) })
	}
	return v
}

// Start reads the cluster until ctx ends.
func (v *View) Start(ctx context.Context) error {
	giveUp := time.AfterFunc(readyAfter, func() { v.ready.Store(true) })
	defer giveUp.Stop()
	scopedAt := map[*cluster.Resource]uint64{}
	for {
		// This is asked first, because a list that ends during track may call for feeds that track did not start.
		settled := v.settled()
		v.track(ctx, scopedAt)
		if !v.ready.Load() && settled && v.settled() && !v.IsStale() {
			v.ready.Store(true)
			debug.FreeOSMemory() // The runtime would take minutes to return what the first lists needed.
		}
		if v.ready.Load() && !sleep(ctx, trackInterval) {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-v.changes:
		}
	}
}

// track runs the feeds that the policy's rules need, and no others. ScopedAt remembers what each kind's scopes were worked out from.
func (v *View) track(ctx context.Context, scopedAt map[*cluster.Resource]uint64) {
	wanted := v.wanted()
	for kind, t := range v.trackers {
		switch revision := 1 + v.revisionOf(kind.ScopedBy); { // Zero stands for scopes that were never worked out.
		case !slices.Contains(wanted, kind):
			t.track(ctx, nil)
			delete(scopedAt, kind)
		case kind.Scopes == nil:
			t.track(ctx, cluster.Scopes{kind.Only: ""})
		case scopedAt[kind] != revision:
			scopedAt[kind] = revision
			t.track(ctx, kind.Scopes(v.objects(kind.ScopedBy)))
		}
	}
}

// wanted waits for the first answer about the policy, which may disable the rules that would need the rest.
func (v *View) wanted() []*cluster.Resource {
	if _, settled := v.trackers[cluster.PolicyKind.Resource].state(); !settled {
		return v.always
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Concat(v.always, v.currentPolicy().Kinds())
}

func (v *View) settled() bool {
	return !slices.ContainsFunc(v.wanted(), func(kind *cluster.Resource) bool {
		_, settled := v.trackers[kind].state()
		return !settled
	})
}

// Ready is nil once the cluster has been read, or readyAfter has passed. It stays so: an unready pod could explain nothing.
func (v *View) Ready() error {
	if !v.ready.Load() {
		return errors.New("the cluster has not been read yet")
	}
	return nil
}

// IsStale reports whether the guard lacks a current view of the ClusterVersion, or of a kind that a core rule needs.
func (v *View) IsStale() bool {
	pol, snapshot := v.View()
	return pol.IsStale(snapshot) || v.trackers[cluster.VersionKind.Resource].listing().Extent == cluster.Stale
}

// View returns the policy and the snapshot. It builds a new one only if something that the rules read has changed.
func (v *View) View() (*policy.Policy, *cluster.Snapshot) {
	v.mu.Lock()
	defer v.mu.Unlock()
	pol := v.currentPolicy()
	// The revisions are read before the objects, so a change in between causes another build and is never missed.
	if revision, now := v.revisionOf(v.judged), time.Now(); v.snapshot == nil || revision != v.builtFrom || v.snapshot.Outdated(now) {
		objects := v.objects(v.judged)
		objects.Set(cluster.PolicyKind.Resource, cluster.Listing{Coverage: v.policySource.coverage})
		// A cluster's topology never changes, so it holds even if it is stale.
		objects.Set(cluster.InfrastructureKind.Resource, cluster.Listing{Items: v.trackers[cluster.InfrastructureKind.Resource].lastKnown()})
		v.snapshot, v.builtFrom = pol.Snapshot(objects, now), revision
		v.builds.Add(1)
	}
	return pol, v.snapshot
}

// currentPolicy returns the last known policy, and drops the snapshot if that has changed. The caller holds mu.
func (v *View) currentPolicy() *policy.Policy {
	t := v.trackers[cluster.PolicyKind.Resource]
	revision := t.revision.Load() + 1 // Zero stands for a policy that was never looked at.
	if revision == v.policyRevision {
		return v.policy
	}
	v.policyRevision = revision
	source := policySource{coverage: t.listing().Coverage}
	source.listed, _ = t.state()
	if stored := LastKnown(v, cluster.PolicyKind); stored != nil {
		source.spec = stored.Spec
	}
	if !reflect.DeepEqual(source, v.policySource) {
		v.policySource, v.snapshot = source, nil
		if source.listed {
			v.policy = policy.New(source.spec, v.fallbackMode)
		}
	}
	return v.policy
}

func (v *View) objects(kinds []*cluster.Resource) cluster.Objects {
	var objects cluster.Objects
	for _, kind := range kinds {
		objects.Set(kind, v.trackers[kind].listing())
	}
	return objects
}

// revisionOf grows whenever one of the kinds changes.
func (v *View) revisionOf(kinds []*cluster.Resource) uint64 {
	var sum uint64
	for _, kind := range kinds {
		sum += v.trackers[kind].revision.Load()
	}
	return sum
}

// Builds counts the snapshots that have been built.
func (v *View) Builds() uint64 { return v.builds.Load() }

// Mode returns the last known global mode.
func (v *View) Mode() v1alpha1.Mode {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.currentPolicy().Mode
}

// IsWatched reports whether uid is that of the cluster's ClusterVersion.
func (v *View) IsWatched(uid types.UID) bool {
	cv := LastKnown(v, cluster.VersionKind)
	return cv != nil && cv.UID == uid
}

// KnowsUID reports whether the ClusterVersion has been read.
func (v *View) KnowsUID() bool { return LastKnown(v, cluster.VersionKind) != nil }

// Coverage tells whether the view of a kind is current.
func (v *View) Coverage(kind *cluster.Resource) cluster.Coverage {
	return v.trackers[kind].listing().Coverage
}

// LastKnown returns the one object of a kind that is declared with a name, however stale, or else the zero value.
func LastKnown[T any](v *View, kind cluster.Kind[T]) T {
	var value T
	if values := kind.Values(v.trackers[kind.Resource].lastKnown()); len(values) > 0 {
		value = values[0]
	}
	return value
}
