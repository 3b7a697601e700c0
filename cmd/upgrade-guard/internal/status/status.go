// Package status reads how one cluster's update stands, once or until it ends. The commands status and fleet both run it.
package status

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

const (
	pollInterval = 5 * time.Second
	// readTimeout ends a read from an API server that went down in the middle of it.
	readTimeout = 2 * time.Minute
	// longDrain is when the workloads become worth reading at every poll. No budget holds a drain sooner.
	longDrain = 9 * time.Minute
)

var (
	// kindsOnlyForRequests tell nothing of an update under way.
	kindsOnlyForRequests = []*kind.Resource{cluster.AddonKind.Resource, cluster.APIUseKind.Resource, cluster.AdminGatesKind.Resource, cluster.AdminAcksKind.Resource}
	// bulkyKinds are too large to read every few seconds for hours.
	bulkyKinds = slices.Concat(drain.Kinds, cluster.WebhookKinds)
)

// Result is the answer for one cluster.
type Result struct {
	Cluster *source.Cluster
	progress.Status
}

// Read reads a cluster, and assesses its update.
func Read(ctx context.Context, from source.Options) (*Result, error) {
	from.Also = progress.Kinds
	from.Without = slices.Concat(from.Without, kindsOnlyForRequests)
	c, err := source.Read(ctx, from)
	if err != nil {
		return nil, err
	}
	return &Result{Cluster: c, Status: progress.Assess(c.Policy, c.Version, c.Snapshot, c.Signatures, c.Time)}, nil
}

// Observer is told of each poll of a Wait.
type Observer interface {
	Seen(*Result)
	Failed(error)
}

// Wait goes on from a first result while the update is progressing, and ctx lasts. It returns the last result that it could read.
// An update restarts the API servers, so no failure to read ends it.
func Wait(ctx context.Context, from source.Options, first *Result, observer Observer) *Result {
	from = first.Cluster.OptionsToReread(from)
	last := first
	observer.Seen(last)
	for last.State == progress.Progressing {
		select {
		case <-ctx.Done():
			return readAgain(context.WithoutCancel(ctx), from, last)
		case <-time.After(pollInterval):
		}
		next, err := poll(ctx, from)
		if err == nil {
			last = next
			observer.Seen(last)
		} else if ctx.Err() == nil {
			observer.Failed(err)
		}
	}
	return last
}

// poll leaves the bulky kinds out, unless the update seems to have ended, or they may show what holds a drain.
func poll(ctx context.Context, from source.Options) (*Result, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	light := from
	light.Without = bulkyKinds
	result, err := Read(ctx, light)
	if err == nil && (result.State != progress.Progressing || result.hasLongDrain()) {
		result, err = Read(ctx, from)
	}
	if err == nil && result.State == progress.Unknown { // An API server that is starting can deny rights, or lack an API.
		return nil, errors.New(result.WhyUnknown)
	}
	return result, err
}

// hasLongDrain takes a drain of unknown age for a long one.
func (r *Result) hasLongDrain() bool {
	return slices.ContainsFunc(r.Working, func(w nodes.Work) bool {
		return w.HasDrainedFor(longDrain, r.Cluster.Time) || (w.Phase == nodes.Draining && w.Since.IsZero())
	})
}

// readAgain reads every kind once more when the time is up, since the last poll may have left the bulky ones out.
// If the cluster does not answer soon, the last result stands.
func readAgain(ctx context.Context, from source.Options, last *Result) *Result {
	ctx, cancel := context.WithTimeout(ctx, 2*pollInterval)
	defer cancel()
	if whole, err := Read(ctx, from); err == nil && whole.State != progress.Unknown {
		return whole
	}
	return last
}
