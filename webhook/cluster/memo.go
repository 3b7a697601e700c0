package cluster

import "k8s.io/utils/lru"

// memoSize leaves room for the findings on the few updates that a cluster is likely to ask for.
const memoSize = 32

// memo holds results that follow from one snapshot.
type memo struct {
	snapshot *Snapshot
	results  *lru.Cache
}

// Memoized returns the result of compute, which must follow from the snapshot and the key alone. The result is shared.
func Memoized[K comparable, V any](s *Snapshot, key K, compute func() V) V {
	if s.memo.snapshot != s { // This is a copy, which may differ.
		return compute()
	}
	if result, found := s.memo.results.Get(key); found {
		return result.(V)
	}
	result := compute()
	s.memo.results.Add(key, result)
	return result
}
