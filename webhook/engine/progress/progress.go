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

const maxMessageBytes = 500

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
var Kinds = slices.Concat(nodes.Kinds, nodes.ConfigKinds, []*kind.Resource{cluster.OperatorKind.Resource})

// Status is the state of an update, with the details.
type Status struct {
	State State
	// WhyUnknown is a clause that explains the state Unknown.
	WhyUnknown string
	// From is the previous release, if there is one. To is the release that was requested, or else the current release.
	From string
	To   string
	// Pending is set while the cluster has not accepted the request for To. Operators then describes the release From.
	Pending bool
	// ConfigRollout is set if the only work left is a change of configuration that came after the release To.
	ConfigRollout bool
	// Started is when the update or the rollout of configuration began. It is zero if the time is not known.
	Started time.Time

	// Message is the message of the condition Progressing. It is set only while the history is Partial.
	Message string

	Operators Count
	// PendingOperators names the operators that have not updated. It is set only while the history is Partial.
	PendingOperators []string
	Pools            []v1alpha1.PoolProgress
	Working          []nodes.Work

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
	s.State = s.stateOfWork(snapshot)
	if progressing := cluster.FindCondition(cv.Status.Conditions, configv1.OperatorProgressing); progressing != nil && u.IsUnfinished() {
		s.Message = text.Clip(rules.Plain(progressing.Message), maxMessageBytes)
	}
	if started, found := s.findConfigRollout(snapshot); found {
		s.ConfigRollout, s.Started = true, started
	}

	// No pool counts a node that is in no pool, so the work can look complete although such a node was left behind.
	hasWorkLeft := s.State != Complete || slices.ContainsFunc(rules.Awaited(snapshot.Nodes), func(g *nodes.Group) bool { return u.LeavesBehind(snapshot.Index, g) })
	switch {
	case snapshot.Hosted || u.Current.IsZero():
	case hasWorkLeft:
		s.Verdict = pol.Judge(u, snapshot, nil)
	case !snapshot.IsIncomplete(): // These rules name the nodes that updates do not reach. They only warn, because no node was left behind.
		s.Findings = pol.Only(rules.KubeletSkew, rules.UnpooledNodes).Judge(u, snapshot, nil).Findings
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
		} else if s.Update.IsUnfinished() {
			s.PendingOperators = append(s.PendingOperators, operator.Name)
		}
	}
}

// countNodes does not use the status of a pool, because a pool reports Updated until it gets its new config.
func (s *Status) countNodes(snapshot *cluster.Snapshot) {
	byPool := rules.Awaited(snapshot.Nodes).ByPool()
	hasUpdated := func(g *nodes.Group) bool { return !s.Pending && s.Update.HasUpdated(snapshot.Index, g) }
	for _, pool := range snapshot.Pools {
		s.Pools = append(s.Pools, v1alpha1.PoolProgress{
			Name:    pool.Name,
			Paused:  pool.Paused,
			Updated: byPool[pool.Name].Where(hasUpdated).Count(),
			Total:   byPool[pool.Name].Count(),
		})
	}
}

// findConfigRollout reports whether the only work left is a change of configuration, and when the first pool began it.
// That is the case if every node has the release's build, and every pool with work left was up to date after the update completed.
func (s *Status) findConfigRollout(snapshot *cluster.Snapshot) (started time.Time, found bool) {
	history := s.Update.Stored.Status.History
	if s.Pending || s.Update.IsUnfinished() || len(history) == 0 || history[0].CompletionTime == nil {
		return time.Time{}, false
	}
	for _, g := range rules.Awaited(snapshot.Nodes) {
		pool := snapshot.Pool(g.Pool)
		switch {
		case s.Update.LeavesBehind(snapshot.Index, g):
			return time.Time{}, false
		case !g.OffTarget:
		case s.Update.HasOldKubelet(g), g.OtherBuild, !pool.Updated && !pool.HasRolledOutSince(history[0].CompletionTime.Time):
			return time.Time{}, false
		default:
			found = true
			// For the first seconds of a rollout, a pool still reports Updated.
			if !pool.Updated && (started.IsZero() || pool.UpdatedChanged.Before(started)) {
				started = pool.UpdatedChanged
			}
		}
	}
	return started, found
}

// stateOfWork returns the state if nothing is blocking the update.
func (s *Status) stateOfWork(snapshot *cluster.Snapshot) State {
	hasNodesLeft := func(paused bool) bool {
		return slices.ContainsFunc(s.Pools, func(p v1alpha1.PoolProgress) bool {
			staysPaused := p.Paused && !snapshot.Pool(p.Name).IsPausedBriefly()
			return p.Updated < p.Total && staysPaused == paused
		})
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
