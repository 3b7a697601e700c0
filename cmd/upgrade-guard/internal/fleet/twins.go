package fleet

import (
	"fmt"
	"slices"
)

// withoutSpareLogins drops a login that failed if another to the same server worked, or has failed already.
// A kubeconfig often keeps some that have expired.
func withoutSpareLogins(entries []Entry) []Entry {
	covered := map[string]bool{}
	for _, entry := range entries {
		covered[entry.server] = covered[entry.server] || entry.Err == nil
	}
	return slices.DeleteFunc(entries, func(entry Entry) bool {
		spare := entry.isDiscovered() && entry.Err != nil && covered[entry.server]
		covered[entry.server] = true
		return spare
	})
}

// withoutTwins keeps the best result for each cluster. Any other becomes an error, unless the user did not ask for it.
func withoutTwins(entries []Entry) []Entry {
	best := map[string]Entry{}
	for _, entry := range entries {
		id := entry.identity()
		if other, seen := best[id]; id != "" && (!seen || entry.isBetterThan(other)) {
			best[id] = entry
		}
	}
	var kept []Entry
	for _, entry := range entries {
		if twin, found := best[entry.identity()]; found && twin.Result != entry.Result {
			if entry.isDiscovered() {
				continue
			}
			entry.Result, entry.Err = nil, fmt.Errorf("%s is the same cluster as %s, and is left out", entry.Source, twin.Source)
		}
		kept = append(kept, entry)
	}
	return kept
}

// identity is empty if the cluster cannot be told from others.
func (e Entry) identity() string {
	if e.Err != nil {
		return ""
	}
	return string(e.Result.Cluster.Version.Spec.ClusterID) + string(e.Result.Cluster.Version.UID)
}

// isBetterThan prefers the login that could read more, and otherwise the newer data.
func (e Entry) isBetterThan(other Entry) bool {
	if e.isDump() || other.isDump() {
		return e.Result.Cluster.Time.After(other.Result.Cluster.Time)
	}
	unseen := func(e Entry) int { return len(e.Result.Worst().NotChecked()) + len(e.Result.Worst().SkippedRules()) }
	return unseen(e) < unseen(other)
}
