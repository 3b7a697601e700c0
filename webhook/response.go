package webhook

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

const (
	// maxWarningBytes leaves some of the API server's 4,096 bytes for other webhooks.
	// Above that total, the API server cuts every warning to 256 bytes.
	maxWarningBytes = 3800
	// maxFindingsShown bounds the findings of one rule in a response.
	maxFindingsShown = 10
	// listFindings is the command that lists all findings with their fixes.
	listFindings = "upgrade-guard check"
)

func render(d *policy.Decision, request *policy.Request, c *change) admission.Response {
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
	if request.WritesOverride() {
		override := policy.OverrideIn(request.Annotations).Summary()
		response.AuditAnnotations["override-target"] = override.Target
		response.AuditAnnotations["override-rules"] = override.Rules
		response.AuditAnnotations["override-reason"] = override.Reason
	}
	return response
}

// warningsOf returns the warnings of a response, starting with the findings that would have refused the request.
// Clients print warnings before an error, so the warnings of a refusal are short and first point to the error.
func warningsOf(d *policy.Decision) []string {
	verdict := &d.Verdict
	findings := slices.Concat(verdict.Where(policy.Effect.IsAudited), verdict.Where(policy.Overridden.Is), verdict.Where(policy.Warns.Is))
	var lead []string
	levels := details
	if d.Summary.Verdict == v1alpha1.Deny && len(findings) > 0 {
		lead = []string{refusalLead(d.Summary.BlockedBy)}
		levels = details[len(details)-1:]
	} else if audited := d.Summary.WouldBeBlockedBy; len(audited) > 0 {
		lead = []string{"This update WOULD BE BLOCKED (audit mode) by " + strings.Join(audited, ", ") + "."}
	}
	return fitWarnings(lead, findings, otherWarnings(d), levels)
}

func refusalLead(blockers []string) string {
	lead := "The request is refused"
	if len(blockers) > 0 {
		lead += " because of " + strings.Join(blockers, ", ")
	}
	return lead + ". See the error below. The following warnings are not the cause. To see their fixes, run '" + listFindings + "'."
}

// otherWarnings returns the warnings that belong to no rule.
// A denial has most of them in its message instead, because controllers drop warnings.
func otherWarnings(d *policy.Decision) []string {
	lines := d.Verdict.Skipped.Sentences("Skipped")
	if d.Summary.Verdict == v1alpha1.Deny {
		return lines
	}
	add := func(prose string) { lines = append(lines, rules.Plain(prose)) }
	if d.ForbiddenWrite != 0 {
		add("Writing the override WOULD BE BLOCKED (audit mode): " + d.WhyNotPermitted + ".")
	} else if d.OverrideProblem != "" && d.Summary.WouldDeny {
		add(d.OverrideProblem)
	}
	if d.WhyNotRecorded != "" && d.ForbiddenWrite == 0 {
		add("The override is set, but " + d.WhyNotRecorded + ".")
	}
	if d.Approval != nil && d.NeedsTwoPeople && d.Summary.Target == "" {
		add("The policy requires two people for an override. You are the approver of this override, so another user must request the update.")
	}
	if d.Summary.OverrideReason != "" {
		add("The update is admitted under an override. The recorded reason is: " + d.Summary.OverrideReason)
	}
	if d.Verdict.AwaitsData != 0 {
		problem, _ := awaitedData(&d.Verdict)
		add(d.Verdict.AwaitsData.Label() + problem)
	}
	return append(lines, notices(&d.Verdict)...)
}

// notices returns the notices of a verdict and the rules that were not checked, each as one line.
func notices(verdict *policy.Verdict) []string {
	var lines []string
	for _, notice := range verdict.Notices() {
		lines = append(lines, notice.String())
	}
	if verdict.Hosted {
		return lines
	}
	return append(lines, verdict.NotChecked.Sentences("Not checked")...)
}

// detail is how much the warnings say.
type detail struct {
	findingsPerRule int
	withFixes       bool
}

// details lists the levels of detail, from the longest to the shortest. A fix is never shortened, because part of a command is worse than no command.
var details = []detail{
	{findingsPerRule: maxFindingsShown, withFixes: true},
	{findingsPerRule: maxFindingsShown},
	{findingsPerRule: 3},
	{findingsPerRule: 1},
}

// fitWarnings returns the warnings at the longest level of detail that fits. If no level fits, it shortens the lines.
func fitWarnings(lead []string, findings []policy.Finding, notices []string, levels []detail) []string {
	var warnings []string
	for i, level := range levels {
		shown := policy.Abridge(findings, level.findingsPerRule, listFindings)
		if i < len(levels)-1 && sizeOfMessages(shown) > maxWarningBytes { // This level cannot fit, so skip the work of writing it.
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
		parts := []string{finding.Headline()}
		if d.withFixes && len(finding.Fix) > 0 {
			parts = append(parts, "Fix:")
			for _, step := range finding.Fix {
				parts = append(parts, step.String())
			}
		}
		warnings = append(warnings, strings.Join(parts, " "))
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

// auditAnnotations have keys without a prefix, because the API server adds the name of the webhook.
func auditAnnotations(decision v1alpha1.Decision) map[string]string {
	annotations := map[string]string{"verdict": string(decision.Verdict), "rules": strings.Join(decision.Rules, ",")}
	if decision.Target != "" {
		annotations["target"] = decision.Target
	}
	if len(decision.Overridden) > 0 { // Auditors find the overridden updates by this key, so it is never left out.
		annotations["approved-by"] = cmp.Or(decision.ApprovedBy, "(not recorded)")
	}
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
