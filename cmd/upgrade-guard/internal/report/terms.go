package report

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// exemptionJSON is an exemption that was in force. It has a node selector or objects.
type exemptionJSON struct {
	NodeSelector string       `json:"nodeSelector,omitempty"`
	Objects      []string     `json:"objects"`
	Rules        []string     `json:"rules"`
	Reason       string       `json:"reason"`
	Expires      *metav1.Time `json:"expires,omitempty"`
}

func exemptionsOf(c *source.Cluster) []exemptionJSON {
	exemptions := []exemptionJSON{}
	for _, e := range c.Policy.Exemptions {
		shown := exemptionJSON{Objects: printable(e.Objects), Rules: e.Rules, Reason: policy.Sanitized(e.Reason), Expires: e.Expires}
		if len(e.Objects) == 0 {
			shown.NodeSelector = policy.Sanitized(metav1.FormatLabelSelector(&e.NodeSelector))
		}
		exemptions = append(exemptions, shown)
	}
	return exemptions
}

func (e exemptionJSON) String() string {
	line := "nodes with " + e.NodeSelector
	if len(e.Objects) > 0 {
		line = text.Clip(commas(e.Objects), maxPatternsBytes)
	}
	line += ", from " + commas(e.Rules)
	if e.Expires != nil {
		line += ", until " + e.Expires.UTC().Format(time.RFC3339)
	}
	return line + ": " + e.Reason
}

// maxPatternsBytes bounds the patterns of one exemption in text. The JSON has them all.
const maxPatternsBytes = 200

// overrideJSON is the override that is set on the ClusterVersion, whole or not.
type overrideJSON struct {
	Target string `json:"target"`
	From   string `json:"from"`
	Rules  string `json:"rules"`
	Reason string `json:"reason"`
}

func overrideOf(c *source.Cluster) *overrideJSON {
	annotation := func(key string) string { return policy.Sanitized(c.Version.Annotations[key]) }
	override := overrideJSON{
		Target: annotation(v1alpha1.OverrideAnnotation),
		From:   annotation(v1alpha1.OverrideFromAnnotation),
		Rules:  annotation(v1alpha1.OverrideRulesAnnotation),
		Reason: annotation(v1alpha1.OverrideReasonAnnotation),
	}
	if override == (overrideJSON{}) {
		return nil
	}
	return &override
}

// describeTerms tells of what can make the guard pass an update that its rules object to.
func describeTerms(p page, c *source.Cluster) {
	var exempt []string
	for _, exemption := range exemptionsOf(c) {
		exempt = append(exempt, exemption.String())
	}
	if len(exempt) > 0 {
		p.paragraph("Exempt in the policy:")
		p.list(exempt)
	}
	if o := overrideOf(c); o != nil {
		from := ""
		if o.From != "" {
			from = " from " + o.From
		}
		p.paragraph(fmt.Sprintf("An override of %q is set for the update%s to %q, with the reason %q. This report does not apply it, but the webhook may.",
			o.Rules, from, o.Target, o.Reason))
	}
}
