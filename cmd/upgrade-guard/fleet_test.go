package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// writeFleet leaves a dump of each of several clusters in a new working directory.
func writeFleet(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	ledger := Workload("shop/ledger", "min=1", On("worker-1"))
	for name, c := range map[string]*Cluster{
		"calm":    New("4.18.20", Platform, Offer("4.18.22", "4.19.7")),
		"east":    troubled(ledger),
		"west":    New("4.18.20", Platform, ledger),
		"audited": New("4.17.9", Platform, ledger, Policy(v1alpha1.UpgradePolicySpec{Mode: v1alpha1.Audit})),
		"thin":    New("4.16.9"),
		"partial": New("4.18.20", Platform, NoPool("master"), NoPool("worker")),
		"hosted":  New("4.18.20", Topology(configv1.ExternalTopologyMode)),
	} {
		Named(name + "-x7k2p")(c)
		require.NoError(t, os.WriteFile(name+".yaml", YAML(c.List()), 0o600))
	}
	require.NoError(t, os.WriteFile("policy.yaml", YAML(New("4.18.20", Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: new("<4.18")})).Policy), 0o600))
}

type fleetEntry struct {
	Source, Error, Mode string
	Updates             []struct{ Verdict string }
}

func fleetEntries(t *testing.T, arguments string) (entries []fleetEntry, code int) {
	t.Helper()
	stdout, stderr, code := invoke(t, New("4.18.20"), "upgrade-guard fleet -o json "+arguments)
	var report struct{ Clusters []fleetEntry }
	require.NoError(t, json.Unmarshal([]byte(stdout), &report), stderr)
	return report.Clusters, code
}

func TestFleetGoldenOutput(t *testing.T) {
	writeFleet(t)
	const all = "calm.yaml thin.yaml hosted.yaml absent.yaml east.yaml audited.yaml partial.yaml west.yaml"
	for name, arguments := range map[string]string{
		"fleet-all": all, "fleet-markdown": "-o markdown " + all, "fleet-json": "-o json --to 4.19 absent.yaml west.yaml", "fleet-simple": "calm.yaml absent.yaml west.yaml",
	} {
		stdout, stderr, code := invoke(t, New("4.18.20"), "upgrade-guard fleet "+arguments)
		assert.Equal(t, 1, code)
		assert.Regexp(t, `(?m)^\(\d of \d\) west.yaml: BLOCKED$`, stderr)
		assertGolden(t, name, stdout)
	}
}

func TestAFleetEntryIsTheReportOfCheck(t *testing.T) {
	writeFleet(t)
	for _, flags := range []string{"", "--to 4.19", "--to 4.18.9"} {
		for _, dump := range []string{"calm.yaml", "east.yaml", "audited.yaml", "thin.yaml", "partial.yaml", "hosted.yaml"} {
			one, _, oneCode := invoke(t, New("4.18.20"), "upgrade-guard check -o json -f "+dump+" "+flags)
			many, _, manyCode := invoke(t, New("4.18.20"), "upgrade-guard fleet -o json "+dump+" "+flags)
			assert.JSONEq(t, `{"clusters":[{"source":"`+dump+`",`+one[1:]+`]}`, many)
			assert.Equal(t, oneCode, manyCode)
		}
	}
}

func TestOnePolicyIsTriedOnTheWholeFleet(t *testing.T) {
	writeFleet(t)
	entries, code := fleetEntries(t, "--to 4.19 --policy policy.yaml audited.yaml calm.yaml")
	assert.Equal(t, "[{calm.yaml  Enforce [{deny}]} {audited.yaml  Audit [{warn}]}]", fmt.Sprint(entries))
	assert.Equal(t, 1, code)
}

func TestBadInputCostsNoOtherClusterItsResult(t *testing.T) {
	writeFleet(t)
	require.NoError(t, os.Link("calm.yaml", "copy.yaml"))
	for arguments, want := range map[string]string{
		"absent.yaml":    "absent.yaml: no such file",
		"policy.yaml":    "no ClusterVersion in policy.yaml",
		".":              "are dumps of two different clusters",
		"calm.yaml":      "calm.yaml is given twice",
		"copy.yaml":      "copy.yaml is the same cluster as calm.yaml",
		"--context east": `the kubeconfig has no context "east"`,
	} {
		entries, code := fleetEntries(t, "calm.yaml "+arguments)
		require.Len(t, entries, 2)
		assert.Contains(t, entries[0].Error, want)
		assert.NotEmpty(t, entries[1].Updates)
		assert.Equal(t, 2, code)
	}
}

