// Package fleet checks many clusters at once. A cluster that cannot be read costs no other its result.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/archive"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

const (
	// workers bounds how many clusters are read at once, and with that the login plugins that start together.
	workers = 16
	// maxDumpReads is lower, since reading one dump already takes every core.
	maxDumpReads = 2
)

// Options apply to every cluster.
type Options struct {
	Question check.Question
	Terms    policy.Terms
	// Policy is the one to try out, or nil.
	Policy *v1alpha1.UpgradePolicy
	Files  archive.Options
	// Timeout bounds the reading of one live cluster, its login included. It starts when a worker takes that cluster up.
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
	// dumpReads has a slot for each dump that may be read at once.
	dumpReads chan struct{}
}

// Check returns an entry for each cluster, the worst first, and otherwise in the order given.
func Check(ctx context.Context, members []Member, options Options) []Entry {
	r := runner{Options: options, dumpReads: make(chan struct{}, maxDumpReads)}
	entries := make([]Entry, len(members))
	var progressLock sync.Mutex
	done := 0

	var pool errgroup.Group
	pool.SetLimit(workers)
	for i, member := range members {
		pool.Go(func() error {
			if slices.ContainsFunc(members[:i], member.isSameAs) {
				entries[i] = Entry{Member: member, Err: fmt.Errorf("%s is given twice", member.Source)}
			} else {
				entries[i] = r.check(ctx, member)
			}
			progressLock.Lock()
			defer progressLock.Unlock()
			done++
			options.Progress(done, entries[i])
			return nil
		})
	}
	_ = pool.Wait() // Each cluster's error is in its entry.

	entries = dedupeByClusterID(dropRedundantFailures(entries))
	slices.SortStableFunc(entries, worstFirst)
	return entries
}

func worstFirst(a, b Entry) int { return cmp.Compare(b.Outcome(), a.Outcome()) }

func (r runner) check(ctx context.Context, member Member) Entry {
	if member.isDump() {
		r.dumpReads <- struct{}{}
		defer func() { <-r.dumpReads }()
		return r.run(ctx, member, source.Options{Paths: []string{member.Source}, Files: r.Files})
	}

	// A kubeconfig's login plugin ignores the context, so the worker has to be able to leave the read behind.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answer := make(chan Entry, 1)
	go func() { answer <- r.run(ctx, member, source.Options{Connect: member.connect}) }()
	select {
	case entry := <-answer:
		return entry
	case <-time.After(r.Timeout):
		err := fmt.Errorf("no answer within %s from the cluster or its login; if they are only slow, raise --timeout", r.Timeout)
		return Entry{Member: member, Err: err}
	}
}

// run keeps only the answer, so that the cluster's objects can be freed.
func (r runner) run(ctx context.Context, member Member, from source.Options) Entry {
	from.Policy = r.Policy
	from.Terms = r.Terms
	result, err := check.Run(ctx, from, r.Question)
	if err != nil {
		return Entry{Member: member, Err: err}
	}
	result.Cluster.Snapshot = &cluster.Snapshot{Hosted: result.Cluster.Snapshot.Hosted}
	result.Cluster.Signatures = nil
	return Entry{Member: member, Result: result}
}
