package limit

import (
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

// maxConnections is far more than the API servers keep open. Each costs some 50 KB.
const maxConnections = 400

// Connections bounds a server's connections. To make room for a new one it closes an old one,
// since refusing the new one would let idle connections keep the API server out.
type Connections struct {
	mu   sync.Mutex
	open map[net.Conn]connection
}

type connection struct {
	host string
	// since is when it was opened, or last began or ended a request.
	since time.Time
}

// Track is for http.Server's ConnState.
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

// closeOne picks the host with the most connections, and of those the one that has gone longest without progress.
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
	// Closing a TLS connection waits for the peer to take a last message, so close the one beneath it.
	if secure, ok := victim.(*tls.Conn); ok {
		victim = secure.NetConn()
	}
	_ = victim.Close()
}
