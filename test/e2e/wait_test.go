package e2e

import (
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const (
	quickWait = "upgrade-guard status --wait 10m " + shortIntervals
	withdraw  = `{"spec":{"desiredUpdate":null}}`
)

// waiting is a command that runs in the background.
type waiting struct {
	*env
	// log is the file that receives its standard output.
	log   string
	ended chan localcluster.Result
}

func (e *env) startWait(user localcluster.User, line string) waiting {
	w := waiting{env: e, log: e.file(nil), ended: make(chan localcluster.Result, 1)}
	go func() { w.ended <- user.Run(e.t.Context(), line+" >"+w.log) }()
	return w
}

func (w waiting) awaitLine(words string) {
	w.t.Helper()
	w.awaitOutput("cat "+w.log, words)
}

func (w waiting) result() localcluster.Result {
	result := <-w.ended
	result.Stdout = w.run("cat " + w.log)
	return result
}

func isWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

func TestAWaitFailsIfTheRequestIsWithdrawn(t *testing.T) {
	e := installed(t, localcluster.NoProfile, New(current, Stored(To(minor))))
	w := e.startWait(e.Admin, quickWait)
	w.awaitLine("is not accepted yet")
	e.run(patching(withdraw))

	result := w.result()
	assert.Equal(t, 2, result.Code)
	assert.Contains(t, result.Stderr, "the request to update to 4.19.7 was withdrawn")
	assert.NotContains(t, result.Stdout, "complete")
}

func TestAWaitCanStartDuringAnOutage(t *testing.T) {
	e := installed(t, localcluster.NoProfile, New(current))
	var w waiting
	e.ok(e.WithAPIServerDown(func() error {
		w = e.startWait(e.Admin, "upgrade-guard status --wait 10m")
		w.awaitLine("connection refused")
		return nil
	}))
	result := w.result()
	require.NoError(t, result.Err())
	assert.Contains(t, result.Stdout, "Update to 4.18.20: complete")
}

func TestAWaitOutlastsTheRefusalsOfAStartingAPIServer(t *testing.T) {
	e := installed(t, localcluster.NoProfile, New(current))
	refusals := []int{http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests}
	var requests atomic.Int32
	var refusedPools atomic.Bool
	starting := e.through(func(w http.ResponseWriter, r *http.Request) bool {
		if n := int(requests.Add(1)); n <= len(refusals) {
			w.WriteHeader(refusals[n-1])
			return true
		}
		if path.Base(r.URL.Path) == "machineconfigpools" && !refusedPools.Swap(true) {
			w.WriteHeader(http.StatusNotFound)
			return true
		}
		return false
	})
	assert.Contains(t, e.run("upgrade-guard status --wait 10m "+starting), "complete: operators")
}

func TestAWaitPrintsNoOldReportAfterItsTokenIsRevoked(t *testing.T) {
	e := installed(t, localcluster.NoProfile, New(current, Stored(To(minor))))
	e.run(`oc create serviceaccount pipeline -n default &&
		oc create clusterrolebinding pipeline --clusterrole=cluster-admin --serviceaccount=default:pipeline`)
	token := strings.TrimSpace(e.run("oc create token pipeline -n default"))
	e.awaitOutput("oc auth can-i list nodes --as=system:serviceaccount:default:pipeline", "yes")
	pipeline, err := e.AddUser("pipeline")
	e.ok(err)
	e.runAs(pipeline, "oc config set-credentials token --token="+token+" && oc config set-context --current --user=token")

	// The API server remembers a valid token for ten seconds, and never ends a watch because of its token.
	w := e.startWait(pipeline, "{ upgrade-guard status --wait 30s -o json 2>&1; }")
	w.awaitLine("is not accepted yet")
	e.run("oc delete serviceaccount pipeline -n default")

	result := w.result()
	assert.Equal(t, 2, result.Code)
	assert.Regexp(t, "error: the time is up, .* does not accept your credentials", result.Stdout)
	assert.NotContains(t, result.Stdout, "{")

	e.step("a wait that starts with that token gives up early", func(e *env) {
		result := pipeline.Run(t.Context(), quickWait)
		assert.Equal(e.t, 2, result.Code)
		assert.Regexp(e.t, `^error: \S+ does not accept your credentials`, result.Stderr)
	})
}

func TestAWaitNeedsPermissionToWatch(t *testing.T) {
	e := installed(t, "audit", New(current, Policy(noPolicy), Workload("shop/db", "min=1", On("worker-1"))))
	for name, c := range map[string]struct{ edit, want string }{
		"sample":        {edit: "", want: ""},
		"without-watch": {edit: "/- watch/d", want: "you do not have permission to list and watch "},
		"only-get":      {edit: "/- upgradepolicies/,/- watch/{/- list/d;/- watch/d;}", want: "you do not have permission to list and watch upgradepolicies"},
	} {
		e.step(name, func(e *env) {
			user, err := e.AddUser(name)
			e.ok(err)
			e.run("sed -e 's/upgrade-guard-check/" + name + "/' -e '" + c.edit + "' manifests/samples/check-roles.yaml | oc apply -f - && " +
				"for role in " + name + " " + name + "-pods; do oc create clusterrolebinding $role --clusterrole=$role --user=" + name + "; done")
			e.awaitOutput("oc auth can-i list pods -A --as="+name, "yes")

			once := e.runAs(user, "upgrade-guard status")
			if c.want != "" {
				e.refused(user, "upgrade-guard status --wait 12h", c.want)
				return
			}
			_, report, _ := strings.Cut(once, "\n") // The first line has the time.
			assert.Contains(e.t, e.runAs(user, quickWait), report)
		})
	}
}

func TestAWaitListsOnceAndOutlastsABriefFinalState(t *testing.T) {
	e := installed(t, localcluster.NoProfile, New(current))
	var mu sync.Mutex
	lists := map[string]int{}
	var probes atomic.Int32
	mayEnd := make(chan struct{})
	counted := e.through(func(_ http.ResponseWriter, r *http.Request) bool {
		// However slow the machine is, the wait cannot end before the test has changed the state.
		if path.Base(r.URL.Path) == "version" && probes.Add(1) > 1 {
			select {
			case <-mayEnd:
			case <-r.Context().Done():
			}
		}
		if !isWatch(r) && r.URL.Query().Get("fieldSelector") == "" {
			mu.Lock()
			defer mu.Unlock()
			lists[path.Base(r.URL.Path)]++
		}
		return false
	})
	w := e.startWait(e.Admin, "upgrade-guard status --wait 10m "+counted)
	w.awaitLine("complete: operators")
	e.run(patching(request(minor)))
	w.awaitLine("is not accepted yet")
	close(mayEnd)

	o := operators{e, map[string][]string{}}
	o.advance()
	o.advance()
	lastStep := time.Now()
	o.advance()
	result := w.result()
	require.NoError(t, result.Err())
	assert.GreaterOrEqual(t, time.Since(lastStep), 10*time.Second)
	assert.Contains(t, result.Stdout, "Update from 4.18.20 to 4.19.7: complete")

	mu.Lock()
	defer mu.Unlock()
	assert.Equal(t, 1, lists["pods"])
	assert.Equal(t, 1, lists["nodes"])
	assert.Zero(t, lists["clusterserviceversions"])
}

func TestAWaitAppliesAPolicyFromStandardInput(t *testing.T) {
	e := installed(t, localcluster.NoProfile, New(current, Workload("shop/db", "min=1", On("worker-1")), Stored(To(minor))))
	var readPods atomic.Bool
	watched := e.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if path.Base(r.URL.Path) == "pods" {
			readPods.Store(true)
		}
		return false
	})
	tried := New(current, Policy(v1alpha1.UpgradePolicySpec{Rules: []v1alpha1.RuleSetting{{Name: "blocked-drain", Mode: v1alpha1.Disabled}}}))
	w := e.startWait(e.Admin, quickWait+" "+watched+" -f - <"+e.file(JSON(tried.Policy)))
	w.awaitLine("is not accepted yet")
	o := operators{e, map[string][]string{}}
	o.advance()
	o.advance()
	o.advance()
	require.NoError(t, w.result().Err())
	assert.False(t, readPods.Load(), "only the disabled rule needs pods")
}

