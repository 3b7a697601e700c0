// Package status reads the progress of the update of one cluster, once or until the update ends. The commands status and fleet both use it.
package status

import (
	"context"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

// kindsOnlyForRequests are not needed for an update in progress.
var kindsOnlyForRequests = append([]*kind.Resource{
	cluster.AddonKind.Resource, cluster.APIUseKind.Resource, cluster.AdminGatesKind.Resource, cluster.AdminAcksKind.Resource,
}, cluster.FeatureKinds...)

// Read reads a cluster, and assesses its update.
func Read(ctx context.Context, from source.Options) (*source.Result, error) {
	c, err := source.Read(ctx, forProgress(from))
	if err != nil {
		return nil, err
	}
	return assess(c), nil
}

// forProgress selects the resource types that the assessment of an update in progress needs.
func forProgress(from source.Options) source.Options {
	from.Also = progress.Kinds
	from.Without = slices.Concat(from.Without, kindsOnlyForRequests)
	return from
}

func assess(c *source.Cluster) *source.Result {
	return &source.Result{Cluster: c, Assessment: assessment.OfProgress(c.Input)}
}
