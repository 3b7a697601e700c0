package cluster

import "k8s.io/utils/lru"

// cacheSize is large enough for the findings of the few updates that a cluster is likely to request.
const cacheSize = 32

// resultCache holds results that depend only on the nodes, pools, obstacles, rollout, operators, risky webhooks and
// exemptions. Consecutive snapshots share the cache while those are unchanged, even if pods are created and deleted.
type resultCache = lru.Cache

func newResultCache() *resultCache { return lru.New(cacheSize) }

// Memoized returns the cached result for key, and calls compute if there is none. The result is shared and must not be
// modified. It must depend only on the key and on the parts of the snapshot that resultCache lists.
func Memoized[K comparable, V any](s *Snapshot, key K, compute func() V) V {
	if result, found := s.cache.Get(key); found {
		return result.(V)
	}
	result := compute()
	s.cache.Add(key, result)
	return result
}
