package webhook

import (
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

const (
	// maxWarningBytes leaves some of the API server's 4,096 to other webhooks. Past that, it cuts every warning to 256.
	maxWarningBytes = 3800
	// maxFindingsShown bounds the findings of one rule in a response.
	maxFindingsShown = 20
)

func render(d *policy.Decision, c *change) admission.Response {
	response := admission.Allowed("")
	if d.Summary.Verdict == v1alpha1.Deny {
		// The code is 403, because with 422 clients show the causes in place of the message.
		response = admission.Denied(denial(d, c))
	}
	response.Warnings = warningsOf(d)
	response.AuditAnnotations = auditAnnotations(d.Summary)
	if source := d.Verdict.Update.NamedBy; source != "" {
		response.AuditAnnotations["named-by"] = string(source)
	}
	return response
}

// warningsOf puts first what blocks the update, or would. Clients print warnings before an error,
// so those of a refusal start by pointing to it, and are kept short.
func warningsOf(d *policy.Decision) []string {
	findings := make([]policy.Finding, 0, len(d.Verdict.Findings))
	for _, effect := range []policy.Effect{policy.Audited, policy.Overridden, policy.Warns} {
		for _, finding := range d.Verdict.Findings {
			if finding.Effect == effect {
				findings = append(findings, finding)
			}
		}
	}
	var lead []string
	levels := details
	if d.Summary.Verdict == v1alpha1.Deny && len(findings) > 0 {
		lead = []string{refusalLead(d.Summary.BlockedBy)}
		levels = details[len(details)-1:]
	} else if audited := d.Summary.WouldBeBlockedBy; len(audited) > 0 {
		lead = []string{policy.Audited.Preface() + strings.Join(audited, ", ") + "."}
	}
	return fitWarnings(lead, findings, notices(d), levels)
}

func refusalLead(blockers []string) string {
	lead := "the request is refused"
	if len(blockers) > 0 {
		lead += " because of " + strings.Join(blockers, ", ")
	}
	return lead + ": see the error below. These warnings are not the cause; `upgrade-guard check` has their fixes."
}

// notices returns the warnings that belong to no rule. A denial has most of them in its message instead, since controllers drop warnings.
func notices(d *policy.Decision) []string {
	var lines []string
	if skipped := d.Verdict.SkippedNotice(); skipped != "" {
		lines = append(lines, skipped)
	}
	if d.Summary.Verdict == v1alpha1.Deny {
		return lines
	}
	if d.ForbiddenWrite != 0 {
		lines = append(lines, "writing the override would have been blocked, but for audit mode: "+d.WhyNotPermitted+".")
	} else if d.OverrideFault != "" && d.Summary.WouldDeny {
		lines = append(lines, "the override on the ClusterVersion "+d.OverrideFault+".")
	}
	if d.Summary.OverrideReason != "" {
		lines = append(lines, "admitted under an override, on the record: "+d.Summary.OverrideReason)
	}
	if d.Verdict.StaleView != 0 {
		lines = append(lines, d.Verdict.StaleView.Preface()+whyWait(&d.Verdict))
	}
	return append(lines, d.Verdict.Notices()...)
}

// detail is how much the warnings say.
type detail struct {
	findingsPerRule int
	withFixes       bool
}

// details runs from the fullest to the shortest. Fixes are dropped whole, since half a command is worse than none.
var details = []detail{
	{findingsPerRule: maxFindingsShown, withFixes: true},
	{findingsPerRule: maxFindingsShown},
	{findingsPerRule: 3},
	{findingsPerRule: 1},
}

// fitWarnings returns the warnings in the fullest detail that fits. If none does, it shortens the lines.
func fitWarnings(lead []string, findings []policy.Finding, notices []string, levels []detail) []string {
	var warnings []string
	for i, level := range levels {
		shown := policy.Abridge(findings, level.findingsPerRule)
		if i < len(levels)-1 && sizeOfMessages(shown) > maxWarningBytes { // It cannot fit, so it is not worth writing.
			continue
		}
		warnings = slices.Concat(lead, level.warnings(shown), notices)
		if size(warnings) <= maxWarningBytes {
			return warnings
		}
	}
	for limit := maxWarningBytes; size(warnings) > maxWarningBytes; limit = limit * 9 / 10 {
		for i := range warnings {
			warnings[i] = text.Clip(warnings[i], limit)
		}
	}
	return warnings
}

func (d detail) warnings(findings []policy.Finding) []string {
	warnings := make([]string, 0, len(findings))
	for _, finding := range findings {
		warning := finding.Headline()
		if d.withFixes && len(finding.Fix) > 0 {
			warning += " Fix: " + finding.Fix.OneLine()
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

func sizeOfMessages(findings []policy.Finding) int {
	total := 0
	for i := range findings {
		total += len(findings[i].Message)
	}
	return total
}

func size(lines []string) int {
	total := 0
	for _, line := range lines {
		total += len(line)
	}
	return total
}

// auditAnnotations have bare keys: the API server puts the webhook's name before each.
func auditAnnotations(decision v1alpha1.Decision) map[string]string {
	annotations := map[string]string{"verdict": string(decision.Verdict), "rules": strings.Join(decision.Rules, ",")}
	if decision.WouldDeny {
		annotations["would-deny"] = "true"
	}
	if decision.Forced {
		annotations["forced"] = "true"
	}
	if decision.OverrideReason != "" {
		annotations["override-reason"] = decision.OverrideReason
	}
	return annotations
}
