// Package dump reads a cluster's objects from files: the output of collect or oc get, a must-gather, or an Insights archive.
// The declaration of each kind says what to look for. Reading is a pipeline:
//
//  1. Package archive finds the files in folders and archives.
//  2. Kinds.assess decides whether a file matters.
//  3. Package documents parses the file into untyped objects.
//  4. decodeFile decodes and trims the objects of the declared kinds.
//  5. The collection keeps the newest copy of each object, and tracks which kinds are complete.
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

// Recipe is the command that creates a dump.
const Recipe = "upgrade-guard collect > cluster.json"

// Contents is what the files contain.
type Contents struct {
	// Objects has a listing for each kind, except for Optional kinds that the files lack.
	// The policy has a listing only if the policy is unknown, and that listing gives the reason.
	Objects cluster.Objects
	// Policy is the policy to apply. If the user is trying out that policy, Replaced is the cluster's own policy. Either may be nil.
	Policy, Replaced *v1alpha1.UpgradePolicy
	// OfCluster is set if the files contain the state of a cluster, and not only objects to try on a live cluster.
	OfCluster bool
	// Time is the first of these that is known: when collect ran, the newest node heartbeat, or the newest
	// past timestamp outside the policy. It is zero if none is known.
	Time time.Time
	// Alerts is nil unless collect recorded the alerts, or why it could not read them.
	Alerts *cluster.Alerts
	// Notes are messages for the user, for example about skipped files that may matter.
	Notes []string
}

// Read reads the kinds from files, folders and archives. The path "-" is standard input.
func Read(paths []string, kinds Kinds, options archive.Options) (*Contents, error) {
	inFiles := append(slices.Clone(kinds), inventoryKind.Resource)
	r := &reader{collection: newCollection(inFiles)}
	walker := archive.NewWalker(paths, options, r.kinds.mayMatter)
	for {
		if err := r.readAll(walker.NextLevel()); err != nil {
			return nil, err
		}
		// Nested archives are opened only as long as no ClusterVersion has been found.
		if r.hasVersion() || len(walker.Unopened()) == 0 {
			break
		}
	}
	r.noteUnopened(walker)

	applied, replaced, err := r.choosePolicy()
	if err != nil {
		return nil, err
	}
	objects := cluster.Objects{Listings: kind.Listings{}, FromDump: !r.isOneCollection()}
	for _, resource := range kinds {
		listing := r.listing(resource)
		absent := resource.Optional && listing.Extent == kind.Missing && r.of(resource).notCollected.Extent == kind.Whole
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
		OfCluster: r.hasClusterState,
		Time:      cmp.Or(r.collectedAt, r.heartbeat, r.lastChange),
		Alerts:    r.alerts,
		Notes:     r.notes,
	}, nil
}

// noteUnopened adds notes about the nested archives that were not read.
func (c *collection) noteUnopened(walker *archive.Walker) {
	for _, err := range walker.Unsupported {
		c.noteSkipped(err.Error())
	}
	// Every must-gather contains some archives, so a note about those archives would only be noise.
	if names := walker.Unopened(); len(names) > 0 && c.versionFile().location.layout != mustGatherLayout {
		c.note("did not open " + text.List(names, len(names)) + " because a ClusterVersion was found in another file; to read an archive, pass it with -f")
	}
}
