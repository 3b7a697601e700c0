package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

// Each request costs a round trip, which is most of a command's time on a slow link.
func TestAThousandPodsAreReadInOneRequest(t *testing.T) {
	e := installed(t, localcluster.NoProfile, New(current, offers))
	e.ok(e.Seed(t.Context(), objectsOf(distinctPods("many", 1000), Workload("other/ledger", "min=1", On("worker-1")))...))
	var requests atomic.Int32
	kubeconfig := e.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/api/v1/pods" {
			requests.Add(1)
		}
		return false
	})
	e.refused(e.Admin, "upgrade-guard check "+kubeconfig, "other/ledger")
	assert.EqualValues(t, 1, requests.Load())
}

func TestClusterServiceVersionsAreNotListedFromEtcd(t *testing.T) {
	e := installed(t, "enforce", New(current, offers, Addon("storage/old-operator", `"4.18"`)))
	listed := func() float64 {
		count, err := e.ObjectsListedFromEtcd(t.Context(), "clusterserviceversions")
		e.ok(err)
		return count
	}
	e.awaitOutput("upgrade-guard collect", "old-operator") // The API server has now filled its watch cache.
	e.run("oc get clusterserviceversions -A")
	before := listed()
	if before == 0 {
		t.Skip("This API server serves consistent lists from its watch cache too")
	}
	e.run("upgrade-guard collect")
	assert.Contains(t, e.Admin.Run(t.Context(), "upgrade-guard check").Output(), "old-operator")
	e.startGuard()
	assert.Zero(t, listed()-before)
}

func TestCommandsNameAServerThatStopsAnswering(t *testing.T) {
	e := installed(t, localcluster.NoProfile, New(current))
	// The kernel accepts the connections of a listener that no one serves.
	beforeTLS, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	e.ok(err)
	defer beforeTLS.Close()
	servers := map[string]string{"before TLS": beforeTLS.Addr().String()}
	for name, start := range map[string]string{"before the headers": "", "in the body": `{"kind":`} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if start != "" {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, start)
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		}))
		server.EnableHTTP2 = true
		server.StartTLS()
		t.Cleanup(server.Close)
		servers[name] = server.Listener.Addr().String()
	}

	var commands sync.WaitGroup
	for name, address := range servers {
		for _, command := range []string{"check", "collect", "plan --to 4.19", "status", "status --wait=10s"} {
			commands.Go(func() {
				line := fmt.Sprintf("upgrade-guard %s --server=https://%s --insecure-skip-tls-verify", command, address)
				result := e.Admin.Run(t.Context(), line)
				assert.Equal(t, 2, result.Code, "%s: %s", name, command)
				assert.Contains(t, result.Stderr, address, "%s: %s", name, command)
				assert.Regexp(t, `\Aerror: .*\n\z`, result.Stderr, "%s: %s", name, command)
			})
		}
	}
	commands.Wait()
}
