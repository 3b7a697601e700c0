package webhook

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

const (
	staleMessage = "upgrade-guard's view of the cluster is stale, and a minor update cannot be undone."

	// maxTargetBytes is more than any version or image needs. No override command is printed for a longer target.
	maxTargetBytes = 512

	// typicalFindingBytes is room for most findings and their fix.
	typicalFindingBytes = 512
)

// denial tells the admin what is blocked, why, how to fix it, and how to go ahead regardless.
func denial(d *policy.Decision, c *change) string {
	verdict, update := &d.Verdict, d.Verdict.Update
	if !verdict.Has(policy.Blocks) {
		return "the override annotations cannot be set or changed: " + d.WhyNoRight + "."
	}
	findings := policy.Abridge(verdict.Findings, maxFindingsShown)
	var b strings.Builder
	b.Grow((len(findings) + 1) * typicalFindingBytes)
	b.WriteString("the update")
	if !update.Current.IsZero() {
		b.WriteString(" from " + update.Current.String())
	}
	b.WriteString(" to " + rules.Plain(update.Name()) + " is blocked:\n")

	for _, finding := range findings {
		if finding.Effect == policy.Blocks {
			b.WriteString("\n")
			finding.WriteParagraph(&b)
		}
	}
	if verdict.Blind == policy.Blocks {
		b.WriteString("\n  " + staleMessage + "\n    Fix: try again in a minute; it recovers by itself. If it does not, read its log:\n" +
			"      oc logs -n upgrade-guard deployment/upgrade-guard\n")
	}
	for _, notice := range verdict.Notices() {
		b.WriteString("\n" + text.Capitalize(notice) + "\n")
	}
	if d.ForbiddenWrite != 0 {
		b.WriteString("\nThe override in this request does not count: " + d.WhyNoRight + ".\n")
	} else if d.OverrideFault != "" {
		b.WriteString("\nThe override on the ClusterVersion " + d.OverrideFault + ".\n")
	}
	if fixed := verdict.NotOverridable; len(fixed) > 0 {
		b.WriteString("\nThe policy lets no override waive " + strings.Join(fixed, ", ") + ".")
	} else if len(update.Requested()) <= maxTargetBytes {
		b.WriteString("\n" + howToOverride(verdict, c.fromManifest()))
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// howToOverride gives the override for exactly this request. It keeps the rules that are waived already.
func howToOverride(verdict *policy.Verdict, fromManifest bool) string {
	update := verdict.Update
	names := strings.Join(verdict.Rules(policy.Blocks, policy.Overridden), ",")
	if verdict.Blind == policy.Blocks || verdict.Blind == policy.Overridden {
		names = policy.AllRules
	}
	command := []string{policy.OverrideAnnotation + "=" + text.Quote(update.Requested()), policy.OverrideFromAnnotation + "-", policy.OverrideRulesAnnotation + "=" + names}
	manifest := []string{policy.OverrideAnnotation + ": " + yamlString(update.Requested()), policy.OverrideRulesAnnotation + ": " + names}
	if current := update.Current.String(); current != "" {
		command[1] = policy.OverrideFromAnnotation + "=" + text.Quote(current)
		manifest = slices.Insert(manifest, 1, policy.OverrideFromAnnotation+": "+yamlString(current))
	}
	var inGit string
	if fromManifest {
		inGit = fmt.Sprintf(`If this comes from Git, revert spec.desiredUpdate there until you are ready: once the cause clears, any later sync can start the update.
Argo CD stops retrying after five tries, so sync again after the fix. ACM and TALM try again when the ClusterVersion next changes.
To accept the risk in Git, commit these under metadata.annotations, with your reason in place of the dots:
  %s
  %s: %q

`, strings.Join(manifest, "\n  "), policy.OverrideReasonAnnotation, policy.ReasonPlaceholder)
	}
	return fmt.Sprintf("%sTo accept this risk for %s only, put your reason in place of the dots:\n  oc annotate clusterversion version --overwrite %s %s='%s'",
		inGit, rules.Plain(update.Name()), strings.Join(command, " "), policy.OverrideReasonAnnotation, policy.ReasonPlaceholder)
}

// yamlString escapes square brackets too, which in a denial mark a rule's name.
func yamlString(s string) string { return strings.ReplaceAll(strconv.QuoteToASCII(s), "[", `\x5b`) }
