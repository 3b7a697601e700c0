package fleet

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

// dropRedundantFailures drops a login that failed if another login to the same server worked or has already failed.
// A kubeconfig often contains expired logins.
func dropRedundantFailures(entries []Entry) []Entry {
	serverIsShown := map[string]bool{}
	for _, entry := range entries {
		if entry.Err == nil {
			serverIsShown[entry.server] = true
		}
	}
	var kept []Entry
	for _, entry := range entries {
		if entry.isDiscovered() && entry.Err != nil && serverIsShown[entry.server] {
			continue
		}
		serverIsShown[entry.server] = true
		kept = append(kept, entry)
	}
	return kept
}

// dedupeByClusterID keeps the best result for each cluster.
// Any other result becomes an error if the user named it, and is dropped if it was only found in the kubeconfig.
func dedupeByClusterID(entries []Entry) []Entry {
	bestByID := map[string]Entry{}
	for _, entry := range entries {
		id := entry.clusterID()
		if id == "" {
			continue
		}
		best, seen := bestByID[id]
		if !seen || entry.isBetterThan(best) {
			bestByID[id] = entry
		}
	}
	var kept []Entry
	for _, entry := range entries {
		best, found := bestByID[entry.clusterID()]
		if found && best.Result != entry.Result {
			if entry.isDiscovered() {
				continue
			}
			err := fmt.Errorf("%s is the same cluster as %s, and is left out", entry.Source, best.Source)
			entry = Entry{Member: entry.Member, Err: err}
		}
		kept = append(kept, entry)
	}
	return kept
}

// clusterID is empty if the cluster cannot be identified.
func (e Entry) clusterID() string {
	if e.Err != nil {
		return ""
	}
	version := e.Cluster.Version
	return string(version.Spec.ClusterID) + string(version.UID)
}

// isBetterThan prefers the login that could read more, and otherwise the newer data.
func (e Entry) isBetterThan(other Entry) bool {
	if e.isDump() || other.isDump() {
		return e.Cluster.Time.After(other.Cluster.Time)
	}
	if (e.State() == progress.Unknown) != (other.State() == progress.Unknown) {
		return other.State() == progress.Unknown
	}
	return e.rulesWithoutData() < other.rulesWithoutData()
}

func (e Entry) rulesWithoutData() int {
	notChecked, skipped := e.Unchecked()
	return len(notChecked.Rules()) + len(skipped.Rules())
}
