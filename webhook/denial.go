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
)

// denial tells the admin what is blocked, why, how to fix it, and how to go ahead regardless.
func denial(d *policy.Decision, c *change) string {
	verdict, update := &d.Verdict, d.Verdict.Update
	if !verdict.Has(policy.Blocks) {
		return "the override annotations cannot be set or changed: " + d.WhyNoRight + "."
	}
	var b strings.Builder
	b.WriteString("the update")
	if !update.Current.IsZero() {
		b.WriteString(" from " + update.Current.String())
	}
	b.WriteString(" to " + rules.Plain(update.Name()) + " is blocked:\n")

	blockers := slices.DeleteFunc(slices.Clone(verdict.Findings), func(f policy.Finding) bool { return f.Effect != policy.Blocks })
	for _, finding := range policy.Abridge(blockers, maxFindingsShown) {
		b.WriteString("\n" + finding.Paragraph())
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
	if len(update.Requested()) <= maxTargetBytes {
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
	var manifest string
	if fromManifest {
		manifest = fmt.Sprintf(`If this comes from Git, it is admitted on the first sync after the fix. Until then, revert spec.desiredUpdate there.
To accept the risk in Git, commit these under metadata.annotations:
  %s: %s
  %s: %s
  %s: "..."

`, policy.OverrideAnnotation, yamlString(update.Requested()), policy.OverrideRulesAnnotation, names, policy.OverrideReasonAnnotation)
	}
	return fmt.Sprintf("%sTo accept this risk for %s only:\n  oc annotate clusterversion version --overwrite %s=%s %s=%s %s='...'",
		manifest, rules.Plain(update.Name()),
		policy.OverrideAnnotation, text.Quote(update.Requested()), policy.OverrideRulesAnnotation, names, policy.OverrideReasonAnnotation)
}

// yamlString escapes square brackets too, which in a denial mark a rule's name.
func yamlString(s string) string { return strings.ReplaceAll(strconv.QuoteToASCII(s), "[", `\x5b`) }
