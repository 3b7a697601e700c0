package fleet_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/fleet"
)

// slowServer refuses every request, and pauses before each byte of its answer.
type slowServer struct {
	pause time.Duration
	io.Reader
}

func (s slowServer) RoundTrip(*http.Request) (*http.Response, error) {
	s.Reader = iotest.OneByteReader(strings.NewReader("Unauthorized"))
	return &http.Response{StatusCode: http.StatusUnauthorized, Body: io.NopCloser(s)}, nil
}

func (s slowServer) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	time.Sleep(time.Duration(n) * s.pause)
	return n, err
}

func TestTheTimeoutAppliesToSilenceOnly(t *testing.T) {
	for pause, want := range map[time.Duration]string{
		29 * time.Second: "does not accept your credentials",
		31 * time.Second: "did not answer within 30s",
	} {
		t.Run(pause.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				config := clientcmdapi.NewConfig()
				config.Clusters["east"] = &clientcmdapi.Cluster{}
				config.Contexts["east"] = &clientcmdapi.Context{Cluster: "east"}
				kubeconfig := fleet.Kubeconfig{Config: config, Connect: func(string) (*rest.Config, error) {
					return &rest.Config{Host: "http://127.0.0.1:6443", Transport: slowServer{pause: pause}}, nil
				}}
				options := fleet.Options{Timeout: 30 * time.Second, Progress: func(int, fleet.Entry) {}}
				entries := fleet.Check(t.Context(), kubeconfig.All(), options)
				require.Len(t, entries, 1)
				assert.ErrorContains(t, entries[0].Err, want)
				time.Sleep(time.Hour) // An abandoned read must end before the test does.
			})
		})
	}
}
