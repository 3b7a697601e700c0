package webhook

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

const (
	staleMessage    = "upgrade-guard's view of the cluster is stale, and a minor update cannot be undone."
	noStatusMessage = "the ClusterVersion has no current version yet, so this could be a downgrade or skip a minor."

	// maxTargetBytes is more than any version or image needs. No override command is printed for a longer target.
	maxTargetBytes = 512

	// typicalFindingBytes is room for most findings and their fix.
	typicalFindingBytes = 512
)

// denial tells the admin what is blocked, why, how to fix it, and how to go ahead regardless.
func denial(d *policy.Decision, c *change) string {
	verdict := &d.Verdict
	target := verdict.Update
	if !verdict.Has(policy.Blocks) {
		return "the override annotations cannot be set or changed: " + d.WhyNotPermitted + "."
	}
	findings := policy.Abridge(verdict.Findings, maxFindingsShown)
	var b strings.Builder
	b.Grow((len(findings) + 1) * typicalFindingBytes)
	b.WriteString("the update")
	if !target.Current.IsZero() {
		b.WriteString(" from " + target.Current.String())
	}
	b.WriteString(" to " + rules.Plain(target.Name()) + " is blocked:\n")

	for _, finding := range findings {
		if finding.Effect == policy.Blocks {
			b.WriteString("\n")
			finding.WriteParagraph(&b)
		}
	}
	if verdict.StaleView == policy.Blocks {
		b.WriteString("\n  " + whyWait(verdict) + "\n    Fix: " + howToWait(verdict) + "\n")
	}
	for _, notice := range verdict.Notices() {
		b.WriteString("\n" + text.Capitalize(notice) + "\n")
	}
	if d.ForbiddenWrite != 0 {
		b.WriteString("\nThe override in this request does not count: " + d.WhyNotPermitted + ".\n")
	} else if d.OverrideFault != "" {
		b.WriteString("\nThe override on the ClusterVersion " + d.OverrideFault + ".\n")
	}
	if len(verdict.NotOverridable) > 0 {
		b.WriteString("\nThe policy lets no override waive " + strings.Join(verdict.NotOverridable, ", ") + ".")
	} else if len(target.Requested()) <= maxTargetBytes {
		b.WriteString("\n" + howToOverride(verdict, c.fromManifest()))
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// whyWait explains a verdict's StaleView.
func whyWait(verdict *policy.Verdict) string {
	if verdict.Update.Current.IsZero() {
		return noStatusMessage
	}
	return staleMessage
}

func howToWait(verdict *policy.Verdict) string {
	if verdict.Update.Current.IsZero() {
		return "try again once the cluster-version operator has written the status. To see whether it runs:\n" +
			"      oc get pods -n openshift-cluster-version"
	}
	return "try again in a minute; it recovers by itself. If it does not, read its log:\n" +
		"      oc logs -n upgrade-guard deployment/upgrade-guard"
}

// howToOverride gives the override for exactly this request.
func howToOverride(verdict *policy.Verdict, fromManifest bool) string {
	override := suggestedOverride{
		target: verdict.Update.Requested(),
		from:   verdict.Update.Current.String(),
		// The new override replaces the old one, so it has to name the rules that are waived already.
		rules: strings.Join(verdict.Rules(policy.Blocks, policy.Overridden), ","),
	}
	if verdict.StaleView == policy.Blocks || verdict.StaleView == policy.Overridden {
		override.rules = policy.AllRules
	}
	var advice string
	if fromManifest {
		advice = adviceForGit + override.manifest() + "\n"
	}
	advice += "To accept this risk for " + rules.Plain(verdict.Update.Name()) + " only, put your reason in place of the dots:\n"
	return advice + "  " + override.command()
}

const adviceForGit = `If this comes from Git, revert spec.desiredUpdate there until you are ready: once the cause clears, any later sync can start the update.
Argo CD stops retrying after five tries, so sync again after the fix. ACM and TALM try again when the ClusterVersion next changes.
To accept the risk in Git, commit these under metadata.annotations, with your reason in place of the dots:
`

// suggestedOverride holds the values of the override annotations, but for the reason, which the admin fills in.
type suggestedOverride struct {
	target string
	// from is empty if the current release is not known.
	from  string
	rules string
}

func (o suggestedOverride) command() string {
	// A trailing hyphen removes the annotation, which an earlier override may have left.
	from := v1alpha1.OverrideFromAnnotation + "-"
	if o.from != "" {
		from = v1alpha1.OverrideFromAnnotation + "=" + text.Quote(o.from)
	}
	words := []string{
		"oc annotate clusterversion version --overwrite",
		v1alpha1.OverrideAnnotation + "=" + text.Quote(o.target),
		from,
		v1alpha1.OverrideRulesAnnotation + "=" + o.rules,
		v1alpha1.OverrideReasonAnnotation + "='" + policy.ReasonPlaceholder + "'",
	}
	return strings.Join(words, " ")
}

// manifest returns the annotations as indented lines of YAML.
func (o suggestedOverride) manifest() string {
	var b strings.Builder
	fmt.Fprintf(&b, "  %s: %s\n", v1alpha1.OverrideAnnotation, yamlString(o.target))
	if o.from != "" {
		fmt.Fprintf(&b, "  %s: %s\n", v1alpha1.OverrideFromAnnotation, yamlString(o.from))
	}
	fmt.Fprintf(&b, "  %s: %s\n", v1alpha1.OverrideRulesAnnotation, o.rules)
	fmt.Fprintf(&b, "  %s: %q\n", v1alpha1.OverrideReasonAnnotation, policy.ReasonPlaceholder)
	return b.String()
}

// yamlString escapes square brackets too, which in a denial mark a rule's name.
func yamlString(s string) string { return strings.ReplaceAll(strconv.QuoteToASCII(s), "[", `\x5b`) }
