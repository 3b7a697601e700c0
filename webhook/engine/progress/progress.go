// Package progress tells how the running update stands. What holds it is for the rules to find.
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

// State sums an update up. Time alone never makes one stuck: real ones take from half an hour to days.
type State string

// The states.
const (
	Complete    State = "complete"    // nothing is left to do
	Paused      State = "paused"      // all that is left is in paused pools
	Progressing State = "progressing" // work is left, and nothing is known to hold it
	Unknown     State = "unknown"     // the nodes or the pools are missing
	Stuck       State = "stuck"       // work is left, and some finding holds it
)

// States lists every state.
var States = []State{Complete, Paused, Progressing, Unknown, Stuck}

// Kinds are what the state depends on, whichever rules run.
var Kinds = []*kind.Resource{nodes.NodeKind.Resource, nodes.PoolKind.Resource, cluster.OperatorKind.Resource}

// Status is how an update stands.
type Status struct {
	State State
	// WhyUnknown is set for the state Unknown.
	WhyUnknown string
	// From is the release before, if there is one. To is the release that the cluster is asked for, or is on.
	From string
	To   string
	// Pending is set while the cluster has not accepted the request for To. The counts are then those of the release before.
	Pending bool
	// Started is zero if it is not known.
	Started time.Time

	Operators Count
	Pools     []v1alpha1.PoolProgress
	// AwaitsConfig is set while the pools have not been given the release's config, so that their counts may still fall.
	AwaitsConfig bool
	Working      []nodes.Work

	// Verdict has the findings. Those with the effect Blocks hold the update now, and the others lie ahead.
	policy.Verdict

	// requested is set with Pending.
	requested update.Update
}

// Count is how many of something have updated.
type Count struct {
	Updated int
	Total   int
}

// Assess tells how a cluster's update stands at now.
func Assess(pol *policy.Policy, cv *configv1.ClusterVersion, snapshot *cluster.Snapshot, signatures update.Signatures, now time.Time) Status {
	u := update.Running(cv, now)
	s := Status{Verdict: policy.Verdict{Update: u, Hosted: snapshot.Hosted}, Working: snapshot.Working}
	s.setVersions(cv, signatures)
	s.countOperators(snapshot.Operators.All)
	s.countNodes(snapshot)
	s.AwaitsConfig = s.Pending || (u.IsUnfinished() && !s.hasReachedNodes(snapshot))

	s.State = s.stateOfWork()
	// No pool counts a node that is in none, so the work can seem complete although such a node was left behind.
	hasWorkLeft := s.State != Complete || slices.ContainsFunc(rules.Awaited(snapshot.Nodes), u.LeavesBehind)
	canBeJudged := !snapshot.Hosted && !u.Current.IsZero()
	if hasWorkLeft && canBeJudged {
		s.judge(pol, snapshot)
	}
	if s.Has(policy.Blocks) {
		s.State = Stuck
	}
	s.WhyUnknown = s.whyUnknown(snapshot)
	if s.WhyUnknown != "" {
		s.State = Unknown
		s.holdNothing()
	}
	return s
}

func (s *Status) setVersions(cv *configv1.ClusterVersion, signatures update.Signatures) {
	history := cv.Status.History
	s.To = s.Update.Name()
	if request := update.Pending(cv); request != nil {
		s.Pending = true
		s.From = s.To
		s.requested = update.New(*request, cv, signatures)
		s.To = s.requested.Name()
		return
	}
	if len(history) > 0 {
		s.Started = history[0].StartedTime.UTC()
	}
	if len(history) > 1 {
		s.From = policy.Sanitized(history[1].Version)
	}
}

// countOperators counts those of the payload. Others can be leftovers that never move again.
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

// countNodes does not trust a pool's own status, which says Updated until the pool has its new config.
func (s *Status) countNodes(snapshot *cluster.Snapshot) {
	byPool := rules.Awaited(snapshot.Nodes).ByPool()
	for _, pool := range snapshot.Pools {
		s.Pools = append(s.Pools, v1alpha1.PoolProgress{
			Name:    text.Line(pool.Name),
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

// stateOfWork returns the state if nothing holds the update.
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
	// If the nodes that were read show work left, or a stall, then those that are missing cannot change that.
	isShownByPart := coverage.Extent == kind.Partial && (s.State == Stuck || s.State == Progressing)
	switch {
	case snapshot.Hosted:
		return "this cluster has a hosted control plane, which is updated from its management cluster"
	case s.Update.Current.IsZero():
		return "the ClusterVersion's status gives no current version"
	case coverage.IsIncomplete() && !isShownByPart:
		return policy.Sanitized(coverage.Why)
	case s.State == Complete && !slices.ContainsFunc(snapshot.Nodes, func(g *nodes.Group) bool { return !g.Joining }):
		return "no node has the machine-config operator's annotations"
	default:
		return ""
	}
}

// judge has the rules find what holds the update, and what lies ahead.
func (s *Status) judge(pol *policy.Policy, snapshot *cluster.Snapshot) {
	s.Verdict = pol.Judge(s.Update, snapshot, nil)
	if refusal, refused := rules.RefusedRequest(s.Update, s.To); refused {
		effect := policy.Warns
		if refusal.Blocks {
			effect = policy.Blocks
		}
		s.Findings = slices.Insert(s.Findings, 0, policy.Finding{Finding: refusal, Effect: effect})
	}
	s.Findings = slices.Concat(s.Holding(), s.Ahead()) // What holds the update comes first.
}

// holdNothing keeps the promise that some finding holds the update exactly when the state is Stuck.
func (s *Status) holdNothing() {
	for i := range s.Findings {
		s.Findings[i].Effect = policy.Warns
	}
}

// Holding returns the findings that hold the update now.
func (s *Status) Holding() []policy.Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f policy.Finding) bool { return f.Effect != policy.Blocks })
}

// Ahead returns the other findings.
func (s *Status) Ahead() []policy.Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f policy.Finding) bool { return f.Effect == policy.Blocks })
}

// Standing returns the status as the standing verdict on the update under way.
func (s *Status) Standing() policy.Standing {
	standing := policy.Standing{Type: update.UpdateInProgress, Verdict: s.Verdict, State: string(s.State), Pools: s.Pools}
	if s.Pending {
		standing.Update = s.requested
		standing.Update.Phase = update.InProgress
	}
	return standing
}
