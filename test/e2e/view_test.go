package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// awaitDenialBy waits until one replica, asked directly, refuses the minor update with these words.
func (e *env) awaitDenialBy(guard *localcluster.Guard, words string) {
	e.t.Helper()
	e.await(func() error {
		response, err := guard.Ask(e.t.Context(), JSON(Review(e.stored(), Requesting(To(minor)))))
		if err == nil && !strings.Contains(response.Result.Message, words) {
			err = fmt.Errorf("not refused with %q: %+v", words, response)
		}
		return err
	})
}

// Package view holds these cases to 90 seconds, on a clock of its own.
func TestWatchesThatFailWhileListsWork(t *testing.T) {
	e := installed(t, "enforce", New(current, offers))
	guards := map[string]*localcluster.Guard{}
	for name, answer := range map[string]http.HandlerFunc{
		"throttled": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"reset":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"silent": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
	} {
		guards[name] = e.startGuard(shortIntervals, e.through(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Query().Has("watch") {
				answer(w, r)
			}
			return r.URL.Query().Has("watch")
		}))
	}
	e.run("oc adm cordon master-0")
	for name, guard := range guards {
		e.step(name, func(e *env) {
			e.awaitDenialBy(guard, "1 node (master-0) is cordoned")
		})
	}
}

func TestRestoringEtcdUnderARunningGuard(t *testing.T) {
	e := installed(t, "enforce", New(current, offers, Nodes("stuck", 1, Roles("master"), Cordoned)))
	e.guard = e.startGuard(shortIntervals)
	e.ok(e.BackUpEtcd())
	e.run("oc adm uncordon stuck-0 && for i in 1 2 3; do oc annotate nodes --all --overwrite round=$i; done")
	e.awaitAdmission(minor)
	e.ok(e.RestoreEtcd())
	e.awaitDenial("1 node (stuck-0) is cordoned")
}

func TestAnExpiredPageCostsNoNodes(t *testing.T) {
	e := installed(t, "enforce", New(current, offers, Nodes("worker", 597), Nodes("zlast", 1, Roles())))
	var expire atomic.Bool
	kubeconfig := e.through(func(w http.ResponseWriter, r *http.Request) bool {
		r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=5000", "limit=50", 1)
		if r.URL.Query().Get("continue") == "" || !expire.Swap(false) {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusGone)
		_, _ = w.Write([]byte(`{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}`))
		return true
	})
	expire.Store(true)
	e.startGuard(kubeconfig)
	assert.False(t, expire.Swap(true))
	assert.ErrorContains(t, e.dryRun(minor), "1 node (zlast-0), because it is in no MachineConfigPool")
	e.refused(e.Admin, "upgrade-guard check "+kubeconfig, "1 node (zlast-0), because it is in no MachineConfigPool")
	assert.False(t, expire.Load())
}

func TestAPolicyThatOnlyAnAPIServerWithoutCELWouldStore(t *testing.T) {
	e := guarded(t, "enforce", Policy(noPolicy))
	e.run(`oc patch crd upgradepolicies.upgradeguard.io --type=json -p '[{"op":"remove",` +
		`"path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/rules/items/x-kubernetes-validations"}]'`)
	e.awaitOutput(`oc patch upgradepolicy cluster --type=merge -p `+
		`'{"spec":{"rules":[{"name":"unknown-target","mode":"Disabled"},{"name":"unpooled-nodes","mode":"Disabled"}]}}'`, "patched")
	assert.Contains(t, e.awaitCondition(v1alpha1.ConditionValid, "DoesNotParse").Conditions[0].Message, "spec.rules[0].mode is ignored")
	e.refused(e.Admin, byDigest("?"), "[unknown-target]")

	_, err := e.guard.Metric(t.Context(), "upgrade_guard_unpooled_nodes")
	assert.ErrorContains(t, err, "no series", "a Disabled rule has counted nothing")
}
