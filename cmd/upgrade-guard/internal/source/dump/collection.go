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

// collection holds what all the files said, with one copy of each object: the newest.
type collection struct {
	kinds    Kinds
	byKind   map[*kind.Resource]*collected
	policies []foundPolicy
	// gatheredRoots are the folders in which a must-gather or an Insights archive begins.
	gatheredRoots map[string]bool
	ofCluster     bool
	heartbeat     time.Time
	// lastChange is the newest past timestamp of any object but a policy.
	lastChange time.Time
	// collectedFiles are the files of collect, and collectedAt is when the newest was written.
	collectedFiles []*file
	collectedAt    time.Time
	notes          []string
}

// collected is what the files said of one kind.
type collected struct {
	objects map[objectKey]storedCopy
	// suppliers are the files that hold the kind, if only as an empty list.
	suppliers  map[*file]bool
	whyPartial string
	// unsupplied is why a file of collect does not hold the kind.
	unsupplied kind.Coverage
}

type objectKey struct {
	types.NamespacedName
	// copy tells apart the copies of an object that all count.
	copy int
}

func compareKeys(a, b objectKey) int {
	return cmp.Or(
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.copy, b.copy),
	)
}

// storedCopy is the copy of an object that is kept, and the file that it is from.
type storedCopy struct {
	*object
	*file
}

func newCollection(kinds Kinds) *collection {
	return &collection{
		kinds:         kinds,
		byKind:        map[*kind.Resource]*collected{},
		gatheredRoots: map[string]bool{},
	}
}

func (c *collection) of(resource *kind.Resource) *collected {
	if c.byKind[resource] == nil {
		c.byKind[resource] = &collected{objects: map[objectKey]storedCopy{}, suppliers: map[*file]bool{}}
	}
	return c.byKind[resource]
}

// add takes the entries of one file.
func (c *collection) add(f *file, entries []entry) error {
	if f.place.gathered() {
		root := strings.TrimSuffix(comparableName(f), f.place.inLayout)
		c.gatheredRoots[root] = true
	}
	ofCluster := slices.ContainsFunc(entries, entry.isOfCluster)
	c.ofCluster = c.ofCluster || ofCluster
	if f.Named && !slices.ContainsFunc(entries, entry.hasResource) {
		c.passOver(f.Name + ": it holds nothing that upgrade-guard reads")
	}
	for _, e := range entries {
		if e.note != "" {
			c.noteOfFile(f.Name + ": " + e.note)
		}
		if e.resource == nil {
			continue
		}
		c.of(e.resource).suppliers[f] = true
		switch {
		case e.whyPartial != "":
			c.markPartial(e.resource, f.Name+": "+e.whyPartial)
		case e.object == nil:
			// The entry says only that the file covers the kind.
		case e.policy != nil:
			c.policies = append(c.policies, foundPolicy{
				UpgradePolicy: e.policy,
				file:          f.Name,
				alone:         f.Named && !ofCluster,
			})
		default:
			if err := c.keepNewest(e.resource, storedCopy{object: e.object, file: f}); err != nil {
				return err
			}
		}
	}
	return c.takeInventory(f, entries)
}

// keepNewest adds an object, unless a copy of it with a higher resourceVersion is already there.
func (c *collection) keepNewest(resource *kind.Resource, newer storedCopy) error {
	c.heartbeat = later(c.heartbeat, newer.heartbeat)
	c.lastChange = later(c.lastChange, newer.lastChange)
	objects := c.of(resource).objects
	key := objectKey{NamespacedName: newer.item.Key}
	switch resource {
	case cluster.SignatureKind.Resource: // Each run of oc-mirror writes other signatures under the same name.
		key.copy = len(objects)
	case cluster.VersionKind.Resource: // A cluster has one, whatever a file calls it.
		key = objectKey{}
	}
	older, seen := objects[key]
	if !seen {
		objects[key] = newer
		return nil
	}
	if older.clusterID != "" && newer.clusterID != "" && older.clusterID != newer.clusterID {
		return fmt.Errorf("%s and %s are dumps of two different clusters: %s %s has ID %s in one and %s in the other",
			older.Name, newer.Name, resource.Kind, newer.item.Key.Name, older.clusterID, newer.clusterID)
	}
	if revision(newer.item.ResourceVersion) < revision(older.item.ResourceVersion) {
		newer, older = older, newer
	}
	objects[key] = newer
	sameRevision := newer.item.ResourceVersion == older.item.ResourceVersion
	switch {
	case resource == nodes.NodeKind.Resource && (!sameRevision || !newer.item.SameValue(older.item)):
		c.note("the files show the cluster at more than one time, so a node that was deleted in between still counts; give one dump at a time")
	case resource == cluster.VersionKind.Resource && !sameRevision && older.item.ResourceVersion == "":
		c.note("passed over the ClusterVersion manifest in " + older.Name + "; to judge it, give it to check with --request")
	}
	return nil
}

// revision makes a resourceVersion comparable. It is zero for a manifest, which therefore loses to a dump.
func revision(resourceVersion string) uint64 {
	number, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return number
}

func (c *collection) hasVersion() bool { return len(c.of(cluster.VersionKind.Resource).objects) > 0 }

// versionFile returns the file that holds the ClusterVersion, or an empty one.
func (c *collection) versionFile() *file {
	version := c.of(cluster.VersionKind.Resource).objects[objectKey{}]
	return cmp.Or(version.file, &file{})
}

func (c *collection) markPartial(resource *kind.Resource, why string) {
	c.of(resource).whyPartial = cmp.Or(c.of(resource).whyPartial, why)
}

// listing returns a kind's objects, and whether they are all of them.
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
	case len(found.suppliers) == 0 && found.unsupplied.Extent != kind.Whole:
		listing.Coverage = found.unsupplied
	case len(found.suppliers) == 0:
		listing.Extent = kind.Missing
		listing.Why = "the files hold no " + noun(resource)
	case resource.Dump.PlatformOnly && !slices.ContainsFunc(slices.Collect(maps.Keys(found.suppliers)), c.isUsersOwn):
		listing.Extent = kind.Partial
		listing.Why = "a must-gather or Insights archive holds only the platform's " + noun(resource)
	}
	return listing
}

// isUsersOwn reports whether a file is the user's own, and not in any folder of a must-gather or an Insights archive.
func (c *collection) isUsersOwn(f *file) bool {
	for root := range c.gatheredRoots {
		below, inside := strings.CutPrefix(comparableName(f), root+"/")
		if inside && !f.Named && strings.Contains(below, "/") {
			return false
		}
	}
	return !f.place.gathered()
}

// comparableName writes a file's name as a comparable path, with each archive as a folder.
func comparableName(f *file) string {
	return comparablePath(strings.ReplaceAll(f.Name, ": ", "/"))
}

func (c *collection) note(note string) {
	if !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// noteOfFile adds a note about one file. Since any number of files can cause one, those past maxNotes are summed up.
func (c *collection) noteOfFile(note string) {
	if len(c.notes) >= maxNotes {
		note = "passed over more files"
	}
	c.note(note)
}

// passOver notes a file that may matter and was not read.
func (c *collection) passOver(why string) { c.noteOfFile("passed over " + why) }