func TestOfTwoDumpsOfOneClusterTheNewerCounts(t *testing.T) {
	writeFleet(t)
	earlier := func(c *Cluster) { c.Now = c.Now.Add(-time.Hour) }
	require.NoError(t, os.WriteFile("older.yaml", YAML(New("4.18.20", Named("west-x7k2p"), earlier, Nodes("master", 3, Roles("master")), Nodes("worker", 3)).List()), 0o600))
	entries, code := fleetEntries(t, "older.yaml west.yaml")
	assert.Equal(t, "older.yaml is the same cluster as west.yaml, and is left out", entries[1].Error)
	assert.Equal(t, 1, code)
}

// writeKubeconfig leaves a kubeconfig in a new working directory, with a server and two contexts for each handler.
func writeKubeconfig(t *testing.T, handlers []http.HandlerFunc) {
	t.Helper()
	config := clientcmdapi.NewConfig()
	for i, handler := range handlers {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		name := fmt.Sprintf("cluster-%02d", i)
		config.Clusters[name] = &clientcmdapi.Cluster{Server: server.URL}
		config.Contexts[name] = &clientcmdapi.Context{Cluster: name}
		config.Contexts[name+"/project"] = &clientcmdapi.Context{Cluster: name, Namespace: "project"}
	}
	t.Chdir(t.TempDir())
	require.NoError(t, clientcmd.WriteToFile(*config, "kubeconfig"))
}

func refuseLogin(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }

const refusedLogin = "does not accept your credentials; log in again"

// Fifteen servers answer only after the last one was called, so the sixteenth worker has to get through all the others alone.
func TestServersThatHangHoldOnlyTheirOwnWorkers(t *testing.T) {
	const hanging = 15
	const servers = 48
	lastCalled := make(chan struct{})
	var calls, mostCalls int
	var lock sync.Mutex
	count := func(change int) {
		lock.Lock()
		defer lock.Unlock()
		calls += change
		mostCalls = max(mostCalls, calls)
	}
	var hangingCalled sync.WaitGroup
	hangingCalled.Add(hanging)
	var handlers []http.HandlerFunc
	for i := range servers {
		handlers = append(handlers, func(w http.ResponseWriter, r *http.Request) {
			count(1)
			defer count(-1)
			switch {
			case i < hanging:
				hangingCalled.Done()
				select {
				case <-lastCalled:
				case <-r.Context().Done():
				}
			case i == servers-1:
				close(lastCalled)
			default:
				hangingCalled.Wait()
			}
			refuseLogin(w, r)
		})
	}
	writeKubeconfig(t, handlers)

	entries, code := fleetEntries(t, "--kubeconfig kubeconfig --timeout 1m")
	assert.Len(t, entries, servers)
	assert.Equal(t, servers, strings.Count(fmt.Sprint(entries), refusedLogin))
	assert.Equal(t, 16, mostCalls)
	assert.Equal(t, 2, code)
}

func TestWaitingForAWorkerCostsAClusterNoneOfItsTime(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	writeKubeconfig(t, append(slices.Repeat([]http.HandlerFunc{hang}, 16), refuseLogin))

	entries, _ := fleetEntries(t, "--kubeconfig kubeconfig --timeout 1s")
	require.Len(t, entries, 17)
	assert.Equal(t, 16, strings.Count(fmt.Sprint(entries), "no answer within 1s"))
	assert.Contains(t, entries[16].Error, refusedLogin)
}

func TestSourcesAreListedOnlyWhereTheyAddSomething(t *testing.T) {
	writeFleet(t)
	require.NoError(t, os.Link("west.yaml", "gather-1.yaml"))
	require.NoError(t, os.Link("calm.yaml", "gather-2.yaml"))
	lastWeek := func(c *Cluster) { c.Now = c.Now.Add(-7 * 24 * time.Hour) }
	old := New("4.18.20", lastWeek, Platform, Named("old-x7k2p"), Nodes("master", 3, Roles("master")), Nodes("worker", 3))
	require.NoError(t, os.WriteFile("old.yaml", YAML(old.List()), 0o600))

	stdout, _, _ := invoke(t, old, "upgrade-guard fleet west.yaml gather-2.yaml")
	assert.NotContains(t, stdout, "Sources")
	stdout, _, _ = invoke(t, old, "upgrade-guard fleet gather-1.yaml gather-2.yaml")
	assert.Regexp(t, `Sources\n\nCLUSTER +AS OF +SOURCE\nwest-x7k2p +\S+ +gather-1.yaml\n\n`, stdout)
	stdout, _, _ = invoke(t, old, "upgrade-guard fleet calm.yaml old.yaml")
	assert.Regexp(t, `SOURCE\nold-x7k2p +\S+ +old.yaml\n$`, stdout)
}
