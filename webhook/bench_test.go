package webhook_test

import (
	"fmt"
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

// BenchmarkReview is for profiling the handler without a network. It has the findings that make bench has.
func BenchmarkReview(b *testing.B) {
	var options []Option
	for i := range 10 {
		pool := fmt.Sprint("pool", i)
		options = append(options, Pool(pool), Nodes(pool, 25, Roles(pool), Kubelet("v1.29.7")))
	}
	for i := range 20 {
		options = append(options, Workload(fmt.Sprintf("team-%d/app", i), "max=0", On("pool0-1", "pool1-2", "pool2-3", "pool3-4", "pool4-5")))
	}
	c := New("4.18.20", options...)
	pol, snapshot := c.View()
	g := &guard{cluster: c, view: func() (*policy.Policy, *cluster.Snapshot) { return pol, snapshot }}
	for name, edit := range map[string]func(*configv1.ClusterVersion){
		"baseline": func(*configv1.ClusterVersion) {},
		"admitted": Requesting(To("4.18.22")),
		"blocked":  Requesting(To("4.19.7")),
	} {
		body := JSON(Review(c.Version, edit))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				g.decisions = nil
				b.ReportMetric(float64(g.serve(body).Body.Len()), "reply-bytes")
			}
		})
	}
}
