// Package check assesses one cluster without changing it. The commands check and fleet both use it.
package check

import (
	"context"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/graphs"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Question says what to assess. An empty question assesses the likely updates, or the drains of the namespace that was read.
type Question struct {
	// Request may have a minor version, such as 4.19, as its version.
	Request configv1.Update
	// Manifest, if it is set, is assessed instead of the version and the image of Request.
	Manifest *Manifest
	// IsGoal is set if a minor version in Request may be several updates away. Its next hop is then assessed.
	IsGoal bool
	// Graphs, if it is set, gives the known risks of each update. The risks in AcceptedRisks are not reported.
	Graphs        graphs.Source
	AcceptedRisks []string
	// RequiresRisks makes it an error if the risks of an update cannot be looked up.
	RequiresRisks bool
}

// Run reads a cluster and assesses it. The assessment has no updates only if a manifest does not request a new update.
func Run(ctx context.Context, from source.Options, question Question) (*source.Result, error) {
	from.Alerts = true
	c, err := source.Read(ctx, from)
	if err != nil {
		return nil, err
	}
	a, err := question.assess(c)
	if err == nil && question.Graphs != nil {
		err = question.addRisks(ctx, c, a)
	}
	return &source.Result{Cluster: c, Assessment: a}, err
}

func (q Question) assess(c *source.Cluster) (*assessment.Assessment, error) {
	minor, notMinor := release.ParseMinor(q.Request.Version)
	switch {
	case c.Namespace != "":
		return assessment.OfDrains(c.Input), nil
	case q.Manifest != nil:
		return q.assessManifest(c)
	case q.IsGoal && notMinor == nil:
		return assessment.OfRouteTo(c.Input, minor), nil
	case q.Request.Version != "" || q.Request.Image != "":
		return assessment.OfRequest(c.Input, q.update(c)), nil
	}
	a := assessment.OfCluster(c.Input)
	if len(a.Updates) == 0 {
		return nil, errors.New("the status of the ClusterVersion has no current version, so the next update is not known")
	}
	return a, nil
}

func (q Question) update(c *source.Cluster) update.Update {
	minor, err := release.ParseMinor(q.Request.Version)
	if err != nil {
		return update.New(q.Request, c.Version, c.Signatures)
	}
	u := c.UpdateToMinor(minor)
	u.Request.Force = q.Request.Force
	return u
}

// assessManifest assesses the write that applying the manifest would make, if the webhook would judge that write.
func (q Question) assessManifest(c *source.Cluster) (*assessment.Assessment, error) {
	write, err := q.Manifest.appliedTo(c.Version)
	if err != nil {
		return nil, fmt.Errorf("cannot merge the manifest into the ClusterVersion: %w", err)
	}
	write.Signatures = c.Signatures
	if q.Request.Force && write.Spec.DesiredUpdate != nil {
		write.Spec.DesiredUpdate.Force = true
	}
	if q.Manifest.hasOverride {
		c.Notes = append(c.Notes, "the manifest has an override. This report does not apply the override, but the webhook may apply it")
	}
	if !write.AsksForUpdate() {
		return &assessment.Assessment{}, nil
	}
	return assessment.OfRequest(c.Input, write.Update()), nil
}