func TestLiveCommandsUseTheClockOfTheAPIServer(t *testing.T) {
	serverTime := time.Date(2100, time.March, 1, 12, 0, 0, 0, time.UTC)
	exemption := ExemptObjects("shop/*", "blocked-drain")
	exemption.Expires = new(metav1.NewTime(serverTime.Add(-time.Hour)))
	spec := v1alpha1.UpgradePolicySpec{
		Exemptions: []v1alpha1.Exemption{exemption},
		Freezes:    []v1alpha1.Freeze{{From: "2100-02-01T00:00:00Z", Until: "2100-04-01T00:00:00Z"}},
	}
	e := installed(t, "audit", New(current, offers, Policy(spec), Workload("shop/db", "min=1", On("worker-1"))))
	// The proxy adds the real Date header after this one, and a client reads the first.
	skewed := " " + e.through(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Date", serverTime.Format(http.TimeFormat))
		return false
	})

	e.run("upgrade-guard check --to " + minor)
	report := e.refused(e.Admin, "upgrade-guard check --to "+minor+skewed, "[maintenance-window]")
	assert.Contains(t, report, "[blocked-drain]")

	e.run("upgrade-guard check --namespace shop")
	e.refused(e.Admin, "upgrade-guard check --namespace shop"+skewed, "[blocked-drain]")

	for _, command := range []string{"upgrade-guard status -o json", quickWait + " -o json", "upgrade-guard collect"} {
		assert.Contains(t, e.run(command+skewed), "2100-03-01T12:0", command)
	}
}
