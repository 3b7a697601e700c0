// Package fleet checks many clusters at once. A cluster that cannot be read does not affect the results of the others.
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
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/monitoring"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/status"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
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
	// Status asks for the progress of each update, instead of the question.
	Status        bool
	PolicyOptions policy.Options
	// Policy is the policy to try, or nil.
	Policy *v1alpha1.UpgradePolicy
	Files  archive.Options
	// Timeout is how long a live cluster, or its login, may send nothing. It starts when a worker starts to read that cluster.
	Timeout time.Duration
	// Progress is called for one entry at a time, as each is done.
	Progress func(done int, entry Entry)
}

// Entry is the result for one member, or the reason why there is no result.
type Entry struct {
	Member
	*source.Result
	// Arrived is set if the cluster and all of its nodes are at or past the target.
	Arrived bool
	Err     error
}

// Outcome summarizes the entry.
func (e Entry) Outcome() policy.Outcome {
	switch {
	case e.Err != nil:
		return policy.Failed
	case e.State() == progress.Unknown:
		return policy.NotChecked
	default:
		return e.Result.Outcome()
	}
}

// State returns the state of the update that decides the outcome. It is empty if that update has not started.
func (e Entry) State() progress.State {
	switch {
	case e.Arrived:
		return progress.Complete
	case e.Err == nil && e.Worst().Progress != nil:
		return e.Progress.State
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
// The empty state stands for a cluster whose update has not started.
var attentionOrder = []progress.State{progress.Complete, "", progress.Paused, progress.Progressing, progress.Unknown, progress.Stuck}

func worstFirst(a, b Entry) int {
	return cmp.Or(
		cmp.Compare(b.Outcome(), a.Outcome()),
		cmp.Compare(slices.Index(attentionOrder, b.State()), slices.Index(attentionOrder, a.State())),
	)
}

func (r runner) check(ctx context.Context, member Member) Entry {
	if member.isDump() {
		r.dumpReads <- struct{}{}
		defer func() { <-r.dumpReads }()
		return r.run(ctx, member, source.Options{Paths: []string{member.Source}, Files: r.Files})
	}

	// A kubeconfig's login plugin ignores the context, so the worker must be able to stop waiting for the read.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.NewTimer(r.Timeout)
	ctx = apiclient.WithSilenceLimit(ctx, r.Timeout, func() { silence.Reset(r.Timeout) })
	answer := make(chan Entry, 1)
	// Monitoring that hangs must not look like a cluster that does not answer.
	from := source.Options{Connect: member.connect, MonitoringPatience: min(monitoring.DefaultPatience, r.Timeout/2)}
	go func() { answer <- r.run(ctx, member, from) }()
	select {
	case entry := <-answer:
		return entry
	case <-silence.C:
		err := fmt.Errorf("the cluster or its login did not answer within %s. If they are only slow, increase --timeout", r.Timeout)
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
	c := entry.Cluster
	c.Snapshot = &cluster.Snapshot{Hosted: c.Snapshot.Hosted}
	c.Signatures = nil
	return entry
}

func askStatus(ctx context.Context, from source.Options) (Entry, error) {
	result, err := status.Read(ctx, from)
	return Entry{Result: result}, err
}

// askQuestion assesses the question. If the cluster is at or past the target, it assesses the progress instead,
// because no one means to downgrade that cluster.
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
	result.Assessment = assessment.OfProgress(c.Input)
	arrived := target.isReached(result.Progress, c.Snapshot.Nodes)
	if arrived {
		// Any findings are about a later update, which the user did not ask about.
		result.Updates[0].Verdict = policy.Verdict{Update: result.Progress.Update}
	}
	return Entry{Result: result, Arrived: arrived}, nil
}
