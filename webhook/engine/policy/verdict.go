package policy

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Verdict is the result of judging one update.
type Verdict struct {
	Update update.Update
	// Hosted is set if the cluster has a hosted control plane. No rule runs on such a cluster.
	Hosted   bool
	Findings []Finding
	// NotChecked lists the rules that can block and lacked data. Skipped lists the other rules that lacked data.
	NotChecked Unchecked
	Skipped    Unchecked
	// AwaitsData is the effect of missing data that should arrive soon: a stale view during a minor update,
	// or a ClusterVersion without a status. It is zero if there is no such data.
	AwaitsData Effect
	// NotOverridable names the rules that refuse the request and that no override can waive.
	NotOverridable []string

	// waitsForUpgradeable is set if the cluster would not start the update, unless the request has force.
	waitsForUpgradeable bool
}

// Has reports whether a finding or AwaitsData has an effect that the filter selects.
func (v *Verdict) Has(filter func(Effect) bool) bool {
	return (v.AwaitsData != 0 && filter(v.AwaitsData)) || v.hasFinding(filter)
}

// hasFinding is called many times for each request, so it does not copy the findings.
func (v *Verdict) hasFinding(filter func(Effect) bool) bool {
	for i := range v.Findings {
		if filter(v.Findings[i].Effect) {
			return true
		}
	}
	return false
}

// Where returns the findings whose effect the filter selects.
func (v *Verdict) Where(filter func(Effect) bool) []Finding {
	var selected []Finding
	for i := range v.Findings {
		if filter(v.Findings[i].Effect) {
			selected = append(selected, v.Findings[i])
		}
	}
	return selected
}

// Rules returns the names of the rules that have a finding whose effect the filter selects.
func (v *Verdict) Rules(filter func(Effect) bool) []string {
	var names []string
	for i := range v.Findings {
		if f := &v.Findings[i]; filter(f.Effect) && !slices.Contains(names, f.Rule) {
			names = append(names, f.Rule)
		}
	}
	return names
}

// Blockers returns the names of the rules that block, or would block if the global mode were Enforce.
func (v *Verdict) Blockers() []string { return v.Rules(Effect.BlocksIfEnforced) }

// WouldDeny reports whether only an audit mode keeps the request from being refused.
func (v *Verdict) WouldDeny() bool { return v.Has(Effect.IsAudited) && !v.Has(Refuses.Is) }

// WaitsForUpgradeable reports whether the guard admits the request, but the cluster would not start
// the update while it reports Upgradeable=False.
func (v *Verdict) WaitsForUpgradeable() bool {
	return v.waitsForUpgradeable && !v.Update.Request.Force && !v.Has(Refuses.Is)
}

// neverStarts reports whether the cluster would store the request and never start the update.
func (v *Verdict) neverStarts() bool {
	u := v.Update
	return u.Phase == update.Requested && (u.ChangesVersionAndArchitecture() || u.IsRefusedByRelease())
}
