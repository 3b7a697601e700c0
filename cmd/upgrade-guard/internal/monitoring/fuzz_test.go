package monitoring

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/rest"
)

// No response may crash a command, and a risk has a certain answer only if the response has a sample.
func FuzzResponse(f *testing.F) {
	for _, data := range []string{
		`{"resultType":"vector","result":[{"metric":{"alertname":"etcdNoLeader","severity":"critical"},"value":[0,"1"]}]}`,
		`{"resultType":"vector","result":[{"metric":{},"histogram":[0,{"count":"1","sum":"1","buckets":[[0,"0","1","1"]]}]}]}`,
		`{"resultType":"vector","result":[null]}`,
		`{"resultType":"vector","result":[{}]}`,
		`{"resultType":"matrix","result":[{"metric":{},"values":[[0,"0"]]}]}`,
		`{"resultType":"scalar","result":[0,"0"]}`,
		`null`,
	} {
		f.Add([]byte(`{"status":"success","data":` + data + `}`))
	}
	f.Add([]byte(`{"status":"error","errorType":"bad_data","error":"parse error"}`))

	var response atomic.Pointer[[]byte]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close") // Each input has a new client, whose connections would stay open.
		_, _ = w.Write(*response.Load())
	}))
	f.Cleanup(server.Close)
	f.Fuzz(func(t *testing.T, body []byte) {
		response.Store(&body)
		client := clientOf(t, server.URL, rest.TLSClientConfig{})
		_, _ = client.StartAlerts(t.Context())()
		if exposed, _ := client.Evaluate(t.Context(), []string{"group(nodes)"}); len(exposed) > 0 {
			assert.Regexp(t, `(?i)value|\\u`, string(body))
		}
	})
}
