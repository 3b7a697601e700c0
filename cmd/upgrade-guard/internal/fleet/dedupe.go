package fleet

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

// dropRedundantFailures drops a login that failed if another to the same server worked, or has failed already.
// A kubeconfig often keeps some that have expired.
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
// Any other becomes an error if the user named it, and is dropped if it was only found in the kubeconfig.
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

// clusterID is empty if the cluster cannot be told from others.
func (e Entry) clusterID() string {
	if e.Err != nil {
		return ""
	}
	version := e.Result.Cluster.Version
	return string(version.Spec.ClusterID) + string(version.UID)
}

// isBetterThan prefers the login that could read more, and otherwise the newer data.
func (e Entry) isBetterThan(other Entry) bool {
	if e.isDump() || other.isDump() {
		return e.Result.Cluster.Time.After(other.Result.Cluster.Time)
	}
	if (e.state() == progress.Unknown) != (other.state() == progress.Unknown) {
		return other.state() == progress.Unknown
	}
	return e.rulesWithoutData() < other.rulesWithoutData()
}

func (e Entry) rulesWithoutData() int {
	worst := e.Result.Worst()
	return len(worst.NotChecked()) + len(worst.SkippedRules())
}
