// Package policy makes every decision. Judge turns the rules' findings into a verdict, for the policy's
// status and the command line. Decide adds what only a request has: a requester, and perhaps an override.
package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

const (
	maxSanitizedBytes = 300
	// maxProblems keeps the problems within one condition's message. The schema admits thousands of fields that do not parse.
	maxProblems = 20
)

// Policy is an UpgradePolicy's spec, parsed.
type Policy struct {
	// Mode is the global mode in force.
	Mode v1alpha1.Mode
	// Problems names the first fields that cannot be used, and counts the rest. None of them weakens the guard.
	Problems []string
	// Exemptions are those that can be used, as they were written.
	Exemptions []v1alpha1.Exemption

	settings     map[string]v1alpha1.RuleSetting
	enabled      []rules.Rule
	allowed      *release.Range
	calendar     *calendar.Calendar
	forbidForce  bool
	exemptions   []cluster.Exemption
	allowMissing []string
	// unread is set if the cluster may have a policy that could never be read.
	unread bool
}

// New parses a spec. The empty spec is the default policy; fallback is the mode if it sets none.
func New(spec v1alpha1.UpgradePolicySpec, fallback v1alpha1.Mode) *Policy {
	p := &Policy{Mode: cmp.Or(spec.Mode, fallback), settings: map[string]v1alpha1.RuleSetting{}, forbidForce: spec.ForbidForce}
	// An API server without CEL stores some specs that the schema forbids.
	for _, fault := range validateSpec(spec) {
		p.problem("%s is ignored: %s", fault.Field, fault.ErrorBody())
	}
	for _, setting := range spec.Rules {
		if setting.Name == rules.UnknownTarget.Name && setting.Mode == v1alpha1.Disabled {
			setting.Mode = ""
		}
		p.settings[setting.Name] = setting
	}
	p.enabled = slices.DeleteFunc(slices.Clone(rules.All), func(rule rules.Rule) bool { return !p.Runs(rule.Name) })
	if spec.AllowedVersions != nil {
		p.allowed = release.NewRange(*spec.AllowedVersions)
		if p.allowed.Err != nil {
			p.problem("spec.allowedVersions does not parse, so it blocks minor updates: %v", p.allowed.Err)
		}
	}
	if p.calendar = calendar.New(spec.Windows, spec.Freezes); p.calendar != nil {
		for _, problem := range p.calendar.Problems {
			p.problem("%s does not parse, so it blocks minor updates: %v", problem.Field, problem.Err)
		}
	}
	for i, exemption := range spec.Exemptions {
		p.addExemption(i, exemption)
	}
	if more := len(p.Problems) - maxProblems; more > 0 {
		p.Problems = append(p.Problems[:maxProblems], fmt.Sprintf("and %d more", more))
	}
	return p
}

// Unread returns the default policy, for a cluster whose own has never been read and so may forbid any update.
func Unread(mode v1alpha1.Mode) *Policy {
	p := New(v1alpha1.UpgradePolicySpec{}, mode)
	p.unread = true
	return p
}

func (p *Policy) addExemption(index int, exemption v1alpha1.Exemption) {
	if len(validateExemption(nil, exemption)) > 0 { // The fault has been noted.
		return
	}
	selector, err := nodes.NewSelector(&exemption.NodeSelector)
	if err != nil {
		p.problem("spec.exemptions[%d].nodeSelector does not parse, so it exempts nothing: %v", index, err)
		return
	}
	for i, pattern := range exemption.Objects {
		if _, err := path.Match(pattern, ""); err != nil {
			p.problem("spec.exemptions[%d].objects[%d] does not parse, so it exempts nothing: %v", index, i, err)
		}
	}
	parsed := cluster.Exemption{Exemption: nodes.Exemption{Selector: selector, Rules: exemption.Rules}, Objects: exemption.Objects}
	if exemption.Expires != nil {
		parsed.Expires = exemption.Expires.Time
	}
	p.exemptions = append(p.exemptions, parsed)
	p.Exemptions = append(p.Exemptions, exemption)
}

// Runs reports whether a rule is run, that is, not Disabled.
func (p *Policy) Runs(rule string) bool { return p.settings[rule].Mode != v1alpha1.Disabled }

// only returns the policy with one rule to run, and no other.
func (p *Policy) only(rule rules.Rule) *Policy {
	narrowed := *p
	narrowed.enabled = []rules.Rule{rule}
	return &narrowed
}

// Kinds returns the kinds to read. Nothing is read for a Disabled rule.
func (p *Policy) Kinds() []*kind.Resource { return rules.KindsOf(p.enabled) }

// Snapshot builds the snapshot to judge by, with the policy's exemptions applied as they stand at now.
func (p *Policy) Snapshot(objects cluster.Objects, now time.Time) *cluster.Snapshot {
	return cluster.NewSnapshot(objects, p.exemptions, now)
}

func (p *Policy) problem(format string, a ...any) {
	p.Problems = append(p.Problems, Sanitized(fmt.Sprintf(format, a...)))
}

// Sanitized makes text from a request, a policy or an error short and safe enough to stand in a message.
func Sanitized(s string) string {
	return text.Clip(rules.Plain(strings.TrimSpace(s)), maxSanitizedBytes)
}
