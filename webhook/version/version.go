// Package version says which release of upgrade-guard a binary is, and which commit it was built from.
package version

import (
	"cmp"
	"runtime/debug"

	"golang.org/x/mod/module"
)

// Release is the version of upgrade-guard. The Makefile and the Helm chart take it from this line.
const Release = "0.4.0"

// commit is set by the linker if the build has no Git data, as in a container build.
var commit string

// Commit returns the abbreviated commit of this build, or "unknown".
func Commit() string {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(commit, commitIn(info), "unknown")
}

// String returns the release and the commit, as in "0.4.0 (commit 0123456789ab)".
func String() string { return Release + " (commit " + Commit() + ")" }

func commitIn(info *debug.BuildInfo) string {
	if info == nil {
		return ""
	}
	var revision, suffix string
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			revision = setting.Value[:min(len(setting.Value), 12)]
		} else if setting.Key == "vcs.modified" && setting.Value == "true" {
			suffix = "-dirty"
		}
	}
	if revision == "" { // A module that go install has downloaded has no Git data, but its version may name the commit.
		revision, _ = module.PseudoVersionRev(info.Main.Version)
	}
	return revision + suffix
}
