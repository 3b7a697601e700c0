package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

// spareClusters have the enforce profile and nothing else. Each waits for the next test that wants one.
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

// bare starts a cluster with nothing in it.
func bare(t *testing.T, options localcluster.Options) *env {
	t.Helper()
	t.Parallel()
	c, err := localcluster.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Stop()) })
	return &env{Cluster: c, t: t}
}

// guarded gives a test a cluster with a profile, the objects and one replica of the guard.
func guarded(t *testing.T, profile string, options ...Option) *env {
	t.Helper()
	objects := New(current, append(options, offers)...)
	var e *env
	if profile == "enforce" {
		e = enforcing(t, objects)
	} else {
		e = bare(t, localcluster.Options{})
		e.install(profile, objects)
	}
	e.guard = e.startGuard()
	return e
}

// enforcing gives a test a cluster with the enforce profile and the objects, and no guard yet.
func enforcing(t *testing.T, objects *Cluster) *env {
	t.Helper()
	t.Parallel()
	return borrow(t, objects)
}

// borrow is enforcing for a test that does not run beside others.
// The cluster may have served an earlier test, but is this one's alone until it ends.
func borrow(t *testing.T, objects *Cluster) *env {
	t.Helper()
	e := &env{t: t}
	select {
	case e.Cluster = <-spareClusters:
		t.Cleanup(e.giveBack)
		e.ok(e.Load(t.Context(), objects))
	default:
		c, err := localcluster.Start(t.Context(), localcluster.Options{})
		e.ok(err)
		e.Cluster = c
		t.Cleanup(e.giveBack)
		e.ok(e.Install(t.Context(), "enforce"))
		e.ok(e.Mark(t.Context()))
		e.ok(e.Load(t.Context(), objects))
		e.awaitWebhook()
	}
	return e
}

// giveBack keeps the cluster for another test if it can be made as good as new, and otherwise stops it.
func (e *env) giveBack() {
	err := e.Reset(context.WithoutCancel(e.t.Context()))
	if errors.Is(err, localcluster.ErrSpent) {
		e.t.Log(err)
	} else if assert.NoError(e.t, err) && !e.t.Failed() {
		select {
		case spareClusters <- e.Cluster:
			return
		default:
		}
	}
	assert.NoError(e.t, e.Stop())
}
