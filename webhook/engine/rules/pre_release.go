package rules

import "github.com/upgrade-guard/upgrade-guard/webhook/engine/update"

// preRelease finds a step from a release to a candidate or a nightly build. The cluster does not look at the suffix.
// A cluster that is on such a build already has made that choice.
var preRelease = Rule{
	Name:          "pre-release",
	JudgesRequest: true,
	OnlyWarns:     true,
	phases:        update.Requested,
	find:          findPreRelease,
}

func findPreRelease(in Input) []Finding {
	if !in.Target.IsPreRelease() || in.Current.IsPreRelease() {
		return nil
	}
	return []Finding{{
		Message: in.Target.String() + " is a pre-release build. It is not supported, and there may be no update from it to a release.",
		Fix:     Fix{{Text: "unless this is a test cluster, choose a release. To see those on offer:", Command: "oc adm upgrade"}},
	}}
}
