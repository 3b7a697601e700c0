// Package progress determines the state of the most recent update. The rules find what is blocking that update.
package progress

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// State summarizes an update. Time alone never makes an update stuck, because real updates take from half an hour to days.
type State string

// These are the states of an update.
const (
	Complete    State = "complete"    // Nothing is left to do.
	Paused      State = "paused"      // Only the nodes of paused pools are left.
	Progressing State = "progressing" // Work is left, and nothing is known to be blocking it.
	Unknown     State = "unknown"     // The nodes or the pools are missing.
	Stuck       State = "stuck"       // Work is left, and a finding is blocking it.
)

// States lists every state.
var States = []State{Complete, Paused, Progressing, Unknown, Stuck}

// Kinds lists the resource types that the state depends on, whichever rules run.
var Kinds = []*kind.Resource{nodes.NodeKind.Resource, nodes.PoolKind.Resource, cluster.OperatorKind.Resource}

// Status is the state of an update, with the details.
type Status struct {
	State State
	// WhyUnknown is a clause that explains the state Unknown.
	WhyUnknown string
	// From is the previous release, if there is one. To is the release that was requested, or else the current release.
	From string
	To   string
	// Pending is set while the cluster has not accepted the request for To. The counts then describe the release From.
	Pending bool
	// Started is zero if the start of the update is not known.
	Started time.Time

	Operators Count
	Pools     []v1alpha1.PoolProgress
	// AwaitsConfig is set while the pools do not have the config of the release. Their counts may then still fall.
	AwaitsConfig bool
	Working      []nodes.Work

	// Verdict has the findings. A finding either has the effect BlocksProgress, or may stop the update later.
	policy.Verdict
}

// Count says how many operators or nodes have updated.
type Count struct {
	Updated int
	Total   int
}

// Assess returns the status of the most recent update of a cluster at the given time.
func Assess(pol *policy.Policy, cv *configv1.ClusterVersion, snapshot *cluster.Snapshot, signatures update.Signatures, now time.Time) *Status {
	u := update.Running(cv, signatures, now)
	s := &Status{Verdict: policy.Verdict{Update: u, Hosted: snapshot.Hosted}, Working: snapshot.Working}
	s.setVersions(cv.Status.History)
	s.countOperators(snapshot.Operators.All)
	s.countNodes(snapshot)
	s.AwaitsConfig = s.Pending || (u.IsUnfinished() && !s.hasReachedNodes(snapshot))
	s.State = s.stateOfWork()

	// No pool counts a node that is in no pool, so the work can look complete although such a node was left behind.
	hasWorkLeft := s.State != Complete || slices.ContainsFunc(rules.Awaited(snapshot.Nodes), u.LeavesBehind)
	if hasWorkLeft && !snapshot.Hosted && !u.Current.IsZero() {
		s.Verdict = pol.Judge(u, snapshot, nil)
	}
	if s.Has(policy.BlocksProgress.Is) {
		s.State = Stuck
	}
	if s.WhyUnknown = s.whyUnknown(snapshot); s.WhyUnknown != "" {
		s.State = Unknown
	}
	return s
}

// IsInProgress reports whether the update is known not to be complete.
func (s *Status) IsInProgress() bool {
	if s.State == Unknown {
		return !s.Hosted && (s.Pending || s.Update.IsUnfinished())
	}
	return s.State != Complete
}

func (s *Status) setVersions(history []configv1.UpdateHistory) {
	s.To = s.Update.Name()
	if pending := s.Update.Pending; pending != nil {
		s.Pending = true
		s.From = s.To
		s.To = pending.Name()
		return
	}
	if len(history) > 0 {
		s.Started = history[0].StartedTime.UTC()
	}
	if len(history) > 1 {
		s.From = text.Short(history[1].Version)
	}
}

// countOperators counts the operators of the release payload. Other operators can be leftovers that never update again.
func (s *Status) countOperators(all []cluster.Operator) {
	ownersAreKnown := slices.ContainsFunc(all, func(o cluster.Operator) bool { return o.InPayload })
	for _, operator := range all {
		if ownersAreKnown && !operator.InPayload {
			continue
		}
		s.Operators.Total++
		if operator.Version == s.Update.Current.String() {
			s.Operators.Updated++
		}
	}
}

// countNodes does not use the status of a pool, because a pool reports Updated until it gets its new config.
func (s *Status) countNodes(snapshot *cluster.Snapshot) {
	byPool := rules.Awaited(snapshot.Nodes).ByPool()
	for _, pool := range snapshot.Pools {
		s.Pools = append(s.Pools, v1alpha1.PoolProgress{
			Name:    pool.Name,
			Paused:  pool.Paused,
			Updated: byPool[pool.Name].Where(s.Update.HasUpdated).Count(),
			Total:   byPool[pool.Name].Count(),
		})
	}
}

// hasReachedNodes reports whether the pools have been given the release's config.
// The machine-config operator does that, and it is the last operator to update.
func (s *Status) hasReachedNodes(snapshot *cluster.Snapshot) bool {
	othersAreDone := s.Operators.Total > 0 && s.Operators.Updated >= s.Operators.Total-1
	return othersAreDone || slices.ContainsFunc(snapshot.Pools, func(pool nodes.Pool) bool { return pool.RollingOut && !pool.Paused })
}

// stateOfWork returns the state if nothing is blocking the update.
func (s *Status) stateOfWork() State {
	hasNodesLeft := func(paused bool) bool {
		return slices.ContainsFunc(s.Pools, func(p v1alpha1.PoolProgress) bool { return p.Updated < p.Total && p.Paused == paused })
	}
	switch {
	case s.Pending, s.Update.IsUnfinished(), hasNodesLeft(false):
		return Progressing
	case hasNodesLeft(true):
		return Paused
	default:
		return Complete
	}
}

func (s *Status) whyUnknown(snapshot *cluster.Snapshot) string {
	coverage := snapshot.Coverage(nodes.Kinds...)
	// If the nodes that were read show that the update is progressing or stuck, the missing nodes cannot change that.
	isShownByPart := coverage.Extent == kind.Partial && (s.State == Stuck || s.State == Progressing)
	switch {
	case snapshot.Hosted:
		return "this cluster has a hosted control plane, which is updated from its management cluster"
	case s.Update.Current.IsZero():
		return "the status of the ClusterVersion has no current version"
	case coverage.IsIncomplete() && !isShownByPart:
		return text.Short(coverage.Why)
	case s.State == Complete && !slices.ContainsFunc(snapshot.Nodes, func(g *nodes.Group) bool { return !g.Joining }):
		return "no node has the annotations of the Machine Config Operator"
	default:
		return ""
	}
}
