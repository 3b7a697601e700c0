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
	// maxTargetBytes is more than any version or image needs. The guard prints no override command for a longer target.
	maxTargetBytes = 512
	// typicalFindingBytes is enough room for most findings with their fix.
	typicalFindingBytes = 512
)

// denial tells the admin what is blocked, why it is blocked, how to fix it, and how to override it.
func denial(d *policy.Decision, c *change) string {
	verdict := &d.Verdict
	target := verdict.Update
	if !verdict.Has(policy.Refuses.Is) {
		return rules.Plain("the override annotations cannot be set or changed: " + d.WhyNotPermitted + ".")
	}
	findings := policy.Abridge(verdict.Findings, maxFindingsShown, listFindings)
	var b strings.Builder
	b.Grow((len(findings) + 1) * typicalFindingBytes)
	paragraph := func(prose string) { b.WriteString("\n" + rules.Plain(prose) + "\n") }

	b.WriteString("the update")
	if !target.Current.IsZero() {
		b.WriteString(" from " + target.Current.String())
	}
	b.WriteString(" to " + d.Summary.Target + " is blocked:\n")
	for _, finding := range findings {
		if finding.Effect == policy.Refuses {
			b.WriteString("\n")
			finding.WriteParagraph(&b)
		}
	}
	if verdict.AwaitsData == policy.Refuses {
		problem, fix := awaitedData(verdict)
		b.WriteString("\n  " + problem + "\n    Fix: " + fix.Text + "\n      " + fix.Command + "\n")
	}
	for _, notice := range notices(verdict) {
		b.WriteString("\n" + notice + "\n")
	}
	if d.ForbiddenWrite != 0 {
		paragraph("The override in this request is ignored: " + d.WhyNotPermitted + ".")
	} else if d.OverrideProblem != "" {
		paragraph(d.OverrideProblem)
	}
	if len(verdict.NotOverridable) > 0 {
		paragraph("The policy does not allow an override of " + strings.Join(verdict.NotOverridable, ", ") + ".")
	} else if len(target.Requested()) <= maxTargetBytes {
		b.WriteString("\n" + howToOverride(d, c.fromManifest()))
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// awaitedData explains the field AwaitsData of a verdict.
func awaitedData(verdict *policy.Verdict) (problem string, fix rules.Step) {
	if verdict.Update.Current.IsZero() {
		return "The ClusterVersion has no current version yet, so this update could be a downgrade or skip a minor version.", rules.Step{
			Text:    "Try again when the Cluster Version Operator has written the status. To see whether the operator is running:",
			Command: "oc get pods -n openshift-cluster-version",
		}
	}
	return "upgrade-guard's view of the cluster is stale, and a minor update cannot be undone.", rules.Step{
		Text:    "Try again in a minute. The guard usually recovers by itself. If it does not, read its log:",
		Command: "oc logs -n upgrade-guard deployment/upgrade-guard",
	}
}

// howToOverride returns the instructions for overriding exactly this request.
func howToOverride(d *policy.Decision, fromManifest bool) string {
	verdict := &d.Verdict
	override := suggestedOverride{
		target: verdict.Update.Requested(),
		from:   verdict.Update.Current.String(),
		// The new override replaces the old override, so it must also name the rules that are already waived.
		rules: strings.Join(verdict.Rules(needsOverride), ","),
	}
	if needsOverride(verdict.AwaitsData) {
		override.rules = policy.AllRules
	}
	if d.NeedsTwoPeople {
		// Lines for Git would not help, because one controller would both set the override and request the update.
		return "To accept this risk for " + d.Summary.Target + " only, two people are needed. A user who has permission to override replaces the dots " +
			"with a reason and runs this command. A different user then requests the update:\n  " + override.command()
	}
	var advice string
	if fromManifest {
		advice = adviceForGit + override.manifest() + "\n"
	}
	advice += "To accept this risk for " + d.Summary.Target + " only, replace the dots with your reason and run:\n"
	return advice + "  " + override.command()
}

func needsOverride(effect policy.Effect) bool {
	return effect == policy.Refuses || effect == policy.Overridden
}

const adviceForGit = `If this request comes from Git, revert spec.desiredUpdate there until you are ready. Otherwise, a later sync can start the update as soon as the problem is fixed.
Argo CD stops retrying after five tries, so sync again after the fix. ACM and TALM try again when the ClusterVersion next changes.
To accept the risk in Git, replace the dots with your reason and commit these lines under metadata.annotations:
`

// suggestedOverride holds the values of the override annotations, except for the reason, which the admin fills in.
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

// yamlString also escapes square brackets, because in a denial they mark the name of a rule.
func yamlString(s string) string { return strings.ReplaceAll(strconv.QuoteToASCII(s), "[", `\x5b`) }
