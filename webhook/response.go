package webhook

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

const (
	// maxWarningBytes leaves some of the API server's 4,096 to other webhooks. Past that, it cuts every warning to 256.
	maxWarningBytes = 3800
	// maxFindingsShown bounds the findings of one rule in a response.
	maxFindingsShown = 20
	maxQuotedBytes   = 500
)

func (r *review) respond(decision v1alpha1.Decision) admission.Response {
	response := admission.Allowed("")
	if decision.Verdict == v1alpha1.Deny {
		response = admission.Denied(r.denial()) // Code 403: with 422, clients show the causes in place of the message.
	}
	response.Warnings = fitWarnings(r.findings(func(e policy.Effect) bool { return e != policy.Blocks }), r.notices(decision))
	response.AuditAnnotations = auditAnnotations(decision)
	if source := r.verdict.Update.NamedBy; source != "" {
		response.AuditAnnotations["named-by"] = string(source)
	}
	return response
}

func (r *review) findings(wanted func(policy.Effect) bool) []policy.Finding {
	var findings []policy.Finding
	for _, finding := range r.verdict.Findings {
		if wanted(finding.Effect) {
			findings = append(findings, finding)
		}
	}
	return findings
}

// notices returns the warnings that belong to no rule. A denial carries its own, since controllers drop warnings.
func (r *review) notices(decision v1alpha1.Decision) []string {
	if decision.Verdict == v1alpha1.Deny {
		return nil
	}
	var notices []string
	if r.forbiddenWrite != 0 {
		notices = append(notices, "writing the override would have been blocked, but for audit mode: "+r.whyNoRight()+".")
	} else if r.overrideFault != "" && decision.WouldDeny {
		notices = append(notices, "the override on the ClusterVersion did not count: "+r.overrideFault+".")
	}
	if decision.OverrideReason != "" {
		notices = append(notices, "admitted under an override, on the record: "+decision.OverrideReason)
	}
	if r.verdict.Blind != 0 {
		notices = append(notices, r.verdict.Blind.Preface()+blindMessage)
	}
	if r.requestsUpdate() {
		notices = append(notices, r.verdict.Notices()...)
	}
	return notices
}

// fitWarnings gives each finding one warning. When they do not fit it gives up fixes, since half a
// command is worse than none; then all but a few findings of each rule; and last the ends of lines.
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
	if decision.OverrideReason != "" {
		annotations["override-reason"] = decision.OverrideReason
	}
	return annotations
}

// quoted makes text from the request, or from an error, fit to stand in a response.
func quoted(s string) string { return text.Clip(rules.Plain(s), maxQuotedBytes) }
