// Package status reads the progress of the update of one cluster, once or until the update ends. The commands status and fleet both use it.
package status

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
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
	// longDrain is when the workloads become worth reading at every poll. No PodDisruptionBudget counts as blocking a drain sooner.
	longDrain = 9 * time.Minute
)

var (
	// kindsOnlyForRequests are not needed for an update in progress.
	kindsOnlyForRequests = []*kind.Resource{cluster.AddonKind.Resource, cluster.APIUseKind.Resource, cluster.AdminGatesKind.Resource, cluster.AdminAcksKind.Resource}
	// bulkyKinds are too large to read every few seconds for hours.
	bulkyKinds = slices.Concat(drain.Kinds, cluster.WebhookKinds)
)

// Read reads a cluster, and assesses its update.
func Read(ctx context.Context, from source.Options) (*source.Result, error) {
	from.Also = progress.Kinds
	from.Without = slices.Concat(from.Without, kindsOnlyForRequests)
	c, err := source.Read(ctx, from)
	if err != nil {
		return nil, err
	}
	return &source.Result{Cluster: c, Assessment: assessment.OfProgress(c.Input)}, nil
}

// Observer is told of each poll of a Wait.
type Observer interface {
	Seen(*source.Result)
	Failed(error)
}

// Wait goes on from a first result while the update is progressing, and ctx lasts. It returns the last result that it could read.
// An update restarts the API servers, so no failure to read ends it.
func Wait(ctx context.Context, from source.Options, first *source.Result, observer Observer) *source.Result {
	from = first.Cluster.OptionsToReread(from)
	last := first
	observer.Seen(last)
	for last.Progress.State == progress.Progressing {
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

// poll leaves the bulky kinds out, unless the update seems to have ended, or they may show what is blocking a drain.
func poll(ctx context.Context, from source.Options) (*source.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	light := from
	light.Without = bulkyKinds
	result, err := Read(ctx, light)
	if err == nil && (result.Progress.State != progress.Progressing || hasLongDrain(result)) {
		result, err = Read(ctx, from)
	}
	if err == nil && result.Progress.State == progress.Unknown { // An API server that is starting can deny permissions, or lack an API.
		return nil, errors.New(result.Progress.WhyUnknown)
	}
	return result, err
}

// hasLongDrain treats a drain of unknown age as a long drain.
func hasLongDrain(r *source.Result) bool {
	return slices.ContainsFunc(r.Progress.Working, func(w nodes.Work) bool {
		return w.HasDrainedFor(longDrain, r.Cluster.Time) || (w.Phase == nodes.Draining && w.Since.IsZero())
	})
}

// readAgain reads every kind once more when the time is up, since the last poll may have left the bulky ones out.
// If the cluster does not answer soon, the last result stands.
func readAgain(ctx context.Context, from source.Options, last *source.Result) *source.Result {
	ctx, cancel := context.WithTimeout(ctx, 2*pollInterval)
	defer cancel()
	if whole, err := Read(ctx, from); err == nil && whole.Progress.State != progress.Unknown {
		return whole
	}
	return last
}
