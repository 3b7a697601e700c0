package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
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
		"east":    New("4.18.20", Platform, ledger, Partial("4.18.22"), Pool("master", Degraded("a node failed"))),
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
		t.Run(name, func(t *testing.T) {
			stdout, stderr, code := invoke(t, New("4.18.20"), "upgrade-guard fleet "+arguments)
			assert.Equal(t, 1, code)
			assert.Regexp(t, `(?m)^\(\d of \d\) west.yaml: BLOCKED$`, stderr)
			assertGolden(t, name, stdout)
		})
	}
}

func TestAFleetEntryIsTheReportOfCheck(t *testing.T) {
	writeFleet(t)
	for _, flags := range []string{"", "--to 4.19.7", "--to 4.20.1"} {
		for _, dump := range []string{"calm.yaml", "east.yaml", "audited.yaml", "thin.yaml", "partial.yaml", "hosted.yaml"} {
			t.Run(strings.TrimSpace(dump+" "+flags), func(t *testing.T) {
				one, _, oneCode := invoke(t, New("4.18.20"), "upgrade-guard check -o json -f "+dump+" "+flags)
				many, _, manyCode := invoke(t, New("4.18.20"), "upgrade-guard fleet -o json "+dump+" "+flags)
				assert.JSONEq(t, `{"clusters":[{"source":"`+dump+`",`+one[1:]+`]}`, many)
				assert.Equal(t, oneCode, manyCode)
			})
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
		t.Run(arguments, func(t *testing.T) {
			entries, code := fleetEntries(t, "calm.yaml "+arguments)
			require.Len(t, entries, 2)
			assert.Contains(t, entries[0].Error, want)
			assert.NotEmpty(t, entries[1].Updates)
			assert.Equal(t, 2, code)
		})
	}
}

func TestOfTwoDumpsOfOneClusterTheNewerIsUsed(t *testing.T) {
	writeFleet(t)
	earlier := func(c *Cluster) { c.Now = c.Now.Add(-time.Hour) }
	require.NoError(t, os.WriteFile("older.yaml", YAML(New("4.18.20", Named("west-x7k2p"), earlier, Nodes("master", 3, Roles("master")), Nodes("worker", 3)).List()), 0o600))
	entries, code := fleetEntries(t, "older.yaml west.yaml")
	assert.Equal(t, "older.yaml is the same cluster as west.yaml, and is left out", entries[1].Error)
	assert.Equal(t, 1, code)
}

// writeRollout leaves dumps of a fleet that is on its way to 4.19.7 in a new working directory.
func writeRollout(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	completed := History("4.19.7", configv1.CompletedUpdate)
	masters := Nodes("master", 3, Roles("master"), Kubelet(KubeletOf("4.19.7")))
	workers := Nodes("worker", 3, Kubelet(KubeletOf("4.19.7")))
	notYet := MCO("currentConfig", "rendered-old")
	oldWorkers := Nodes("worker", 3, Kubelet(KubeletOf("4.18.20")), notYet, MCO("desiredConfig", "rendered-old"))
	for name, c := range map[string]*Cluster{
		"before":   New("4.18.20", Platform, Offer("4.19.7")),
		"moving":   New("4.18.20", Platform, Partial("4.19.7")),
		"stuck":    New("4.18.20", Platform, Partial("4.19.7"), Pool("master", Degraded("a node failed"))),
		"paused":   New("4.18.20", Platform, completed, masters, oldWorkers, Pool("worker", Paused)),
		"there":    New("4.18.20", Platform, completed, masters, workers),
		"draining": New("4.19.3", Platform, completed, Nodes("worker", 3, notYet)),
		"patching": New("4.19.7", Platform, Partial("4.19.9")),
		"older":    New("4.19.3", Platform, Offer("4.19.7")),
		"past":     New("4.20.2", Platform),
		"no-pools": New("4.19.7", Platform, NoPool("master"), NoPool("worker")),
	} {
		Named(name + "-x7k2p")(c)
		require.NoError(t, os.WriteFile(name+".yaml", YAML(c.List()), 0o600))
	}
}

func TestAClusterAtOrPastTheTargetHasArrived(t *testing.T) {
	writeRollout(t)
	for _, c := range []struct {
		dump, to, want string
		code           int
	}{
		{dump: "there", to: "4.19", want: "at or past the target"},
		{dump: "there", to: "4.19.7", want: "at or past the target"},
		{dump: "there", to: "4.19.3", want: "at or past the target"},
		{dump: "past", to: "4.19", want: "at or past the target"},
		{dump: "past", to: "4.19.7", want: "at or past the target"},
		{dump: "older", to: "4.19", want: "at or past the target"},
		{dump: "older", to: "4.19.7", want: "with no problems found"},
		{dump: "before", to: "4.19", want: "with no problems found"},
		{dump: "patching", to: "4.19", want: "at or past the target"},
		{dump: "patching", to: "4.19.7", want: "at or past the target"},
		{dump: "patching", to: "4.19.9", want: "progressing"},
		{dump: "draining", to: "4.19", want: "at or past the target"},
		{dump: "draining", to: "4.19.7", want: "progressing"},
		{dump: "moving", to: "4.18", want: "at or past the target"},
		{dump: "moving", to: "4.19", want: "progressing"},
		{dump: "moving", to: "4.19.3", want: "progressing"},
		{dump: "paused", to: "4.19", want: "paused"},
		{dump: "stuck", to: "4.18", want: "at or past the target"},
		{dump: "stuck", to: "4.19", want: "stuck", code: 1},
		{dump: "no-pools", to: "4.19", want: "unknown", code: 2},
	} {
		t.Run(c.dump+" to "+c.to, func(t *testing.T) {
			line := "upgrade-guard fleet --to " + c.to + " " + c.dump + ".yaml"
			stdout, _, code := invoke(t, New("4.18.20"), line)
			assert.Contains(t, stdout, "Total: 1 "+c.want+".")
			assert.Equal(t, c.code, code)

			stdout, _, _ = invoke(t, New("4.18.20"), line+" -o json")
			assert.Equal(t, c.want == "at or past the target", strings.Contains(stdout, `"arrived": true`))
			assert.Regexp(t, `"verdict": "(allow|warn)"`, stdout)
		})
	}
}

func TestGoldenOutputOfARollout(t *testing.T) {
	writeRollout(t)
	const all = " past.yaml there.yaml patching.yaml before.yaml paused.yaml moving.yaml no-pools.yaml absent.yaml stuck.yaml"
	for name, flags := range map[string]string{"fleet-rollout": "--to 4.19", "fleet-status": "--status"} {
		t.Run(name, func(t *testing.T) {
			stdout, _, code := invoke(t, New("4.18.20"), "upgrade-guard fleet "+flags+all)
			assert.Equal(t, 1, code)
			assertGolden(t, name, stdout)
		})
	}
}

func TestAFleetEntryIsTheReportOfStatus(t *testing.T) {
	writeRollout(t)
	for _, dump := range []string{"there.yaml", "moving.yaml", "paused.yaml", "stuck.yaml", "no-pools.yaml"} {
		t.Run(dump, func(t *testing.T) {
			one, _, oneCode := invoke(t, New("4.18.20"), "upgrade-guard status -o json -f "+dump)
			many, _, manyCode := invoke(t, New("4.18.20"), "upgrade-guard fleet --status -o json "+dump)
			assert.JSONEq(t, `{"clusters":[{"source":"`+dump+`",`+one[1:]+`]}`, many)
			assert.Equal(t, oneCode, manyCode)
		})
	}
}

func TestAFleetExitsWithItsMostUrgentState(t *testing.T) {
	writeRollout(t)
	for arguments, want := range map[string]int{
		"there.yaml past.yaml":                             0,
		"there.yaml paused.yaml":                           3,
		"there.yaml moving.yaml":                           3,
		"moving.yaml no-pools.yaml":                        2,
		"moving.yaml absent.yaml":                          2,
		"moving.yaml absent.yaml no-pools.yaml stuck.yaml": 1,
		"there.yaml --to 4.19":                             2,
	} {
		t.Run(arguments, func(t *testing.T) {
			_, _, code := invoke(t, New("4.18.20"), "upgrade-guard fleet --status "+arguments)
			assert.Equal(t, want, code)
		})
	}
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

const refusedLogin = "does not accept your credentials. Log in again"

// Fifteen servers answer only after the last one was called, so the sixteenth worker has to get through all the others alone.
func TestServersThatHangBlockOnlyTheirOwnWorkers(t *testing.T) {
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
	assert.Equal(t, 16, strings.Count(fmt.Sprint(entries), "did not answer within 1s"))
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

// fleetOf runs fleet on one cluster, and returns the row of that cluster and the rest of the report below the row.
func fleetOf(t *testing.T, c *Cluster, flags string) (row, below string, code int) {
	t.Helper()
	Named("east-x7k2p")(c)
	stdout, stderr, code := invoke(t, c, "upgrade-guard fleet - "+flags)
	_, rest, found := strings.Cut(stdout, "\neast-x7k2p ")
	require.True(t, found, stdout+stderr)
	row, below, _ = strings.Cut(rest, "\n")
	return row, below, code
}

func TestFleetStatusExplainsARefusedRequest(t *testing.T) {
	c := New("4.18.20", Platform, Stored(To("4.19.7")), Reports("ReleaseAccepted", configv1.ConditionFalse, "RetrievePayload", "unable to verify"))
	row, below, code := fleetOf(t, c, "--status")
	assert.Regexp(t, `STUCK +refused-request$`, row)
	assert.Regexp(t, `Blocking an update in progress\n\n  \[refused-request\] on 1 cluster\n    \* east-x7k2p: .*unable to verify`, below)
	assert.Equal(t, 1, code)
}

func TestAClusterThatIsStuckAtADrainIsStuckInEveryCommand(t *testing.T) {
	stuck := func() *Cluster {
		return New("4.19.7", Platform, Offer("4.19.9"), Nodes("next", 1, Kubelet(KubeletOf("4.18.20")), Draining(time.Hour)), Workload("shop/ledger", "min=1", On("next-0")))
	}
	for name, flags := range map[string]string{"fleet": "", "fleet --status": "--status", "fleet --to": "--to 4.19"} {
		t.Run(name, func(t *testing.T) {
			row, below, code := fleetOf(t, stuck(), flags)
			assert.Regexp(t, `STUCK +blocked-drain$`, row)
			assert.Contains(t, below, "Total: 1 stuck.")
			assert.Equal(t, 1, strings.Count(below, "[blocked-drain]"), below)
			assert.Len(t, regexp.MustCompile(`(?m)^.*shop/ledger`).FindAllString(below, -1), 1, below)
			assert.Equal(t, 1, code)
		})
	}
	for _, command := range []string{"check", "status"} {
		t.Run(command, func(t *testing.T) {
			stdout, _, code := invoke(t, stuck(), "upgrade-guard "+command+" -f -")
			assert.Contains(t, stdout, ": STUCK\n")
			assert.Equal(t, 1, strings.Count(stdout, "[blocked-drain]"), stdout)
			assert.Equal(t, 1, code)
		})
	}
}

func TestARuleInItsOwnAuditModeIsNotTheCauseOfABlockedRow(t *testing.T) {
	audited := Policy(v1alpha1.UpgradePolicySpec{Rules: []v1alpha1.RuleSetting{{Name: "unpooled-nodes", Mode: v1alpha1.Audit}}})
	unpooled := Nodes("infra", 1, Roles("infra"))
	for name, c := range map[string]struct {
		cluster *Cluster
		row     string
		code    int
	}{
		"another rule blocks":  {New("4.18.20", Platform, audited, unpooled, Workload("shop/ledger", "min=1", On("worker-1"))), `BLOCKED +blocked-drain$`, 1},
		"no other rule blocks": {New("4.18.20", Platform, audited, unpooled), `warnings +unpooled-nodes$`, 0},
	} {
		t.Run(name, func(t *testing.T) {
			row, below, code := fleetOf(t, c.cluster, "")
			assert.Regexp(t, c.row, row)
			blocking, warnings, _ := strings.Cut(below, "\nWarnings\n")
			assert.NotContains(t, blocking, "unpooled-nodes")
			assert.Contains(t, warnings, "[unpooled-nodes]")
			assert.Equal(t, c.code, code)
		})
	}
}

func TestAFleetOnItsWayToAFarGoal(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, c := range map[string]*Cluster{
		"ready.json":   New("4.16.9", Platform, Addon("storage/array-csi.v1.6.0", "4.18")),
		"blocked.json": New("4.17.9", Platform, Workload("shop/ledger", "min=1", On("worker-1")), Workload("ci/cache", "min=1", On("worker-2"))),
	} {
		c.Version.Spec.ClusterID = configv1.ClusterID(name)
		require.NoError(t, os.WriteFile(name, JSON(c.List()), 0o600))
	}
	stdout, _, code := invoke(t, troubled(), "upgrade-guard fleet --to 4.20 ready.json blocked.json")
	assert.Equal(t, 1, code)
	assertGolden(t, "fleet-far-goal", stdout)

	stdout, _, code = invoke(t, troubled(), "upgrade-guard fleet --to 4.20 -o json ready.json")
	assert.Zero(t, code, "a later hop does not change the exit code")
	assert.Contains(t, stdout, `"laterHops"`)

	stdout, _, code = invoke(t, troubled(), "upgrade-guard fleet --to 4.20.2 ready.json")
	assert.Equal(t, 1, code, "an exact release is a request")
	assert.Contains(t, stdout, "minor-skip")
}
