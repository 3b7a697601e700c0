package cluster

import "k8s.io/utils/lru"

// memoSize leaves room for the findings on the few updates that a cluster is likely to ask for.
const memoSize = 32

// memo holds results that follow from the nodes, pools, obstacles and exemptions.
// Snapshots share it for as long as those stay the same, however many pods come and go.
type memo = lru.Cache

func newMemo() *memo { return lru.New(memoSize) }

// Memoized returns the result of compute, which is shared. It must follow from the key
// and from the snapshot's nodes, pools, obstacles and exemptions, and from nothing else.
func Memoized[K comparable, V any](s *Snapshot, key K, compute func() V) V {
	if result, found := s.memo.Get(key); found {
		return result.(V)
	}
	result := compute()
	s.memo.Add(key, result)
	return result
}
