package limit

import (
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

// maxConnections is far more than the API servers keep open. Each connection uses about 50 KB.
const maxConnections = 400

// Connections limits the number of open connections of a server. At the limit, it closes an old connection to accept a
// new one. If it refused new connections instead, idle connections could lock out the API server.
type Connections struct {
	mu   sync.Mutex
	open map[net.Conn]connection
}

type connection struct {
	host string
	// since is when the connection was opened, or when it last started or finished a request.
	since time.Time
}

// Track records the state of a connection. Use it as the ConnState hook of an http.Server.
func (c *Connections) Track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, isOpen := c.open[conn]
	switch {
	case state == http.StateClosed || state == http.StateHijacked:
		delete(c.open, conn)
	case isOpen:
		c.open[conn] = connection{host: known.host, since: time.Now()}
	case state == http.StateNew:
		if c.open == nil {
			c.open = map[net.Conn]connection{}
		}
		if len(c.open) >= maxConnections {
			c.closeOne()
		}
		host, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
		c.open[conn] = connection{host: host, since: time.Now()}
	}
}

// closeOne closes one connection of the host that has the most. It picks the connection that has been inactive longest.
func (c *Connections) closeOne() {
	perHost := map[string]int{}
	for _, info := range c.open {
		perHost[info.host]++
	}
	var victim net.Conn
	var worst connection
	for conn, info := range c.open {
		busierHost := perHost[info.host] > perHost[worst.host]
		equallyBusy := perHost[info.host] == perHost[worst.host]
		if victim == nil || busierHost || (equallyBusy && info.since.Before(worst.since)) {
			victim = conn
			worst = info
		}
	}
	delete(c.open, victim)
	// Closing a TLS connection blocks until the peer accepts a final message, so close the underlying connection instead.
	if secure, ok := victim.(*tls.Conn); ok {
		victim = secure.NetConn()
	}
	_ = victim.Close()
}
