package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestNotUpgradeable(t *testing.T) {
	gate := NotUpgradeable("IncompatibleOperators", "Update these first:\n* storage")
	gates := map[string]string{"ack-4.18-old-apis-in-4.19": "Check your callers first.", "ack-4.17-long-past": "This no longer applies."}
	pending, acknowledged := AdminGates(gates, map[string]string{"ack-4.18-old-apis-in-4.19": "yes"}), AdminGates(gates, map[string]string{"ack-4.18-old-apis-in-4.19": "true"})
	both := func(reasons string) Option {
		return NotUpgradeable("MultipleReasons", "Cluster should not be upgraded between minor versions for multiple reasons: "+reasons+"\n* one\n* two")
	}
	storage := Objecting("storage", "OldDriver", "Update the driver.")
	storageBlocks := []found{{reason: rules.OperatorNotUpgradeable, effect: policy.Refuses, objects: []string{"storage"}}}
	const unnamed = "RiskNameNotCompatibleWithReasonProperty"
	gateOf5 := func(acknowledged string) Option {
		return AdminGates(map[string]string{"ack-5.0-notes": "Read the notes."}, map[string]string{"ack-5.0-notes": acknowledged})
	}
	outdated := []found{{reason: rules.ConditionOutdated, effect: policy.Warns}}
	cases{
		"an operator, before the cluster says so": {New("4.18.20", storage), To("4.19.7"), storageBlocks},
		"an operator behind a lagging condition":  {New("4.18.20", storage, NotUpgradeable("UpdateInProgress", "")), To("4.19.7"), storageBlocks},
		"an operator that the cluster repeats":    {New("4.18.20", storage, NotUpgradeable("OldDriver", "")), To("4.19.7"), storageBlocks},
		"an operator, on a patch":                 {New("4.18.20", storage), To("4.18.22"), nil},
		"an operator and a gate": {New("4.18.20", storage, pending, both("AdminAckRequired,OldDriver")), To("4.19.7"), []found{
			{reason: rules.OperatorNotUpgradeable, effect: policy.Refuses, objects: []string{"storage"}},
			{reason: rules.ClusterNotUpgradeable, effect: policy.Refuses},
		}},
		"just completed, on 5.0":            {New("5.0.2", NotUpgradeable("ClusterVersionUpdating", "")), To("5.1.0"), outdated},
		"just acknowledged, on 5.0":         {New("5.0.2", gateOf5("true"), NotUpgradeable(unnamed, "")), To("5.1.0"), outdated},
		"no list of reasons, on 5.0":        {New("5.0.2", gateOf5("true"), NotUpgradeable("MultipleReasons", "")), To("5.1.0"), outdated},
		"a pending acknowledgement, on 5.0": {New("5.0.2", gateOf5(""), NotUpgradeable(unnamed, "")), To("5.1.0"), []found{{reason: rules.AdminAckRequired, effect: policy.Refuses}}},
		"no gate accounts for it, on 5.0":   {New("5.0.2", acknowledged, NotUpgradeable(unnamed, "Something else.")), To("5.1.0"), []found{{reason: rules.ClusterNotUpgradeable, effect: policy.Refuses}}},
		"a pending acknowledgement":         {New("4.18.20", pending, NotUpgradeable("AdminAckRequired", "Check your callers first.")), To("4.19.7"), []found{{reason: rules.AdminAckRequired, effect: policy.Refuses}}},
		"a gate that was just acknowledged": {New("4.18.20", acknowledged, NotUpgradeable("AdminAckRequired", "")), To("4.19.7"), outdated},
		"an update that has just completed": {New("4.18.20", NotUpgradeable("UpdateInProgress", "")), To("4.19.7"), outdated},
		"the same, with a gate behind it":   {New("4.18.20", pending, NotUpgradeable("UpdateInProgress", "")), To("4.19.7"), []found{{reason: rules.AdminAckRequired, effect: policy.Refuses}}},
		"two causes that have cleared":      {New("4.18.20", acknowledged, both("AdminAckRequired,UpdateInProgress")), To("4.19.7"), outdated},
		"one of two that has":               {New("4.18.20", acknowledged, both("AdminAckRequired,DegradedPool")), To("4.19.7"), []found{{reason: rules.ClusterNotUpgradeable, effect: policy.Refuses}}},
		"a patch":                           {New("4.18.20", gate), To("4.18.22"), nil},
		"a patch of a minor in progress":    {New("4.18.20", Partial("4.19.7"), gate), To("4.19.8"), nil},
		"a minor":                           {New("4.18.20", gate), To("4.19.7"), []found{{reason: rules.ClusterNotUpgradeable, effect: policy.Refuses}}},
		"a missing acknowledgement":         {New("4.18.20", NotUpgradeable("AdminAckRequired", "")), To("4.19.7"), []found{{reason: rules.AdminAckRequired, effect: policy.Refuses}}},
	}.run(t, "not-upgradeable")
}
