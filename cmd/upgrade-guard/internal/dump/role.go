package dump

import (
	"path"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// role is what a file's path says about it. It lets most of a must-gather go unopened.
type role int

const (
	unrelated role = iota
	archive
	possible // its first part is read to find out
	expected // it should hold objects, so failing to read it is an error
)

const gatheredFolder = "cluster-scoped-resources"

var (
	// gathered are the folders and files under gatheredFolder that matter.
	gathered = []string{
		"core/nodes", "machineconfiguration.openshift.io/machineconfigpools", "upgradeguard.io/upgradepolicies",
		"config.openshift.io/clusterversions", "config.openshift.io/clusteroperators", "config.openshift.io/infrastructures",
	}
	insightsFiles   = []string{"config/version", "config/infrastructure"}
	insightsFolders = []string{"config/node", "config/machineconfigpools", "config/clusteroperator"}
	// usualNames are what people call the output of oc get, less a plural s.
	usualNames = []string{"node", "mcp", "machineconfigpool", "cv", "clusterversion", "co", "clusteroperator", "infrastructure", "upgradepolicy"}

	archiveSuffixes = []string{".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz", ".zip"}
)

func roleOf(file string) role {
	file = "/" + strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
	if strings.HasPrefix(path.Base(file), "._") { // macOS adds these to archives.
		return unrelated
	}
	if hasSuffix(file, archiveSuffixes...) {
		return archive
	}
	file = uncompressed(file)
	stem := strings.TrimSuffix(file, path.Ext(file))
	usual := slices.Contains(usualNames, strings.TrimSuffix(path.Base(stem), "s"))

	if _, resource, found := strings.Cut(stem, "/"+gatheredFolder+"/"); found {
		if isStructured(file) && (slices.Contains(gathered, resource) || slices.Contains(gathered, path.Dir(resource))) {
			return expected
		}
		return unrelated
	}
	if _, namespaced, found := strings.Cut(stem, "/namespaces/"); found && strings.Count(namespaced, "/") >= 2 {
		if isStructured(file) && strings.HasPrefix(namespaced, cluster.SignatureNamespace+"/core/configmaps") {
			return possible
		}
		return unrelated
	}
	switch {
	case isStructured(file) && (usual || hasSuffix(stem, insightsFiles...) || hasSuffix(path.Dir(stem), insightsFolders...)):
		return expected
	case isStructured(file), usual, hasSuffix(file, ".txt", ".out"):
		return possible
	default:
		return unrelated
	}
}

func uncompressed(file string) string {
	if hasSuffix(file, ".gz", ".xz") {
		return strings.TrimSuffix(file, path.Ext(file))
	}
	return file
}

func isStructured(file string) bool {
	return hasSuffix(strings.ToLower(file), ".yaml", ".yml", ".json")
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
