package assessment_test

import (
	"fmt"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

type spec = v1alpha1.UpgradePolicySpec

var (
	freezes  = []v1alpha1.Freeze{{From: "2000-01-01T00:00:00Z", Until: "2200-01-01T00:00:00Z"}}
	unpooled = Nodes("infra", 2, Roles("infra"))
)

func inputOf(c *Cluster) assessment.Input {
	pol, snapshot := c.View()
	return assessment.Input{Version: c.Version, Policy: pol, Snapshot: snapshot, Time: c.Now, RequestTime: c.Now}
}

func assess(c *Cluster) *assessment.Assessment { return assessment.OfCluster(inputOf(c)) }

func ruleMode(rule string, mode v1alpha1.Mode) []v1alpha1.RuleSetting {
	return []v1alpha1.RuleSetting{{Name: rule, Mode: mode}}
}

// stuckAtADrain returns a cluster whose update to 4.19.7 is blocked by the PDB shop/ledger.
func stuckAtADrain() *Cluster {
	return New("4.19.7", Offer("4.19.9"), Nodes("worker", 1, Kubelet("v1.31.6"), Draining(time.Hour)), Workload("shop/ledger", "min=1", On("worker-0")))
}

func TestTheNewestAllowedUpdatesAreAssessed(t *testing.T) {
	for name, c := range map[string]struct {
		allowed string
		want    []string
	}{
		"an empty constraint":                {"", []string{"NewestPatch 4.18.23 warn", "NextMinor 4.19.8 deny"}},
		"any version":                        {"*", []string{"NewestPatch 4.18.23 allow", "NextMinor 4.19.8 allow"}},
		"older available updates":            {"4.18.22 || 4.19.7", []string{"NewestPatch 4.18.22 allow", "NextMinor 4.19.7 allow"}},
		"versions that are not available":    {"4.18.20 || 4.19.1", []string{"NextMinor 4.19 allow"}},
		"only the current minor version":     {"<4.19", []string{"NewestPatch 4.18.23 allow", "NextMinor 4.19.8 deny"}},
		"the version of a release candidate": {"4.19.9", []string{"NewestPatch 4.18.23 warn", "NextMinor 4.19.9-rc.1 warn"}},
		"a range":                            {"4.18 - 4.20", []string{"NewestPatch 4.18.23 allow", "NextMinor 4.19.8 allow"}},
		"a range without spaces":             {"4.18-4.20", []string{"NewestPatch 4.18.23 warn", "NextMinor 4.19.8 deny"}},
		"a range without spaces in a list":   {">=4.18.1, 4.18.1-4.18.30, <5", []string{"NewestPatch 4.18.23 warn", "NextMinor 4.19.8 deny"}},
	} {
		t.Run(name, func(t *testing.T) {
			available := Offer("4.18.22", "4.18.23", "4.19.7", "4.19.8", "4.19.9-rc.1")
			var got []string
			for _, u := range assess(New("4.18.20", available, Policy(spec{AllowedVersions: &c.allowed, Freezes: freezes}))).Updates {
				got = append(got, fmt.Sprint(u.Type, " ", u.Update.Name(), " ", u.Outcome().Answer()))
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestWhichUpdatesAreListed(t *testing.T) {
	for name, c := range map[string]struct {
		cluster *Cluster
		want    []string
	}{
		"a complete update":                    {New("4.18.20"), []string{"NextMinor 4.19"}},
		"an update in progress":                {New("4.18.20", Partial("4.19.7")), []string{"NextMinor 4.20", "UpdateInProgress 4.19.7"}},
		"a pending request":                    {New("4.18.20", Stored(To("4.19.7"))), []string{"StoredRequest 4.19.7", "NextMinor 4.19", "UpdateInProgress 4.19.7"}},
		"missing pools and a complete history": {New("4.18.20", NoPool("master")), []string{"NextMinor 4.19"}},
		"missing pools and a partial history":  {New("4.18.20", NoPool("master"), Partial("4.19.7")), []string{"NextMinor 4.20", "UpdateInProgress 4.19.7"}},
		"no current version":                   {New(""), nil},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, u := range assess(c.cluster).Updates {
				got = append(got, fmt.Sprint(u.Type, " ", u.Update.Name()))
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestTheWorstUpdateDecidesTheOutcome(t *testing.T) {
	available := Offer("4.18.22", "4.19.7")
	refused := Reports(update.ReleaseAccepted, configv1.ConditionFalse, "RetrievePayload", "unable to verify")
	for name, c := range map[string]struct {
		cluster  *Cluster
		outcome  policy.Outcome
		worst    update.Type
		blockers []string
	}{
		"a healthy cluster": {New("4.18.20", available), policy.Passed, update.NextMinor, nil},
		"a rule blocks":     {New("4.18.20", available, unpooled), policy.Blocked, update.NextMinor, []string{"unpooled-nodes"}},
		"the global mode is Audit": {
			New("4.18.20", available, unpooled, Policy(spec{Mode: v1alpha1.Audit})), policy.WouldBlock, update.NextMinor, []string{"unpooled-nodes"},
		},
		"the rule has its own mode Audit": {
			New("4.18.20", available, unpooled, Policy(spec{Rules: ruleMode("unpooled-nodes", v1alpha1.Audit)})), policy.Warned, update.NextMinor, nil,
		},
		"missing pools":                          {New("4.18.20", available, NoPool("master")), policy.NotChecked, update.NextMinor, nil},
		"a hosted control plane":                 {New("4.18.20", Topology(configv1.ExternalTopologyMode)), policy.Hosted, update.NextMinor, nil},
		"a stored request skips a minor version": {New("4.18.20", Stored(To("4.20.2"))), policy.Blocked, update.StoredRequest, []string{"minor-skip"}},
		"the cluster refuses a request":          {New("4.18.20", Stored(To("4.19.7")), refused), policy.Stuck, update.UpdateInProgress, []string{"refused-request"}},
		"a drain is blocked":                     {stuckAtADrain(), policy.Stuck, update.UpdateInProgress, []string{"blocked-drain"}},
	} {
		t.Run(name, func(t *testing.T) {
			a := assess(c.cluster)
			assert.Equal(t, c.outcome, a.Outcome())
			assert.Equal(t, c.worst, a.Worst().Type)
			assert.Equal(t, c.blockers, a.Worst().Blockers())
			assert.Equal(t, c.outcome == policy.Stuck, a.Progress.State == progress.Stuck)
		})
	}
}

func TestAFreezeIsReportedWithoutChangingTheOutcome(t *testing.T) {
	ended := []v1alpha1.Freeze{{From: "2000-01-01T00:00:00Z", Until: "2000-01-02T00:00:00Z"}}
	for name, c := range map[string]struct {
		spec    spec
		closed  bool
		outcome policy.Outcome
	}{
		"a freeze is in force":            {spec{Freezes: freezes}, true, policy.Passed},
		"the global mode is Audit":        {spec{Freezes: freezes, Mode: v1alpha1.Audit}, true, policy.Passed},
		"the rule has its own mode Audit": {spec{Freezes: freezes, Rules: ruleMode("maintenance-window", v1alpha1.Audit)}, false, policy.Passed},
		"the rule is disabled":            {spec{Freezes: freezes, Rules: ruleMode("maintenance-window", v1alpha1.Disabled)}, false, policy.Passed},
		"the freeze has ended":            {spec{Freezes: ended}, false, policy.Passed},
		"the freeze does not parse":       {spec{Freezes: []v1alpha1.Freeze{{From: "soon", Until: "later"}}}, false, policy.Blocked},
	} {
		t.Run(name, func(t *testing.T) {
			a := assess(New("4.18.20", Policy(c.spec)))
			assert.Equal(t, c.outcome, a.Outcome())
			require.Equal(t, c.closed, a.ClosedWindow != nil)
			if c.closed {
				assert.Equal(t, "maintenance-window", a.ClosedWindow.Rule)
			}
		})
	}
}

func TestARequestIsJudgedAtTheRequestTime(t *testing.T) {
	c := New("4.18.20", Policy(spec{Freezes: freezes}))
	in := inputOf(c)
	assert.Equal(t, []string{"maintenance-window"}, assessment.OfRequest(in, c.Update(To("4.19.7"))).Worst().Blockers())

	in.RequestTime = time.Date(2200, time.January, 2, 0, 0, 0, 0, time.UTC)
	assert.Equal(t, policy.Passed, assessment.OfRequest(in, c.Update(To("4.19.7"))).Outcome())
}

func TestDrainsAreAssessedAloneEvenIfTheRuleIsDisabled(t *testing.T) {
	c := New("4.18.20", unpooled, Workload("shop/ledger", "min=1", On("worker-0")), Policy(spec{Rules: ruleMode("blocked-drain", v1alpha1.Disabled)}))
	assert.Equal(t, []string{"blocked-drain"}, assessment.OfDrains(inputOf(c)).Worst().Blockers())
}

func TestARuleThatLacksDataIsListedOnce(t *testing.T) {
	a := assess(New("4.18.20", Offer("4.18.22"), NoPool("master"), Policy(spec{Rules: ruleMode("unpooled-nodes", v1alpha1.Audit)})))
	require.Len(t, a.Updates, 2)
	notChecked, skipped := a.Unchecked()
	assert.ElementsMatch(t, a.Update(update.NextMinor).NotChecked.Rules(), notChecked.Rules())
	assert.Contains(t, notChecked.Rules(), "stalled-pool")
	assert.Contains(t, skipped.Rules(), "unpooled-nodes")
}

// sectionsWith returns the types of the updates that show a rule's findings, and of the updates that only repeat them.
func sectionsWith(rule string, a *assessment.Assessment) (own, repeats []update.Type) {
	for _, section := range a.Sections() {
		for _, f := range section.Own {
			if f.Rule == rule {
				own = append(own, section.Type)
			}
		}
		for _, f := range section.Repeats {
			if f.Rule == rule {
				repeats = append(repeats, section.Type)
			}
		}
	}
	return own, repeats
}

func TestTheSameProblemIsOneFindingAcrossUpdates(t *testing.T) {
	type types = []update.Type
	available := Offer("4.18.22", "4.19.7")
	for name, c := range map[string]struct {
		cluster      *Cluster
		rule         string
		own, repeats types
	}{
		"a PDB belongs to the update that it is blocking": {
			stuckAtADrain(), "blocked-drain", types{update.UpdateInProgress}, types{update.NextMinor, update.NewestPatch},
		},
		"nodes belong to the update that they would block": {
			New("4.18.20", available, unpooled), "unpooled-nodes", types{update.NextMinor}, types{update.NewestPatch},
		},
		"two PDBs are two problems": {
			New("4.18.20", available, Workload("shop/a", "min=1", On("worker-0")), Workload("shop/b", "min=1", On("worker-0"))),
			"blocked-drain", types{update.NextMinor, update.NextMinor}, types{update.NewestPatch, update.NewestPatch},
		},
		"a problem in the request belongs to each target": {
			New("4.18.20", available, Policy(spec{AllowedVersions: new("<4.18")})), "allowed-versions", types{update.NewestPatch, update.NextMinor}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			own, repeats := sectionsWith(c.rule, assess(c.cluster))
			assert.ElementsMatch(t, c.own, own)
			assert.ElementsMatch(t, c.repeats, repeats)
		})
	}
}

func TestAProblemIsShownAgainOnlyWithAStrongerEffect(t *testing.T) {
	c := New("4.18.20", unpooled)
	warns, refuses := c.Judge(To("4.18.22")), c.Judge(To("4.19.7"))
	seen := assessment.Seen{}
	fresh, _ := seen.Split(warns)
	assert.Len(t, fresh, 1)
	fresh, _ = seen.Split(refuses)
	assert.Len(t, fresh, 1)
	for _, verdict := range []*policy.Verdict{warns, refuses} {
		fresh, repeats := seen.Split(verdict)
		assert.Empty(t, fresh)
		assert.Len(t, repeats, 1)
	}
}
