package rules_test

import (
	"os"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
)

func TestTheManualShowsWhatEachRulePrints(t *testing.T) {
	manual, err := os.ReadFile("../../docs/rules.md")
	require.NoError(t, err)
	minorUpdate := func(option Option) *policy.Verdict { return New("4.18.20", option).Judge(To("4.19.7")) }
	examples := map[string]*policy.Verdict{
		"kubelet-skew":      minorUpdate(Nodes("worker", 3, Kubelet("v1.30.4"))),
		"unpooled-nodes":    minorUpdate(Nodes("infra", 2, Roles("infra"))),
		"stalled-pool":      minorUpdate(Nodes("worker", 1, Cordoned)),
		"paused-pool":       minorUpdate(Pool("worker", Paused)),
		"unfinished-update": minorUpdate(Partial("4.18.22")),
		"rhel-workers":      minorUpdate(Nodes("rhel", 1, RHEL)),
		"not-upgradeable":   minorUpdate(NotUpgradeable("IncompatibleOperators", "storage supports 4.18 at most")),
		"allowed-versions":  minorUpdate(Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: "<4.19"})),
		"minor-skip":        New("4.18.20").Judge(To("4.20.2")),
		"downgrade":         New("4.18.20").Judge(To("4.18.9")),
		"unknown-target":    New("4.18.20", Offer("4.18.22"), Stored(To(Image("4.18.20")))).Judge(configv1.Update{Version: "4.18.22", Image: Image("4.18.20")}),
	}
	for _, name := range rules.Names() {
		require.Contains(t, examples, name)
		_, section, _ := strings.Cut(string(manual), "\n## "+name+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		assert.Contains(t, section, "```text\n"+examples[name].Findings[0].Paragraph()+"```")
	}
}
