package dump

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

const maxNotes = 10

// collection merges the entries of all files, and keeps only the newest copy of each object.
type collection struct {
	kinds    Kinds
	byKind   map[*kind.Resource]*kindData
	policies []foundPolicy
	// layoutRoots are the root folders of the must-gathers and Insights archives.
	layoutRoots     map[string]bool
	hasClusterState bool
	heartbeat       time.Time
	// lastChange is the newest past timestamp of any object except a policy.
	lastChange time.Time
	// collectedFiles are the files that collect wrote, and collectedAt is when it wrote the newest of them.
	collectedFiles []*file
	collectedAt    time.Time
	// alerts are those of the newest of these files.
	alerts *cluster.Alerts
	notes  []string
}

// kindData is what the files contain of one kind.
type kindData struct {
	objects map[objectKey]keptCopy
	// sources are the files that cover the kind, even if only with an empty list.
	sources    map[*file]bool
	whyPartial string
	// notCollected is the reason that collect recorded for not including the kind.
	notCollected kind.Coverage
}

type objectKey struct {
	types.NamespacedName
	// copy distinguishes objects that have the same name but must all be kept.
	copy int
}

func compareKeys(a, b objectKey) int {
	return cmp.Or(
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.copy, b.copy),
	)
}

// keptCopy is the copy of an object that is kept, and the file that it came from.
type keptCopy struct {
	*object
	*file
}

func newCollection(kinds Kinds) *collection {
	return &collection{
		kinds:       kinds,
		byKind:      map[*kind.Resource]*kindData{},
		layoutRoots: map[string]bool{},
	}
}

func (c *collection) of(resource *kind.Resource) *kindData {
	if c.byKind[resource] == nil {
		c.byKind[resource] = &kindData{objects: map[objectKey]keptCopy{}, sources: map[*file]bool{}}
	}
	return c.byKind[resource]
}

// add adds the entries of one file.
func (c *collection) add(f *file, entries []entry) error {
	if f.location.layout != noLayout {
		root := strings.TrimSuffix(normalizeName(f), f.location.layoutPath)
		c.layoutRoots[root] = true
	}
	isDump := slices.ContainsFunc(entries, entry.isClusterState)
	c.hasClusterState = c.hasClusterState || isDump
	if f.Explicit && !slices.ContainsFunc(entries, entry.hasResource) {
		c.noteSkipped(f.Name + ": the file contains no objects that upgrade-guard reads")
	}
	for _, e := range entries {
		if e.note != "" {
			c.noteAboutFile(f.Name + ": " + e.note)
		}
		if e.resource == nil {
			continue
		}
		c.of(e.resource).sources[f] = true
		switch {
		case e.whyPartial != "":
			c.markPartial(e.resource, f.Name+": "+e.whyPartial)
		case e.object == nil:
			// The entry says only that the file covers the kind.
		case e.policy != nil:
			c.policies = append(c.policies, foundPolicy{
				UpgradePolicy: e.policy,
				file:          f.Name,
				standalone:    f.Explicit && !isDump,
			})
		default:
			if err := c.keepNewest(e.resource, keptCopy{object: e.object, file: f}); err != nil {
				return err
			}
		}
	}
	return c.applyInventory(f, entries)
}

