package apiclient_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	host = "http://127.0.0.1:6443"
	// headers start a response that ends when its connection closes, so HTTP cannot tell whether it is complete.
	headers = "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"
)

// list lists pods from a server in memory, whose raw response respond writes. It calls trimmed for each pod.
func list(t *testing.T, respond func(io.Writer), trimmed func()) (apiclient.List, error) {
	t.Helper()
	pods := kind.Declare(kind.Resource{GVR: corev1.SchemeGroupVersion.WithResource("pods"), Kind: "Pod", Namespaced: true},
		func(pod *corev1.Pod) string {
			trimmed()
			return pod.Name
		})
	dial := func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			if _, err := http.ReadRequest(bufio.NewReader(far)); err == nil {
				respond(far)
			}
		}()
		return near, nil
	}
	reader, err := apiclient.NewReader(&rest.Config{Host: host, Transport: &http.Transport{DialContext: dial}}, []*kind.Resource{pods.Resource})
	require.NoError(t, err)
	return reader.List(t.Context(), pods.Resource)
}

func send(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

// encodings returns a list of three pods in each format that an API server uses.
func encodings(t *testing.T) map[string]string {
	t.Helper()
	pods := &corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, ListMeta: metav1.ListMeta{ResourceVersion: "7"}}
	for i := range 3 {
		pods.Items = append(pods.Items, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("web-", i)}})
	}
	asJSON, err := json.Marshal(pods)
	require.NoError(t, err)
	asProtobuf, err := runtime.Encode(protobuf.NewSerializer(nil, nil), pods)
	require.NoError(t, err)
	// The envelope ends with two empty fields, which are not part of the list.
	return map[string]string{"JSON": string(asJSON), "protobuf": strings.TrimSuffix(string(asProtobuf), "\x1a\x00\x22\x00")}
}

func TestAListThatIsCutShortIsAnError(t *testing.T) {
	for name, body := range encodings(t) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				for length := range len(body) {
					_, err := list(t, func(w io.Writer) { send(w, headers+body[:length]) }, func() {})
					assert.Error(t, err, "after %d bytes", length)
				}
			})
		})
	}
}

func TestAResponseThatIsNotAListIsAnError(t *testing.T) {
	for name, body := range map[string]string{
		"a login page":     "<html>Log in</html>",
		"no items":         `{"kind":"Status"}`,
		"an array":         `[{}, {}]`,
		"items of a map":   `{"items":{}}`,
		"a corrupt length": "k8s\x00\x12\xff\xff\xff\xff\x7f\x12\xff\xff\xff\xff\x0f",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := list(t, func(w io.Writer) { send(w, headers+body) }, func() {})
			assert.EqualError(t, err, "the response is not a list of objects")
		})
	}
}

func TestASlowListSucceedsAndIsTrimmedAsItArrives(t *testing.T) {
	for name, body := range encodings(t) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var trimmedAt []time.Time
				pods, err := list(t, func(w io.Writer) {
					send(w, headers)
					for i := range len(body) {
						time.Sleep(20 * time.Second)
						send(w, body[i:i+1])
					}
				}, func() { trimmedAt = append(trimmedAt, time.Now()) })
				require.NoError(t, err)
				require.Len(t, pods.Items, 3)
				assert.Equal(t, "shop/web-2", pods.Items[2].Key.String())
				assert.Equal(t, "7", pods.ResourceVersion)
				assert.Less(t, trimmedAt[0], trimmedAt[1])
			})
		})
	}
}

func TestASilentServerIsNamed(t *testing.T) {
	bodies := encodings(t)
	for name, start := range map[string]string{
		"before the headers": "",
		"before the body":    headers,
		"in JSON":            headers + bodies["JSON"][:150],
		"in protobuf":        headers + bodies["protobuf"][:100],
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				_, err := list(t, func(w io.Writer) {
					send(w, start)
					<-t.Context().Done()
				}, func() {})
				require.ErrorContains(t, err, host+" did not answer within 25s")
				assert.True(t, utilnet.IsTimeout(err))
				assert.Equal(t, 25*time.Second, time.Since(began))
			})
		})
	}
}
