// Package assessment judges one cluster once. The commands check, fleet and status, the metrics
// and the status of the policy only display an Assessment, so they always agree on the same data.
package assessment

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Input is a cluster that is ready to be assessed.
type Input struct {
	Version    *configv1.ClusterVersion
	Policy     *policy.Policy
	Snapshot   *cluster.Snapshot
	Signatures update.Signatures
	// Time is when the cluster was in the state that the snapshot shows.
	Time time.Time
	// RequestTime is the time to compare with the maintenance windows and freezes of the policy.
	RequestTime time.Time
}

// Assessment is everything that the guard reports about one cluster.
type Assessment struct {
	Updates []Update
	// Progress is the state of the most recent update, even if that update is complete.
	// It is nil in an assessment of a request.
	Progress *progress.Status
	// ClosedWindow is set if a freeze or the maintenance windows would refuse the next minor update at the request time.
	// It does not change the outcome, because the verdicts on the likely updates apply to no particular time.
	ClosedWindow *policy.Finding
	// LaterHops forecast the minor updates that follow the assessed update. They do not change the outcome.
	LaterHops []policy.Verdict
}

// Update is the verdict on one update.
type Update struct {
	policy.Verdict
	// Type is empty for an update that the user asked about.
	Type update.Type
	// Progress is set for the type UpdateInProgress.
	Progress *progress.Status
}

// OfCluster assesses the updates that are likely to happen next, and the update in progress, if there is one.
func OfCluster(in Input) *Assessment {
	a := &Assessment{}
	for _, likely := range update.LikelyUpdates(in.Version, in.Signatures, in.Policy.AllowedVersions()) {
		a.Updates = append(a.Updates, Update{Type: likely.Type, Verdict: in.Policy.Judge(likely.Update, in.Snapshot, nil)})
		if likely.Type == update.NextMinor {
			a.ClosedWindow = closedWindow(in, likely.Update)
		}
	}
	running := OfProgress(in)
	if a.Progress = running.Progress; a.Progress.IsInProgress() {
		a.Updates = append(a.Updates, running.Updates...)
	}
	return a
}

// OfProgress assesses only the most recent update, whether or not it is complete.
func OfProgress(in Input) *Assessment {
	status := progress.Assess(in.Policy, in.Version, in.Snapshot, in.Signatures, in.Time)
	running := Update{Type: update.UpdateInProgress, Verdict: status.Verdict, Progress: status}
	if pending := status.Update.Pending; pending != nil {
		running.Update = *pending
		running.Update.Phase = update.InProgress
	}
	return &Assessment{Updates: []Update{running}, Progress: status}
}

// OfRequest assesses one update as if it were requested at the request time.
func OfRequest(in Input, u update.Update) *Assessment {
	u.At = in.RequestTime
	return &Assessment{Updates: []Update{{Verdict: in.Policy.Judge(u, in.Snapshot, nil)}}}
}

// OfRouteTo assesses the next hop towards a minor version as a request, and forecasts any later hops.
func OfRouteTo(in Input, goal release.Minor) *Assessment {
	var minors []release.Minor
	if current := update.Current(in.Version).Minor(); current.IsKnown() && goal.Exists() && goal.StepsFrom(current) <= release.MaxRouteMinors {
		minors = current.Between(goal)
	}
	minors = append(minors, goal)
	a := OfRequest(in, in.UpdateToMinor(minors[0]))
	for i, minor := range minors[1:] {
		a.LaterHops = append(a.LaterHops, in.Policy.Judge(in.UpdateToMinor(minor).AsLaterHop(minors[i].InGeneral()), in.Snapshot, nil))
	}
	return a
}

// OfDrains assesses only whether the drains of a minor update would stop.
func OfDrains(in Input) *Assessment {
	return &Assessment{Updates: []Update{{Type: update.NextMinor, Verdict: in.Policy.JudgeDrains(in.Version, in.Snapshot)}}}
}

// UpdateToMinor returns the update to the newest release of a minor version that is available and allowed.
// If there is no such release, it returns the update to that minor version in general.
func (in Input) UpdateToMinor(minor release.Minor) update.Update {
	return update.ToMinor(minor, in.Version, in.Policy.AllowedVersions())
}

func closedWindow(in Input, u update.Update) *policy.Finding {
	u.At = in.RequestTime
	verdict := in.Policy.Only(rules.MaintenanceWindow).Judge(u, in.Snapshot, nil)
	for _, finding := range verdict.Where(policy.Effect.BlocksIfEnforced) {
		if finding.Reason != rules.CalendarInvalid { // The verdict on the update already has that finding.
			return &finding
		}
	}
	return nil
}

// Update returns the update of a type, or nil if the assessment has none.
func (a *Assessment) Update(updateType update.Type) *Update {
	if i := slices.IndexFunc(a.Updates, func(u Update) bool { return u.Type == updateType }); i >= 0 {
		return &a.Updates[i]
	}
	return nil
}

// Outcome returns the worst outcome of any update. An assessment without updates has passed.
func (a *Assessment) Outcome() policy.Outcome {
	if len(a.Updates) == 0 {
		return policy.Passed
	}
	return a.Worst().Outcome()
}

// Worst returns the update with the worst outcome. If several are equal, it prefers the next minor update.
// The assessment must have at least one update.
func (a *Assessment) Worst() *Update {
	worst := &a.Updates[0]
	for i := range a.Updates {
		if u := &a.Updates[i]; u.Outcome() > worst.Outcome() || (u.Outcome() == worst.Outcome() && u.Type == update.NextMinor) {
			worst = u
		}
	}
	return worst
}

// worstFirst returns the updates from the worst outcome to the best.
func (a *Assessment) worstFirst() []Update {
	return slices.SortedStableFunc(slices.Values(a.Updates), func(a, b Update) int { return cmp.Compare(b.Outcome(), a.Outcome()) })
}

// HasRemarks reports whether any update has a finding or another warning, even if that update was not fully checked.
func (a *Assessment) HasRemarks() bool {
	return slices.ContainsFunc(a.Updates, func(u Update) bool { return u.HasRemarks() })
}

// Unchecked returns the rules that lacked data for any of the updates. Each rule is listed once for each cause.
func (a *Assessment) Unchecked() (notChecked, skipped policy.Unchecked) {
	for i := range a.Updates {
		notChecked.Merge(a.Updates[i].NotChecked)
		skipped.Merge(a.Updates[i].Skipped)
	}
	return notChecked, skipped
}

// UnpooledNodes counts the nodes that are in no MachineConfigPool and are not exempt.
// The count is not known unless the rule that finds these nodes ran with all of its data.
func (a *Assessment) UnpooledNodes(pol *policy.Policy) (count int, known bool) {
	rule := rules.UnpooledNodes.Name
	next := a.Update(update.NextMinor)
	if next == nil || !pol.Runs(rule) || next.NotChecked.Has(rule) || next.Skipped.Has(rule) {
		return 0, false
	}
	for _, finding := range next.Findings {
		if finding.Rule == rule {
			count += finding.Nodes.Count()
		}
	}
	return count, true
}
