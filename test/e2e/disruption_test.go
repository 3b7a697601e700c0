package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/errgroup"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// underRequests keeps asking for the minor update during a disruption. Every answer must be the guard's own.
func (e *env) underRequests(disrupt func()) {
	e.t.Helper()
	ask := func() error {
		if err := e.dryRun(minor); err == nil || !strings.Contains(err.Error(), "[unpooled-nodes]") {
			return fmt.Errorf("not the guard's denial: %w", err)
		}
		return nil
	}
	e.keepAsking(slices.Repeat([]func() error{ask}, 4), 50*time.Millisecond, disrupt)
}

// keepAsking gives each question a caller, who repeats it during a disruption and once more after it. None may fail.
func (e *env) keepAsking(questions []func() error, pause time.Duration, disrupt func()) {
	e.t.Helper()
	running, stop := context.WithCancel(e.t.Context())
	defer stop()
	var callers errgroup.Group
	for _, ask := range questions {
		callers.Go(func() (err error) {
			for ; err == nil && running.Err() == nil; time.Sleep(pause) {
				err = ask()
			}
			return errors.Join(err, ask())
		})
	}
	disrupt()
	stop()
	e.ok(callers.Wait())
}

func TestRotatingTheCertificateAndItsCA(t *testing.T) {
	e := guarded(t, "enforce", stranded)
	next, err := localcluster.NewKeyPair()
	e.ok(err)
	nextCertificate, err := tls.X509KeyPair(next.Certificate, next.Key)
	e.ok(err)
	// The API server connects anew under each bundle, and a second gives it time to.
	trust := func(bundle []byte) {
		e.ok(e.Trust(t.Context(), bundle))
		time.Sleep(time.Second)
	}
	e.underRequests(func() {
		trust(slices.Concat(e.CA(), next.Certificate))
		e.ok(next.WriteTo(e.CertDir()))
		e.awaitMetric("certificate_expiry_timestamp_seconds", float64(nextCertificate.Leaf.NotAfter.Unix()))
		trust(next.Certificate)
	})
}

func TestStoppingOneOfTwoReplicas(t *testing.T) {
	e := guarded(t, "enforce", stranded, Policy(noPolicy))
	e.awaitCondition(v1alpha1.ConditionNextMinorAllowed, "Blocked")
	leader := e.guard
	e.guard = e.startGuard()
	e.setPolicy(`{"allowedVersions":"soon"}`)
	e.awaitCondition(v1alpha1.ConditionValid, "DoesNotParse")
	assert.Zero(t, e.metric("status_writes_total"))

	e.underRequests(leader.Stop)
	e.setPolicy(`{"allowedVersions":null}`)
	e.awaitCondition(v1alpha1.ConditionValid, "AsExpected")
}

func TestRestartingTheAPIServer(t *testing.T) {
	e := guarded(t, "enforce", stranded)
	// Held still, the guard is sure to miss the changes.
	e.ok(e.guard.Process.Signal(syscall.SIGSTOP))
	e.ok(e.RestartAPIServer())
	e.run("oc delete node infra-0 && oc patch node worker-1 -p '{\"spec\":{\"unschedulable\":true}}'")
	e.ok(e.RestartAPIServer())
	e.ok(e.guard.Process.Signal(syscall.SIGCONT))
	e.awaitDenial("will not update 1 node (infra-1)")
	e.awaitDenial("1 node (worker-1) is cordoned")
}
