package server

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

func version(resourceVersion, hash string) *configv1.ClusterVersion {
	return &configv1.ClusterVersion{
		ObjectMeta: metav1.ObjectMeta{UID: "public", ResourceVersion: resourceVersion},
		Status:     configv1.ClusterVersionStatus{VersionHash: hash},
	}
}

func TestIdentify(t *testing.T) {
	first, second, third := version("1", "a"), version("2", "b"), version("3", "c")
	for name, c := range map[string]struct {
		watched []*configv1.ClusterVersion
		// late is what the watch delivers just after the review has arrived.
		late, stored, old *configv1.ClusterVersion
		age               time.Duration
		want              policy.Caller
	}{
		"the current version, a day later":          {watched: versions(first), old: first, age: 24 * time.Hour, want: policy.VerifiedCaller},
		"the watch is behind":                       {watched: versions(first), stored: second, old: second, want: policy.VerifiedCaller},
		"the watch is ahead":                        {watched: versions(first, second), old: first, want: policy.VerifiedCaller},
		"the watch is behind and the read is ahead": {watched: versions(first), late: second, stored: third, old: second, want: policy.VerifiedCaller},
		"a copy from an old dump":                   {watched: versions(first, second), stored: second, old: first, age: time.Hour, want: policy.UnverifiedCaller},
		"the right metadata with another status":    {watched: versions(first), stored: first, old: version("1", "guess"), want: policy.UnverifiedCaller},
		"the same while reads fail":                 {watched: versions(first), old: version("1", "guess"), want: policy.UnverifiedCaller},
		"an unknown version while reads fail":       {watched: versions(first), old: second, want: policy.UnverifiableCaller},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				v := &recentVersions{get: func(context.Context) (*configv1.ClusterVersion, error) {
					if c.stored == nil {
						return nil, errors.New("forbidden")
					}
					return c.stored, nil
				}}
				for _, cv := range c.watched {
					v.add(cv)
				}
				time.Sleep(c.age)
				if c.late != nil {
					time.AfterFunc(100*time.Millisecond, func() { v.add(c.late) })
				}
				assert.Equal(t, c.want, v.Identify(t.Context(), c.old))
			})
		})
	}
}

func versions(all ...*configv1.ClusterVersion) []*configv1.ClusterVersion { return all }

func TestWaitingReviewsShareTheirReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads atomic.Int32
		v := &recentVersions{get: func(context.Context) (*configv1.ClusterVersion, error) {
			reads.Add(1)
			return version("1", "a"), nil
		}}
		start := time.Now()
		var forgers sync.WaitGroup
		for range 100 {
			forgers.Go(func() {
				for time.Since(start) < 10*time.Second {
					assert.Equal(t, policy.UnverifiedCaller, v.Identify(t.Context(), version("2", "guess")))
				}
			})
		}
		forgers.Wait()
		assert.LessOrEqual(t, reads.Load(), int32(4*11))
	})
}
