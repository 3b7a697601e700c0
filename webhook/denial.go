package webhook

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

const (
	blindMessage = "upgrade-guard has no current view of the cluster, and a minor update cannot be undone."

	// maxTargetBytes is more than any version or image needs. A longer target is not worth a command.
	maxTargetBytes = 512
)

// denial tells the admin what is blocked, why, how to fix it, and how to go ahead regardless.
func (r *review) denial() string {
	if !r.verdict.Has(policy.Blocks) {
		return "the override annotations cannot be set or changed: " + r.whyNoRight() + "."
	}
	update := r.verdict.Update
	var b strings.Builder
	b.WriteString("the update")
	if !update.Current.IsZero() {
		b.WriteString(" from " + update.Current.String())
	}
	b.WriteString(" to " + quoted(update.Name()) + " is blocked:\n")

	for _, finding := range policy.Abridge(r.findings(func(e policy.Effect) bool { return e == policy.Blocks }), maxFindingsShown) {
		b.WriteString("\n" + finding.Paragraph())
	}
	if r.verdict.Blind == policy.Blocks {
		b.WriteString("\n  " + blindMessage + "\n    Fix: try again in a minute; it recovers by itself. If it does not, read its log:\n" +
			"      oc logs -n upgrade-guard deployment/upgrade-guard\n")
	}
	for _, notice := range r.verdict.Notices() {
		b.WriteString("\n" + text.Capitalize(notice) + "\n")
	}
	if note := r.overrideNote(); note != "" {
		b.WriteString("\n" + note + "\n")
	}
	if len(update.Requested()) <= maxTargetBytes {
		b.WriteString("\n" + r.wayRound())
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// overrideNote says why an override that is present did not lift the block.
func (r *review) overrideNote() string {
	switch {
	case r.forbiddenWrite != 0:
		return "The override in this request does not count: " + r.whyNoRight() + "."
	case r.overrideFault != "" && r.verdict.Has(policy.Overridden):
		return "The override on the ClusterVersion does not count in full: " + r.overrideFault + "."
	case r.overrideFault != "":
		return "The override on the ClusterVersion does not count: " + r.overrideFault + "."
	case r.override() != policy.Override{}:
		uncovered := cmp.Or(strings.Join(r.verdict.Rules(policy.Blocks), ", "), "the rules that were not checked")
		return "The override on the ClusterVersion does not cover " + uncovered + "."
	default:
		return ""
	}
}

// wayRound gives the override for exactly this request. It keeps the rules that are waived already.
func (r *review) wayRound() string {
	update := r.verdict.Update
	names := strings.Join(r.verdict.Rules(policy.Blocks, policy.Overridden), ",")
	if r.verdict.Blind == policy.Blocks || r.verdict.Blind == policy.Overridden {
		names = policy.AllRules
	}
	var manifest string
	if r.fromManifest() {
		manifest = fmt.Sprintf(`If this comes from Git, it is admitted on the first sync after the fix. Until then, revert spec.desiredUpdate there.
To accept the risk in Git, commit these under metadata.annotations:
  %s: %s
  %s: %s
  %s: "..."

`, policy.OverrideAnnotation, yamlString(update.Requested()), policy.OverrideRulesAnnotation, names, policy.OverrideReasonAnnotation)
	}
	return fmt.Sprintf("%sTo accept this risk for %s only:\n  oc annotate clusterversion version --overwrite %s=%s %s=%s %s='...'",
		manifest, quoted(update.Name()),
		policy.OverrideAnnotation, text.Quote(update.Requested()), policy.OverrideRulesAnnotation, names, policy.OverrideReasonAnnotation)
}

// yamlString escapes square brackets too, which in a denial mark a rule's name.
func yamlString(s string) string { return strings.ReplaceAll(strconv.QuoteToASCII(s), "[", `\x5b`) }
