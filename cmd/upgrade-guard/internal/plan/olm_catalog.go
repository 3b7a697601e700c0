package plan

import (
	"fmt"
	"regexp"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// catalogReady is the connection state of a healthy CatalogSource.
const catalogReady = "READY"

// imageWithMinor matches an image whose tag starts with a minor version. The parts are the text before the version, the
// version, and the rest of the tag with any digest.
var imageWithMinor = regexp.MustCompile(`^([\w./:-]+:v?)(\d+\.\d+)([-.@][\w.:@-]*)?$`)

// pin is the image of a catalog, split at the minor version of OpenShift in its tag.
type pin struct {
	prefix string
	minor  release.Minor
	suffix string
}

// pinOf reports whether a catalog stays on one minor version of OpenShift when the cluster updates.
func pinOf(catalog *cluster.Catalog) (pin, bool) {
	match := imageWithMinor.FindStringSubmatch(catalog.Image)
	if match == nil || catalog.FollowsCluster {
		return pin{}, false
	}
	minor, err := release.ParseMinor(match[2])
	return pin{prefix: match[1], minor: minor, suffix: match[3]}, err == nil && minor.IsKnown()
}

// moveCatalog adds the step that changes a catalog that is pinned to an earlier minor version.
func (r *runbook) moveCatalog(catalog *cluster.Catalog, to release.Minor) {
	pinned, isPinned := pinOf(catalog)
	if !isPinned || !pinned.minor.Before(to) {
		return
	}
	image := pinned.prefix + to.String()
	catalog.Image = image + pinned.suffix
	problem := fmt.Sprintf("CatalogSource %s is pinned to OpenShift %s.", text.Short(catalog.String()), pinned.minor)
	if pinned.suffix != "" { // The date or digest of the next image cannot be known.
		r.add(problem + " Change its spec.image to your catalog for " + to.String() + ". Operators with automatic approval may then update.")
		return
	}
	r.add(problem+" Make sure that its image for "+to.String()+" exists or is mirrored, and change to that image. Operators with automatic approval may then update:",
		mergePatch("catalogsource", catalog.NamespacedName, `{"spec":{"image":"`+image+`"}}`), // imageWithMinor allows no character that is special in JSON.
		text.Command("oc", "wait", "catalogsource", catalog.Name, "-n", catalog.Namespace, "--for=jsonpath={.status.connectionState.lastObservedState}="+catalogReady, "--timeout=10m"))
}
