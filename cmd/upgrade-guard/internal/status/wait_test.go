package status_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/status"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

// phase is what a follower returns from a given second of the wait.
type phase struct {
	from    int
	cluster *Cluster
	// err fails reads, probeErr fails probes, and stale is the failure of a resource type that is not required.
	err, probeErr, stale error
}

// script is a follower that plays phases, and an observer that ignores them.
type script struct {
	started time.Time
	phases  []phase
}

func (s script) current() phase {
	var current phase
	for _, p := range s.phases {
		if time.Since(s.started) >= time.Duration(p.from)*time.Second {
			current = p
		}
	}
	return current
}

func (s script) Read(context.Context) (*source.Cluster, error) {
	p := s.current()
	if p.err != nil {
		return nil, p.err
	}
	pol, snapshot := p.cluster.View()
	noSignatures := func() ([]corev1.ConfigMap, error) { return nil, nil }
	input := assessment.Input{Version: p.cluster.Version, Policy: pol, Snapshot: snapshot, Signatures: noSignatures, Time: p.cluster.Now}
	return &source.Cluster{Input: input, Stale: p.stale}, nil
}

func (s script) Probe(context.Context) error { return s.current().probeErr }
func (script) Host() string                  { return "https://api.example.com" }
func (script) Seen(*source.Result)           {}
func (script) Failed(error)                  {}

func TestWhenAndHowAWaitEnds(t *testing.T) {
	const timeout = 100
	forced := To("4.18.22")
	forced.Force = true
	var (
		before     = New("4.18.20")
		requested  = New("4.18.20", Stored(To("4.18.22")))
		done       = New("4.18.20", Stored(To("4.18.22")), History("4.18.22", configv1.CompletedUpdate))
		doneTwice  = New("4.18.20", Stored(To("4.18.23")), History("4.18.22", configv1.CompletedUpdate), History("4.18.23", configv1.CompletedUpdate))
		cleared    = New("4.18.20", History("4.18.22", configv1.CompletedUpdate))
		running    = New("4.18.20", History("4.18.22", configv1.PartialUpdate))
		hosted     = New("4.18.20", Topology(configv1.ExternalTopologyMode))
		badLogin   = errors.New("log in again")
		watchIsOff = fmt.Errorf("%w pods", view.ErrWatchForbidden)
	)
	failedGet := func(err error) error { return fmt.Errorf("cannot get: %w", &url.Error{Op: "Get", Err: err}) }
	down := failedGet(&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED})

	for name, c := range map[string]struct {
		phases []phase
		after  int
		state  progress.State
		err    string
	}{
		"complete from the start":     {phases: []phase{{cluster: done}}, after: 10, state: progress.Complete},
		"unknown from the start":      {phases: []phase{{cluster: hosted}}, after: 10, state: progress.Unknown},
		"still progressing":           {phases: []phase{{cluster: running}}, after: timeout, state: progress.Progressing},
		"complete just in time":       {phases: []phase{{cluster: running}, {from: 98, cluster: done}}, after: timeout, state: progress.Complete},
		"complete for nine seconds":   {phases: []phase{{cluster: done}, {from: 9, cluster: running}, {from: 20, cluster: done}}, after: 30, state: progress.Complete},
		"outage during a final state": {phases: []phase{{cluster: done}, {from: 5, err: down}, {from: 8, cluster: done}}, after: 18, state: progress.Complete},
		"unknown for a while":         {phases: []phase{{cluster: running}, {from: 5, cluster: hosted}, {from: 50, cluster: done}}, after: 60, state: progress.Complete},

		"withdrawn":                 {phases: []phase{{cluster: requested}, {from: 5, cluster: before}}, after: 15, err: "4.18.22 was withdrawn"},
		"withdrawn at the deadline": {phases: []phase{{cluster: requested}, {from: 98, cluster: before}}, after: timeout, err: "4.18.22 was withdrawn"},
		"replaced":                  {phases: []phase{{cluster: requested}, {from: 5, cluster: New("4.18.20", Stored(To("4.18.23")))}}, after: 15, err: "4.18.22 was withdrawn or replaced"},
		"requested again":           {phases: []phase{{cluster: requested}, {from: 5, cluster: before}, {from: 9, cluster: requested}, {from: 30, cluster: done}}, after: 40, state: progress.Complete},
		"forced":                    {phases: []phase{{cluster: requested}, {from: 5, cluster: New("4.18.20", Stored(forced))}, {from: 30, cluster: done}}, after: 40, state: progress.Complete},
		"cleared after acceptance":  {phases: []phase{{cluster: requested}, {from: 5, cluster: cleared}}, after: 15, state: progress.Complete},
		"accepted during an outage": {phases: []phase{{cluster: requested}, {from: 5, err: down}, {from: 50, cluster: doneTwice}}, after: 60, state: progress.Complete},

		"starts while down":          {phases: []phase{{err: down}, {from: 60, cluster: done}}, after: 70, state: progress.Complete},
		"starts while throttled":     {phases: []phase{{err: apierrors.NewTooManyRequests("", 1)}, {from: 60, cluster: done}}, after: 70, state: progress.Complete},
		"starts with no response":    {phases: []phase{{err: failedGet(io.EOF)}, {from: 40, err: failedGet(context.DeadlineExceeded)}, {from: 80, cluster: done}}, after: 90, state: progress.Complete},
		"refused for a moment":       {phases: []phase{{err: down}, {from: 40, err: badLogin}, {from: 60, cluster: done}}, after: 70, state: progress.Complete},
		"refused from the start":     {phases: []phase{{err: badLogin}}, after: 30, err: "log in again"},
		"no such host":               {phases: []phase{{err: failedGet(&net.OpError{Op: "dial", Err: &net.DNSError{Err: "no such host", IsNotFound: true}})}}, after: 30, err: "no such host"},
		"may not watch":              {phases: []phase{{err: watchIsOff}}, after: 0, err: "permission to list and watch pods, which --wait needs"},
		"first read never ends":      {phases: []phase{{err: view.ErrNotRead}}, after: timeout, err: "https://api.example.com is not known: the first read"},
		"token expires":              {phases: []phase{{cluster: running}, {from: 5, err: badLogin}}, after: timeout, err: "is not known: log in again"},
		"watches outlive the token":  {phases: []phase{{cluster: running, probeErr: badLogin}}, after: timeout, err: "is not known: log in again"},
		"stale pods at the deadline": {phases: []phase{{cluster: running, stale: errors.New("no pods")}}, after: timeout, err: "is not known: no pods"},
		"complete without pods":      {phases: []phase{{cluster: done, stale: errors.New("no pods")}}, after: 10, state: progress.Complete},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := script{started: time.Now(), phases: c.phases}
				result, err := status.Wait(t.Context(), s, timeout*time.Second, status.DefaultIntervals(), s)
				assert.Equal(t, time.Duration(c.after)*time.Second, time.Since(s.started))
				if c.err != "" {
					require.ErrorContains(t, err, c.err)
					assert.Nil(t, result)
					return
				}
				require.NoError(t, err)
				assert.Equal(t, c.state, result.Progress.State)
			})
		})
	}
}
