// Package fleet checks many clusters at once. A cluster that cannot be read costs no other its result.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/archive"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

// These bound how many clusters are in memory at once. Reading one dump already takes every core.
const (
	maxLiveReads = 8
	maxDumpReads = 2
)

// Options apply to every cluster.
type Options struct {
	Question check.Question
	Terms    policy.Terms
	// Policy is the one to try out, or nil.
	Policy *v1alpha1.UpgradePolicy
	Files  archive.Options
	// Timeout bounds the wait for a live cluster's first answer, and then again for the rest.
	Timeout time.Duration
	// Progress is called for one entry at a time, as each is done.
	Progress func(done int, entry Entry)
}

// Entry is the result for one member, or else why there is none.
type Entry struct {
	Member
	Result *check.Result
	Err    error
}

// Outcome sums up the entry.
func (e Entry) Outcome() policy.Outcome {
	if e.Err != nil {
		return policy.Failed
	}
	return e.Result.Worst().Outcome()
}

type runner struct {
	Options
	// These have a slot for each read that may run at once.
	liveReads, dumpReads chan struct{}
}

// Check returns an entry for each cluster, the worst first, and otherwise in the order given.
func Check(ctx context.Context, members []Member, options Options) []Entry {
	r := runner{
		Options:   options,
		liveReads: make(chan struct{}, maxLiveReads),
		dumpReads: make(chan struct{}, maxDumpReads),
	}
	entries := make([]Entry, len(members))
	finished := make(chan int)
	for i, member := range members {
		go func() {
			entries[i] = Entry{Member: member}
			if slices.ContainsFunc(members[:i], member.isSameAs) {
				entries[i].Err = fmt.Errorf("%s is given twice", member.Source)
			} else {
				r.check(ctx, &entries[i])
			}
			finished <- i
		}()
	}
	for done := range members {
		i := <-finished
		options.Progress(done+1, entries[i])
	}
	entries = dedupeByClusterID(dropRedundantFailures(entries))
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(b.Outcome(), a.Outcome()) })
	return entries
}

func (r runner) check(ctx context.Context, entry *Entry) {
	if entry.isDump() {
		free := take(r.dumpReads)
		defer free()
		entry.Result, entry.Err = r.run(ctx, source.Options{Paths: []string{entry.Source}, Files: r.Files})
		return
	}
	// Reach the cluster before taking a slot, so that those that do not answer hold up no others.
	_, entry.Err = within(ctx, r.Timeout, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, source.Reach(ctx, entry.connect)
	})
	if entry.Err != nil {
		return
	}
	free := take(r.liveReads)
	defer free()
	entry.Result, entry.Err = within(ctx, r.Timeout, func(ctx context.Context) (*check.Result, error) {
		return r.run(ctx, source.Options{Connect: entry.connect})
	})
}

// run keeps only the verdicts, so that the cluster's objects can be freed.
func (r runner) run(ctx context.Context, from source.Options) (*check.Result, error) {
	from.Policy = r.Policy
	from.Terms = r.Terms
	result, err := check.Run(ctx, from, r.Question)
	if err != nil {
		return nil, err
	}
	result.Cluster.Snapshot = &cluster.Snapshot{Hosted: result.Cluster.Snapshot.Hosted}
	result.Cluster.Signatures = nil
	return result, nil
}

// take waits for a free slot, and returns the function that frees it.
func take(slots chan struct{}) (free func()) {
	slots <- struct{}{}
	return func() { <-slots }
}

// within gives up on work even if that ignores its context, as a kubeconfig's credential plugin does.
func within[T any](ctx context.Context, timeout time.Duration, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-time.After(timeout):
		var none T
		return none, fmt.Errorf("no answer within %s from the cluster or its login; if they are only slow, raise --timeout", timeout)
	}
}
