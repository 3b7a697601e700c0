package server

import (
	"context"
	"slices"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

const (
	// maxVersions is more than the number of writes to the ClusterVersion that can overtake one review.
	maxVersions = 32
	// replacedVersionLifetime is how long a ClusterVersion still verifies a review after a newer one was read.
	// It is short, so that a copy in an old dump proves nothing.
	replacedVersionLifetime = time.Minute
	// rereadInterval is the least time between two reads, however many reviews are waiting.
	rereadInterval = 250 * time.Millisecond
)

// recentVersions verifies that a review comes from the API server.
//
// Any pod can call the webhook, and any service account can find the UID of the ClusterVersion. Only a client with
// permission to read the ClusterVersion knows the whole object, with its status. A review is therefore verified
// if its old object equals a ClusterVersion that the guard has recently read.
type recentVersions struct {
	get func(context.Context) (*configv1.ClusterVersion, error)

	mu sync.Mutex
	// seen has the newest ClusterVersion last.
	seen []seenVersion
	// next is the read that has not started yet, or nil. lastRead is when the previous read started.
	next     *sharedRead
	lastRead time.Time
}

type seenVersion struct {
	*configv1.ClusterVersion
	// replaced is zero until a newer ClusterVersion has been read.
	replaced time.Time
}

// sharedRead is one read of the ClusterVersion that many reviews can wait for.
type sharedRead struct {
	done chan struct{}
	err  error
}

// add remembers a ClusterVersion that came from the API server.
func (v *recentVersions) add(cv *configv1.ClusterVersion) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.seen = slices.DeleteFunc(v.seen, func(s seenVersion) bool { return s.ResourceVersion == cv.ResourceVersion })
	if last := len(v.seen) - 1; last >= 0 && v.seen[last].replaced.IsZero() {
		v.seen[last].replaced = time.Now()
	}
	v.seen = append(v.seen[max(len(v.seen)+1-maxVersions, 0):], seenVersion{ClusterVersion: cv})
}

// find returns the recent ClusterVersion with a resourceVersion, or nil.
func (v *recentVersions) find(resourceVersion string) *configv1.ClusterVersion {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, s := range v.seen {
		if s.ResourceVersion == resourceVersion && (s.replaced.IsZero() || time.Since(s.replaced) < replacedVersionLifetime) {
			return s.ClusterVersion
		}
	}
	return nil
}

// IsRecent implements webhook.Cluster.
func (v *recentVersions) IsRecent(uid types.UID, resourceVersion string) bool {
	cv := v.find(resourceVersion)
	return cv != nil && cv.UID == uid
}

// Identify implements webhook.Cluster.
func (v *recentVersions) Identify(ctx context.Context, old *configv1.ClusterVersion) policy.Caller {
	// The watch may be behind, so a review that does not match waits for a new read. That read may already return
	// a later ClusterVersion. The second read gives the watch time to deliver the ones in between.
	for reads := 0; ; reads++ {
		cv := v.find(old.ResourceVersion)
		switch {
		case cv != nil && isSameVersion(cv, old):
			return policy.VerifiedCaller
		case reads == 2 || (cv != nil && reads > 0):
			return policy.UnverifiedCaller
		case v.reread(ctx) != nil && v.find(old.ResourceVersion) == nil:
			return policy.UnverifiableCaller
		}
	}
}

func isSameVersion(a, b *configv1.ClusterVersion) bool {
	equal := equality.Semantic.DeepEqual
	return a.UID == b.UID && equal(a.Annotations, b.Annotations) && equal(&a.Spec, &b.Spec) && equal(&a.Status, &b.Status)
}

// reread waits for a read of the ClusterVersion that starts after this call.
func (v *recentVersions) reread(ctx context.Context) error {
	v.mu.Lock()
	if v.next == nil {
		v.next = &sharedRead{done: make(chan struct{})}
		time.AfterFunc(time.Until(v.lastRead.Add(rereadInterval)), v.read)
	}
	read := v.next
	v.mu.Unlock()
	select {
	case <-read.done:
		return read.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (v *recentVersions) read() {
	v.mu.Lock()
	read := v.next
	v.next, v.lastRead = nil, time.Now()
	v.mu.Unlock()
	defer close(read.done)

	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	var cv *configv1.ClusterVersion
	if cv, read.err = v.get(ctx); read.err == nil {
		v.add(cv)
	}
}
