package rules

// preRelease finds a step from a release to a candidate or a nightly build. The cluster does not look at the suffix.
// A cluster that is on such a build already has made that choice.
var preRelease = Rule{Name: "pre-release", Further: true, onlyWarns: true, find: findPreRelease}

func findPreRelease(in Input) []Finding {
	if !in.Target.IsPreRelease() || in.Current.IsPreRelease() {
		return nil
	}
	return []Finding{{
		Message: in.Target.String() + " is a pre-release build. It is not supported, and there may be no update from it to a release.",
		Fix:     Fix{{"unless this is a test cluster, choose a release. To see those on offer:", "oc adm upgrade"}},
	}}
}
