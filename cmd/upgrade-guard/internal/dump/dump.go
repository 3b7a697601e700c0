// Package dump decodes a cluster's objects from files as people have them: the output of oc get,
// a must-gather or an Insights archive. What it looks for, and where, follows from the kinds' declarations.
package dump

import (
	"cmp"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/files"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// Contents is what the files held.
type Contents struct {
	// Objects has a listing for each kind, except the policy and any Optional kind that the files lack.
	Objects cluster.Objects
	// Policy is the policy to apply. If it is one to try out, Replaced is the cluster's own. Either may be nil.
	Policy, Replaced *v1alpha1.UpgradePolicy
	// OfCluster is set if the files held a part of the cluster that the core rules read.
	OfCluster bool
	// Heartbeat is the newest node heartbeat, or zero.
	Heartbeat time.Time
	// Notes tells of files that were passed over although they may matter.
	Notes []string
}

// Read reads the kinds from files, folders and archives; "-" is standard input.
func Read(paths []string, kinds Kinds, options files.Options) (*Contents, error) {
	r := &reader{kinds: kinds, collection: newCollection(kinds)}
	unread, err := files.Walk(paths, options, r)
	// A file that is still being decoded came before the one that ended the walk.
	if err := cmp.Or(r.finish(), err); err != nil {
		return nil, err
	}
	for _, err := range unread.Unsupported {
		r.passOver(err.Error())
	}
	if names := unread.Needless; len(names) > 0 && !r.version().place.mustGather { // Every must-gather has some.
		r.note("did not open " + text.List(names, len(names)) + ", since a ClusterVersion lies outside; name an archive with -f to have it read")
	}

	contents := &Contents{OfCluster: r.ofCluster, Heartbeat: r.heartbeat, Objects: cluster.Objects{MayBeMasked: true, MayBePartial: true}}
	for _, kind := range kinds.InReadingOrder() {
		if err := r.setListing(&contents.Objects, kind); err != nil {
			return nil, err
		}
	}
	if contents.Policy, contents.Replaced, err = r.choosePolicy(); err != nil {
		return nil, err
	}
	contents.Notes = r.notes
	return contents, nil
}

func (r *reader) setListing(objects *cluster.Objects, kind *cluster.Resource) error {
	needed := true
	if kind.Scopes != nil {
		scopes := kind.Scopes(*objects)
		if err := r.decodeSetAside(kind, scopes); err != nil {
			return err
		}
		needed = len(scopes) > 0
	}
	listing := r.listing(kind)
	switch {
	case kind == cluster.PolicyKind.Resource, kind.Optional && listing.Extent == cluster.Missing:
		return nil
	case !needed:
		listing.Coverage = cluster.Coverage{}
	}
	objects.Set(kind, listing)
	return nil
}
