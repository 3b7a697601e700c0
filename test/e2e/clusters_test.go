package e2e

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

// spareClusters have served a test, and wait for the next one.
var spareClusters = make(chan *localcluster.Cluster, 8)

func TestMain(m *testing.M) {
	// The control planes, oc and helm live too briefly to need their memory back, and collecting it is much of their work.
	err := os.Setenv("GOGC", "400")
	code := m.Run()
	close(spareClusters)
	for c := range spareClusters {
		err = errors.Join(err, c.Stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// offline gives a test a shell, and no cluster.
func offline(t *testing.T) *env {
	t.Helper()
	t.Parallel()
	c, err := localcluster.Offline(t.TempDir())
	require.NoError(t, err)
	return &env{Cluster: c, t: t}
}

// bare gives a test a cluster with nothing in it.
func bare(t *testing.T) *env {
	t.Helper()
	t.Parallel()
	return borrow(t, localcluster.NoProfile)
}

// installed gives a test a cluster with a profile and the objects, and no guard yet.
func installed(t *testing.T, profile string, objects *Cluster) *env {
	t.Helper()
	t.Parallel()
	e := borrow(t, profile)
	e.ok(e.Load(t.Context(), objects))
	return e
}

// guarded gives a test a cluster with a profile, the objects and one replica of the guard.
func guarded(t *testing.T, profile string, options ...Option) *env {
	t.Helper()
	e := installed(t, profile, New(current, append(options, offers)...))
	e.guard = e.startGuard()
	return e
}

// borrow returns a cluster with a profile and no objects. It may have served an earlier test, but is this one's alone until it ends.
func borrow(t *testing.T, profile string) *env {
	t.Helper()
	e := &env{t: t}
	select {
	case e.Cluster = <-spareClusters:
	default:
		c, err := localcluster.Start(t.Context(), localcluster.Options{})
		e.ok(err)
		e.Cluster = c
	}
	t.Cleanup(e.giveBack)
	e.ok(e.Reset(t.Context(), profile))
	return e
}

// giveBack keeps the cluster for another test. A test that failed may have left it broken, so then it is stopped.
func (e *env) giveBack() {
	assert.NoError(e.t, e.Vacate())
	if !e.t.Failed() {
		select {
		case spareClusters <- e.Cluster:
			return
		default:
		}
	}
	assert.NoError(e.t, e.Stop())
}
