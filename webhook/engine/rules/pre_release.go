package rules

import "github.com/upgrade-guard/upgrade-guard/webhook/engine/update"

// The rule pre-release finds an update from a supported release to a candidate or a nightly build.
// The cluster does not check the suffix of a version. The rule reports nothing if the cluster already runs a pre-release build.
//
// Fields read:
//   - ClusterVersion: spec.desiredUpdate and status.desired.version
var preRelease = Rule{
	Name:          "pre-release",
	JudgesRequest: true,
	OnlyWarns:     true,
	phases:        update.Requested,
	find:          findPreRelease,
}

// PreReleaseBuild is the reason of pre-release.
const PreReleaseBuild Reason = "PreReleaseBuild"

func findPreRelease(in Input) []Finding {
	if !in.Target.IsPreRelease() || in.Current.IsPreRelease() {
		return nil
	}
	return []Finding{{
		Reason:  PreReleaseBuild,
		Message: "Version " + in.Target.String() + " is a pre-release build, which is not supported. There may be no update from this build to a supported release.",
		Fix:     Fix{{Text: "Unless this is a test cluster, choose a supported release. To see the available updates, run:", Command: "oc adm upgrade"}},
	}}
}
