package rules

import (
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

const maxDetailBytes = 600

// Cause is the reason why a rule could not look at everything that it should have.
type Cause int

// These are the causes of missing data.
const (
	NothingMissing   Cause = iota
	NotRead                // Some objects are not in the files, or could not be read from the cluster.
	StaleView              // The guard cannot show that its view of some objects is current.
	OverLimit              // Some objects are past one of the documented limits.
	MaskedLabels           // The files hide label values that an exemption selects on.
	NoTarget               // The version of the target is not known. The rule unknown-target reports why.
	UnknownRelease         // The target belongs to a major version whose limits are not known.
	NoCurrentVersion       // The status of the ClusterVersion has no version.
	Hosted                 // The cluster has a hosted control plane.
	Disabled               // The policy disables the rule.
	Withheld               // The cause is not shown to an unverified caller.
)

var causeClauses = map[Cause]string{
	MaskedLabels:     "the files hide the values of node labels that an exemption selects on",
	NoTarget:         "the version of the target is not known",
	UnknownRelease:   "the kubelet skew limits of the target are not known",
	NoCurrentVersion: "the status of the ClusterVersion has no current version",
	Hosted:           "the cluster has a hosted control plane",
	Disabled:         "the policy disables the rule",
	Withheld:         "the cause is not shown to an unverified caller",
}

// MissingData says why a rule could not look at everything. The zero value means that nothing is missing.
type MissingData struct {
	Cause Cause
	// detail names the objects, for the causes that are about objects.
	detail string
}

// String returns the cause as a clause that is safe to show.
func (m MissingData) String() string {
	if m.detail == "" {
		return causeClauses[m.Cause]
	}
	return text.Clip(Plain(m.detail), maxDetailBytes)
}

// MissingIn returns what is missing according to the coverage of some resource types.
func MissingIn(coverage kind.Coverage) MissingData {
	switch {
	case coverage.Extent == kind.Stale:
		return MissingData{Cause: StaleView, detail: coverage.Why}
	case coverage.IsIncomplete():
		return MissingData{Cause: NotRead, detail: coverage.Why}
	default:
		return MissingData{}
	}
}