// keepNewest adds an object, unless the collection already has a copy with a higher resourceVersion.
func (c *collection) keepNewest(resource *kind.Resource, newer keptCopy) error {
	c.heartbeat = later(c.heartbeat, newer.heartbeat)
	c.lastChange = later(c.lastChange, newer.lastChange)
	objects := c.of(resource).objects
	key := objectKey{NamespacedName: newer.item.Key}
	switch resource {
	case cluster.SignatureKind.Resource: // Each run of oc-mirror writes different signatures under the same name.
		key.copy = len(objects)
	case cluster.VersionKind.Resource: // A cluster has one ClusterVersion, whatever name a file gives it.
		key = objectKey{}
	}
	older, seen := objects[key]
	if !seen {
		objects[key] = newer
		return nil
	}
	if older.clusterID != "" && newer.clusterID != "" && older.clusterID != newer.clusterID {
		return fmt.Errorf("%s and %s are dumps of two different clusters: %s %s has ID %s in the first file and %s in the second",
			older.Name, newer.Name, resource.Kind, newer.item.Key.Name, older.clusterID, newer.clusterID)
	}
	if revision(newer.item.ResourceVersion) < revision(older.item.ResourceVersion) {
		newer, older = older, newer
	}
	objects[key] = newer
	sameRevision := newer.item.ResourceVersion == older.item.ResourceVersion
	switch {
	case resource == nodes.NodeKind.Resource && (!sameRevision || !newer.item.SameValue(older.item)):
		c.note("the files were created at different times, so the result may include nodes that have been deleted; pass only one dump at a time")
	case resource == cluster.VersionKind.Resource && !sameRevision && older.item.ResourceVersion == "":
		c.note("skipped the ClusterVersion manifest in " + older.Name + "; to check the manifest, pass it to check with --request")
	}
	return nil
}

// revision returns a resourceVersion as a number. The result is zero for a manifest, so a dumped copy takes precedence.
func revision(resourceVersion string) uint64 {
	number, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return number
}

func (c *collection) hasVersion() bool { return len(c.of(cluster.VersionKind.Resource).objects) > 0 }

// versionFile returns the file that contains the ClusterVersion, or an empty file if there is none.
func (c *collection) versionFile() *file {
	version := c.of(cluster.VersionKind.Resource).objects[objectKey{}]
	return cmp.Or(version.file, &file{})
}

func (c *collection) markPartial(resource *kind.Resource, why string) {
	c.of(resource).whyPartial = cmp.Or(c.of(resource).whyPartial, why)
}

// listing returns a kind's objects, and whether they are complete.
func (c *collection) listing(resource *kind.Resource) kind.Listing {
	found := c.of(resource)
	var items []kind.Item
	for _, key := range slices.SortedFunc(maps.Keys(found.objects), compareKeys) {
		items = append(items, found.objects[key].item)
	}
	listing := kind.NewListing(items, kind.Coverage{})
	switch {
	case found.whyPartial != "":
		listing.Extent = kind.Partial
		listing.Why = found.whyPartial
	case len(found.sources) == 0 && found.notCollected.Extent != kind.Whole:
		listing.Coverage = found.notCollected
	case len(found.sources) == 0:
		listing.Extent = kind.Missing
		listing.Why = "the files contain no " + displayName(resource)
	case resource.Dump.PlatformOnly && !slices.ContainsFunc(slices.Collect(maps.Keys(found.sources)), c.isUserFile):
		listing.Extent = kind.Partial
		listing.Why = "a must-gather or Insights archive contains only the platform's " + displayName(resource)
	}
	return listing
}

// isUserFile reports whether a file was created by the user, and is not part of a must-gather or an Insights archive.
func (c *collection) isUserFile(f *file) bool {
	for root := range c.layoutRoots {
		below, inside := strings.CutPrefix(normalizeName(f), root+"/")
		if inside && !f.Explicit && strings.Contains(below, "/") {
			return false
		}
	}
	return f.location.layout == noLayout
}

// normalizeName returns a file's name as a normalized path, in which each archive is a folder.
func normalizeName(f *file) string {
	return normalizePath(strings.ReplaceAll(f.Name, ": ", "/"))
}

func (c *collection) note(note string) {
	if !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// noteAboutFile adds a note about one file. Any number of files can cause a note, so one summary replaces all notes after maxNotes.
func (c *collection) noteAboutFile(note string) {
	if len(c.notes) >= maxNotes {
		note = "more files were skipped"
	}
	c.note(note)
}

// noteSkipped adds a note about a file or object that may matter but was not used.
func (c *collection) noteSkipped(why string) { c.noteAboutFile("skipped " + why) }
