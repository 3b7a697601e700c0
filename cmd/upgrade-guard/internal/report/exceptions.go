package report

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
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
		shown := exemptionJSON{Objects: list(e.Objects), Rules: list(e.Rules), Reason: text.Short(e.Reason), Expires: e.Expires}
		if len(e.Objects) == 0 {
			shown.NodeSelector = text.Short(metav1.FormatLabelSelector(&e.NodeSelector))
		}
		exemptions = append(exemptions, shown)
	}
	return exemptions
}

func (e exemptionJSON) String() string {
	line := "Nodes with " + e.NodeSelector
	if len(e.Objects) > 0 {
		line = "Objects that match " + text.Clip(commas(e.Objects), maxPatternsBytes)
	}
	line += " are ignored by " + commas(e.Rules)
	if e.Expires != nil {
		line += " until " + e.Expires.UTC().Format(time.RFC3339)
	}
	return line + ". Reason: " + e.Reason
}

// maxPatternsBytes bounds the patterns of one exemption in text. The JSON has them all.
const maxPatternsBytes = 200

// overrideOf returns the override on the ClusterVersion, even if the override is incomplete. It returns nil if there is none.
func overrideOf(c *source.Cluster) *policy.Override {
	override := policy.OverrideIn(c.Version.Annotations).Summary()
	if override == (policy.Override{}) {
		return nil
	}
	return &override
}

// describeExceptions shows the exemptions and the override, which can make the guard admit an update despite a problem.
func describeExceptions(p page, c *source.Cluster) {
	var exempt []string
	for _, exemption := range exemptionsOf(c) {
		exempt = append(exempt, exemption.String())
	}
	if len(exempt) > 0 {
		p.label("Exemptions in the policy:")
		p.list(exempt)
	}
	if o := overrideOf(c); o != nil {
		from := ""
		if o.From != "" {
			from = " from " + o.From
		}
		p.paragraph(fmt.Sprintf("The ClusterVersion has an override of the rules %q for the update%s to %q, with the reason %q. "+
			"This report ignores overrides, so the webhook may admit an update that is shown here as blocked.", o.Rules, from, o.Target, o.Reason))
	}
}
