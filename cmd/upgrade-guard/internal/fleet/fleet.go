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

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/status"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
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
	// Status asks how each running update stands, in place of the question.
	Status        bool
	PolicyOptions policy.Options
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
	// Result has the verdicts. Where Status is set, its only one is on the cluster's own release.
	Result *check.Result
	// Status is set if it was asked for, or if the cluster has already taken up the target or a later release.
	Status *status.Result
	// Arrived is set if the cluster is at or past the target, with all its nodes.
	Arrived bool
	Err     error
}

// Outcome sums up the entry. A cluster whose update is stuck on the way to the target is as badly off as one that may not start.
func (e Entry) Outcome() policy.Outcome {
	if e.Err != nil {
		return policy.Failed
	}
	switch e.state() {
	case progress.Stuck:
		return policy.Blocked
	case progress.Unknown:
		return policy.NotChecked
	case progress.Complete:
		return policy.Passed
	default:
		return e.Result.Worst().Outcome()
	}
}

// state is that of the update which the entry is about. It is empty if that update has not begun.
func (e Entry) state() progress.State {
	switch {
	case e.Arrived:
		return progress.Complete
	case e.Status != nil:
		return e.Status.State
	default:
		return ""
	}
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

// attentionOrder ranks the clusters of one outcome, from those that need least attention to those that need most.
// The empty state is that of a cluster whose update has not begun.
var attentionOrder = []progress.State{progress.Complete, "", progress.Paused, progress.Progressing, progress.Unknown, progress.Stuck}

func worstFirst(a, b Entry) int {
	return cmp.Or(
		cmp.Compare(b.Outcome(), a.Outcome()),
		cmp.Compare(slices.Index(attentionOrder, b.state()), slices.Index(attentionOrder, a.state())),
	)
}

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
	from.PolicyOptions = r.PolicyOptions
	ask := r.askQuestion
	if r.Status {
		ask = askStatus
	}
	entry, err := ask(ctx, from)
	if err != nil {
		return Entry{Member: member, Err: err}
	}
	entry.Member = member
	c := entry.Result.Cluster
	c.Snapshot = &cluster.Snapshot{Hosted: c.Snapshot.Hosted}
	c.Signatures = nil
	return entry
}

func askStatus(ctx context.Context, from source.Options) (Entry, error) {
	running, err := status.Read(ctx, from)
	if err != nil {
		return Entry{}, err
	}
	return entryOf(running), nil
}

// askQuestion judges the question, unless the cluster is at or past its target: no one means to send such a cluster back.
func (r runner) askQuestion(ctx context.Context, from source.Options) (Entry, error) {
	from.Also = progress.Kinds
	result, err := check.Run(ctx, from, r.Question)
	if err != nil {
		return Entry{}, err
	}
	c := result.Cluster
	target, hasTarget := parseGoal(r.Question.Request.Version)
	if !hasTarget || c.Snapshot.Hosted || !target.needsNoRequest(result.Worst().Update) {
		return Entry{Result: result}, nil
	}

	running := &status.Result{Cluster: c, Status: progress.Assess(c.Policy, c.Version, c.Snapshot, c.Signatures, c.Time)}
	entry := entryOf(running)
	entry.Arrived = target.isReached(&running.Status, c.Snapshot.Nodes)
	if entry.Arrived {
		// Any findings are about a later update, which was not asked about.
		entry.Result.Updates[0].Verdict = policy.Verdict{Update: running.Update}
	}
	return entry, nil
}

func entryOf(running *status.Result) Entry {
	result := &check.Result{Cluster: running.Cluster, Updates: []policy.Standing{running.Standing()}}
	return Entry{Result: result, Status: running}
}
