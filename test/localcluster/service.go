package localcluster

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
)

// service stands in for the guard's Service: it hands each new connection to the next
// endpoint, and leaves open connections alone when an endpoint goes.
type service struct {
	listener net.Listener

	mu        sync.Mutex
	endpoints []string
	turn      int
}

func newService(ctx context.Context) (*service, error) {
	listener, err := listen(ctx, anyPort)
	if err != nil {
		return nil, err
	}
	s := &service{listener: listener}
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go s.forward(context.WithoutCancel(ctx), caller)
		}
	}()
	return s, nil
}

func (s *service) forward(ctx context.Context, caller net.Conn) {
	defer caller.Close()
	address := s.next()
	if address == "" {
		return
	}
	endpoint, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer endpoint.Close()
		_, _ = io.Copy(endpoint, caller)
	}()
	_, _ = io.Copy(caller, endpoint)
}

func (s *service) next() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.endpoints) == 0 {
		return ""
	}
	s.turn++
	return s.endpoints[s.turn%len(s.endpoints)]
}

func (s *service) add(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoints = append(s.endpoints, address)
}

func (s *service) remove(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoints = slices.DeleteFunc(s.endpoints, func(a string) bool { return a == address })
}

func (s *service) close() { _ = s.listener.Close() }
