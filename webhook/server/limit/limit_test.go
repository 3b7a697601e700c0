package limit

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABodyIsUsedWholeUpToTheLimits(t *testing.T) {
	text := func(size int) string { return `"` + strings.Repeat(",", size-2) + `"` }
	list := func(values int) string { return "[" + strings.Repeat("0,", values-1) + "0]" }
	for name, c := range map[string]struct{ body, refusal string }{
		"just past the head":   {body: text(headBytes + 1)},
		"the most bytes":       {body: text(4 << 20)},
		"one byte more":        {text(4<<20 + 1), "the limit is 4 MiB"},
		"the most values":      {body: list(100_000)},
		"one value more":       {list(100_001), "the limit is 100000 JSON values"},
		"behind an escaped \\": {`["\\",` + list(100_000) + "]", "JSON values"},
	} {
		for header, length := range map[string]int64{"known length": int64(len(c.body)), "unknown length": -1} {
			t.Run(name+", "+header, func(t *testing.T) {
				request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(c.body))
				request.ContentLength = length
				used := ""
				err := WithBody(httptest.NewRecorder(), request, func([]byte) bool { return false }, func(body []byte) { used = string(body) })
				if c.refusal == "" {
					require.NoError(t, err)
					assert.Len(t, used, len(c.body))
				} else {
					require.ErrorContains(t, err, c.refusal)
					assert.Empty(t, used)
				}
			})
		}
	}
}

type fakeConn struct {
	net.Conn
	host   string
	closed bool
}

func (c *fakeConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(c.host)} }

func (c *fakeConn) Close() error {
	c.closed = true
	return nil
}

func TestAHostWithManyConnectionsLosesItsOwn(t *testing.T) {
	var connections Connections
	apiServer := &fakeConn{host: "127.0.0.1"}
	connections.Track(apiServer, http.StateNew)
	flood := make([]*fakeConn, 1000)
	for i := range flood {
		flood[i] = &fakeConn{host: "127.0.0.2"}
		connections.Track(flood[i], http.StateNew)
	}
	open := 0
	for _, conn := range flood {
		if !conn.closed {
			open++
		}
	}
	assert.False(t, apiServer.closed)
	assert.Equal(t, 399, open)
	assert.False(t, flood[len(flood)-1].closed, "a new connection is never refused")
}
