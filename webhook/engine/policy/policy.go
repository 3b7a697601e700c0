// Package policy decides what findings mean. Judge applies the policy to the findings of the rules, and returns a verdict.
// Decide adds what only an admission request has: a user, and perhaps an override.
package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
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

// maxProblems keeps the problems within the message of one condition. The schema admits thousands of fields that do not parse.
const maxProblems = 20

// Policy is the parsed spec of an UpgradePolicy.
type Policy struct {
	// Mode is the global mode that is in force.
	Mode v1alpha1.Mode
	// Generation is the generation of the stored policy that the spec comes from, or zero. It is only recorded.
	Generation int64
	// Problems names the first fields that cannot be used, and counts the rest. An unusable field never weakens the guard.
	Problems []string
	// Exemptions are the usable exemptions, as they were written.
	Exemptions []v1alpha1.Exemption

	rules              []rules.Rule
	settings           map[string]v1alpha1.RuleSetting
	ruleInput          rules.Settings
	exemptions         []cluster.Exemption
	allowMissing       []string
	twoPersonOverrides bool
	// unread is set if the cluster may have a policy that the guard has never been able to read.
	unread bool
	// forecasts is set if the update in progress that is being judged has not really started.
	forecasts bool
}

// New parses a spec. The empty spec is the default policy. The fallback mode applies if the spec sets no mode.
func New(spec v1alpha1.UpgradePolicySpec, fallback v1alpha1.Mode) *Policy {
	p := &Policy{Mode: cmp.Or(spec.Mode, fallback), rules: rules.All, settings: map[string]v1alpha1.RuleSetting{}}
	p.twoPersonOverrides = spec.TwoPersonOverrides
	p.ruleInput.ForbidForce = spec.ForbidForce
	// An API server without CEL can store some specs that the schema forbids.
	for _, err := range validateSpec(spec) {
		p.problem("%s is ignored: %s", err.Field, err.ErrorBody())
	}
	for _, setting := range spec.Rules {
		if setting.Name == rules.UnknownTarget.Name && setting.Mode == v1alpha1.Disabled {
			setting.Mode = ""
		}
		p.settings[setting.Name] = setting
	}
	p.ruleInput.Disabled = slices.DeleteFunc(rules.CommandNames(), func(rule string) bool { return p.settings[rule].Mode != v1alpha1.Disabled })
	if spec.AllowedVersions != nil {
		p.ruleInput.Allowed = release.NewRange(*spec.AllowedVersions)
		if p.ruleInput.Allowed.Err != nil {
			p.problem("spec.allowedVersions does not parse, so it blocks minor updates: %v", p.ruleInput.Allowed.Err)
		}
	}
	if p.ruleInput.Calendar = calendar.New(spec.Windows, spec.Freezes); p.ruleInput.Calendar != nil {
		for _, problem := range p.ruleInput.Calendar.Problems {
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

// Unread returns the default policy, for a cluster whose policy has never been read. That policy may forbid any update.
func Unread(mode v1alpha1.Mode) *Policy {
	p := New(v1alpha1.UpgradePolicySpec{}, mode)
	p.unread = true
	return p
}

func (p *Policy) addExemption(index int, exemption v1alpha1.Exemption) {
	if len(validateExemption(nil, exemption)) > 0 { // New has already reported the problem.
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

// Runs reports whether the policy runs a rule, which means that the rule is not Disabled.
func (p *Policy) Runs(rule string) bool { return !slices.Contains(p.ruleInput.Disabled, rule) }

// Only returns a copy of the policy that judges by these rules alone.
func (p *Policy) Only(some ...rules.Rule) *Policy {
	narrowed := *p
	narrowed.rules = some
	return &narrowed
}

// WithAlerts returns a copy of the policy that also judges the alerts. Every snapshot that it judges must have Alerts.
func (p *Policy) WithAlerts() *Policy { return p.Only(rules.OfCommands...) }

// Kinds returns the resource types to read. Nothing is read for a Disabled rule.
func (p *Policy) Kinds() []*kind.Resource {
	return rules.KindsOf(slices.DeleteFunc(slices.Clone(p.rules), func(rule rules.Rule) bool { return !p.Runs(rule.Name) }))
}

// Snapshot builds the snapshot of some objects, and applies the exemptions that are in force at the given time.
func (p *Policy) Snapshot(objects cluster.Objects, now time.Time) *cluster.Snapshot {
	return cluster.NewSnapshot(objects, p.exemptions, now)
}

// AllowedVersions returns the releases that the policy allows, or nil if the policy sets no limit.
func (p *Policy) AllowedVersions() *release.Range { return p.ruleInput.Allowed }

// Allows reports whether a release is within the allowedVersions of the policy, or the rule that checks them is disabled.
func (p *Policy) Allows(version release.Version) bool {
	allowed := p.AllowedVersions()
	return allowed == nil || allowed.Contains(version) || !p.Runs(rules.AllowedVersions.Name)
}

func (p *Policy) problem(format string, a ...any) {
	p.Problems = append(p.Problems, text.Short(fmt.Sprintf(format, a...)))
}
