// Package policy turns the rules' findings into a verdict. Judge is the one way
// to a verdict: the webhook, the policy's status and the command line all call it.
package policy

import (
	"cmp"
	"fmt"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

const maxProblemBytes = 300

// Policy is an UpgradePolicy's spec, parsed.
type Policy struct {
	// Mode is the global mode in force.
	Mode v1alpha1.Mode
	// Problems names each field that does not parse. None of them weakens the guard.
	Problems []string

	settings   map[string]v1alpha1.RuleSetting
	allowed    *release.Range
	exemptions []cluster.Exemption
}

// New parses a spec. The empty spec is the default policy; fallback is the mode if it sets none.
func New(spec v1alpha1.UpgradePolicySpec, fallback v1alpha1.Mode) *Policy {
	p := &Policy{Mode: cmp.Or(spec.Mode, fallback), settings: map[string]v1alpha1.RuleSetting{}}
	for _, setting := range spec.Rules {
		p.settings[setting.Name] = setting
	}
	if spec.AllowedVersions != "" {
		if p.allowed = release.NewRange(spec.AllowedVersions); p.allowed.Err != nil {
			p.problem("spec.allowedVersions does not parse, so it blocks minor updates: %v", p.allowed.Err)
		}
	}
	for i, exemption := range spec.Exemptions {
		selector, err := cluster.NewSelector(&exemption.NodeSelector)
		if err != nil {
			p.problem("spec.exemptions[%d].nodeSelector does not parse, so it exempts nothing: %v", i, err)
			continue
		}
		parsed := cluster.Exemption{Selector: selector, Rules: exemption.Rules}
		if exemption.Expires != nil {
			parsed.Expires = exemption.Expires.Time
		}
		p.exemptions = append(p.exemptions, parsed)
	}
	return p
}

// Snapshot builds the snapshot to judge by, with the policy's exemptions applied as they stand at now.
func (p *Policy) Snapshot(objects cluster.Objects, now time.Time) *cluster.Snapshot {
	return cluster.NewSnapshot(objects, p.exemptions, now)
}

func (p *Policy) problem(format string, a ...any) {
	p.Problems = append(p.Problems, text.Clip(rules.Plain(fmt.Sprintf(format, a...)), maxProblemBytes))
}
