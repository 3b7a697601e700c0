// Package dump makes a listing of each kind from files as people have them: the output of oc get,
// a must-gather or an Insights archive. What it looks for, and where, follows from the kinds' declarations.
package dump

import (
	"cmp"
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Contents is what the files held.
type Contents struct {
	// Objects has a listing for each kind, except any Optional kind that the files lack.
	// The policy has one only if it is not known, to say why.
	Objects cluster.Objects
	// Policy is the policy to apply. If it is one to try out, Replaced is the cluster's own. Either may be nil.
	Policy, Replaced *v1alpha1.UpgradePolicy
	// OfCluster is set if the files held a part of a cluster, and not only things to try on one.
	OfCluster bool
	// Time is when collect ran, or else the newest node heartbeat, or else the newest past timestamp outside the policy, or else zero.
	Time time.Time
	// Notes tells of files that were passed over although they may matter.
	Notes []string
}

// Read reads the kinds from files, folders and archives; "-" is standard input.
func Read(paths []string, kinds Kinds, options archive.Options) (*Contents, error) {
	inFiles := append(slices.Clone(kinds), inventoryKind.Resource)
	r := &reader{collection: newCollection(inFiles)}
	unread, err := archive.Walk(paths, options, r)
	// A file that is still being decoded came before the one that ended the walk, so its error goes first.
	if err := cmp.Or(r.finish(), err); err != nil {
		return nil, err
	}
	r.noteUnread(unread)

	applied, replaced, err := r.choosePolicy()
	if err != nil {
		return nil, err
	}
	objects := cluster.Objects{Listings: kind.Listings{}, FromDump: !r.isOneCollection()}
	for _, resource := range kinds {
		listing := r.listing(resource)
		absent := resource.Optional && listing.Extent == kind.Missing && r.of(resource).unsupplied.Extent == kind.Whole
		if resource != cluster.PolicyKind.Resource && !absent {
			objects.Listings[resource] = listing
		}
	}
	if coverage := r.policyCoverage(); applied == nil && coverage.IsIncomplete() {
		objects.Listings[cluster.PolicyKind.Resource] = kind.Listing{Coverage: coverage}
	}
	return &Contents{
		Objects:   objects,
		Policy:    applied,
		Replaced:  replaced,
		OfCluster: r.ofCluster,
		Time:      cmp.Or(r.collectedAt, r.heartbeat, r.lastChange),
		Notes:     r.notes,
	}, nil
}

// noteUnread tells of the nested archives that were left closed.
func (c *collection) noteUnread(unread archive.Unread) {
	for _, err := range unread.Unsupported {
		c.passOver(err.Error())
	}
	// Every must-gather holds some archives, so those are not worth a note.
	if len(unread.Needless) > 0 && !c.versionFile().place.mustGather {
		names := text.List(unread.Needless, len(unread.Needless))
		c.note("did not open " + names + ", since a ClusterVersion lies outside; name an archive with -f to have it read")
	}
}
