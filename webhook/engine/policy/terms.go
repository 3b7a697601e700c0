package policy

import (
	"cmp"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
)

// Options are what the command line may ask of a policy beyond its spec. The webhook has none.
type Options struct {
	// At is the time by which exemptions are in force or have expired, however old the cluster's data is.
	// The zero time stands for the present.
	At time.Time
	// AllowMissing names the rules whose gaps count as skipped, although they can block.
	AllowMissing []string
}

// With returns the policy as it applies on those terms.
func (p *Policy) With(terms Options, now time.Time) *Policy {
	applied := *p
	applied.allowMissing = terms.AllowMissing
	applied.exemptions = nil
	applied.Exemptions = nil
	for i, exemption := range p.exemptions {
		if !calendar.HasExpired(exemption.Expires, cmp.Or(terms.At, now)) {
			exemption.Expires = time.Time{}
			applied.exemptions = append(applied.exemptions, exemption)
			applied.Exemptions = append(applied.Exemptions, p.Exemptions[i])
		}
	}
	return &applied
}
