package policy

import (
	"cmp"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
)

// Options are the settings that only the command line has. The webhook uses none of them.
type Options struct {
	// At is the time that decides whether an exemption has expired, however old the data of the cluster is.
	// The zero time means the present.
	At time.Time
	// AllowMissing names rules that count as skipped if they lack data, although they can block.
	AllowMissing []string
}

// With returns a copy of the policy that applies the options.
func (p *Policy) With(options Options, now time.Time) *Policy {
	applied := *p
	applied.allowMissing = options.AllowMissing
	applied.exemptions = nil
	applied.Exemptions = nil
	for i, exemption := range p.exemptions {
		if !calendar.HasExpired(exemption.Expires, cmp.Or(options.At, now)) {
			exemption.Expires = time.Time{}
			applied.exemptions = append(applied.exemptions, exemption)
			applied.Exemptions = append(applied.Exemptions, p.Exemptions[i])
		}
	}
	return &applied
}
