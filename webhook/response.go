package webhook

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

const (
	// maxWarningBytes leaves some of the API server's 4,096 to other webhooks. Past that, it cuts every warning to 256.
	maxWarningBytes = 3800
	// maxFindingsShown bounds the findings of one rule in a response.
	maxFindingsShown = 20
)

func render(d *policy.Decision, c *change) admission.Response {
	if d.Abstains {
		return abstained(d.WhyNoRight)
	}
	response := admission.Allowed("")
	if d.Summary.Verdict == v1alpha1.Deny {
		response = admission.Denied(denial(d, c)) // Code 403: with 422, clients show the causes in place of the message.
	}
	var warned []policy.Finding
	for _, finding := range d.Verdict.Findings {
		if finding.Effect != policy.Blocks {
			warned = append(warned, finding)
		}
	}
	response.Warnings = fitWarnings(warned, notices(d))
	response.AuditAnnotations = auditAnnotations(d.Summary)
	if source := d.Verdict.Update.NamedBy; source != "" {
		response.AuditAnnotations["named-by"] = string(source)
	}
	return response
}

// notices returns the warnings that belong to no rule. A denial carries its own, since controllers drop warnings.
func notices(d *policy.Decision) []string {
	var lines []string
	if skipped := d.Verdict.SkippedNotice(); skipped != "" {
		lines = append(lines, skipped)
	}
	if d.Summary.Verdict == v1alpha1.Deny {
		return lines
	}
	if d.ForbiddenWrite != 0 {
		lines = append(lines, "writing the override would have been blocked, but for audit mode: "+d.WhyNoRight+".")
	} else if d.OverrideFault != "" && d.Summary.WouldDeny {
		lines = append(lines, "the override on the ClusterVersion "+d.OverrideFault+".")
	}
	if d.Summary.OverrideReason != "" {
		lines = append(lines, "admitted under an override, on the record: "+d.Summary.OverrideReason)
	}
	if d.Verdict.Blind != 0 {
		lines = append(lines, d.Verdict.Blind.Preface()+staleMessage)
	}
	return append(lines, d.Verdict.Notices()...)
}

// fitWarnings gives each finding one warning. If they do not fit, it first drops the fixes, since half a
// command is worse than none. Then it keeps only a few findings of each rule, and last it shortens the lines.
func fitWarnings(findings []policy.Finding, notices []string) []string {
	var warnings []string
	for _, attempt := range []struct {
		perRule int
		fixes   bool
	}{{maxFindingsShown, true}, {maxFindingsShown, false}, {3, false}, {1, false}} {
		warnings = warnings[:0]
		for _, finding := range policy.Abridge(findings, attempt.perRule) {
			warning := finding.Headline()
			if attempt.fixes && len(finding.Fix) > 0 {
				warning += " Fix: " + finding.Fix.OneLine()
			}
			warnings = append(warnings, warning)
		}
		if warnings = append(warnings, notices...); size(warnings) <= maxWarningBytes {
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
