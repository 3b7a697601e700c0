package main

import (
	"context"
	"net"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

// link forwards TCP to the API server after a delay. It does not limit the bandwidth.
type link struct {
	net.Listener
	// flag is the --kubeconfig flag for an admin who connects through the link.
	flag string
	// received counts the bytes that the API server has sent.
	received atomic.Int64
}

func (s *subject) openLink(ctx context.Context, roundTrip time.Duration) (*link, error) {
	config, err := clientcmd.LoadFromFile(s.Admin.Kubeconfig)
	if err != nil {
		return nil, err
	}
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	server, err := url.Parse(cluster.Server)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(s.Dir, "link-")
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &link{Listener: listener, flag: "--kubeconfig=" + dir + "/kubeconfig"}
	go l.serve(ctx, server.Host, roundTrip/2)
	cluster.Server = "https://" + listener.Addr().String()
	return l, clientcmd.WriteToFile(*config, dir+"/kubeconfig")
}

func (l *link) serve(ctx context.Context, server string, delay time.Duration) {
	for {
		near, err := l.Accept()
		if err != nil {
			return
		}
		far, err := new(net.Dialer).DialContext(ctx, "tcp", server)
		if err != nil {
			_ = near.Close()
			continue
		}
		go carry(far, near, delay, new(atomic.Int64))
		go carry(near, far, delay, &l.received)
	}
}

// carry copies one direction of a connection. It keeps reading while earlier data waits, as a network does.
func carry(to, from net.Conn, delay time.Duration, count *atomic.Int64) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 10_000)
	defer close(inFlight)
	go func() {
		defer to.Close()
		for p := range inFlight {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // If the connection has failed, the other direction notices.
		}
	}()
	buffer := make([]byte, 256<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		count.Add(int64(n))
		inFlight <- packet{data: append([]byte(nil), buffer[:n]...), due: time.Now().Add(delay)}
	}
}
