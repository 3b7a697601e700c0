package localcluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

const (
	anyPort = 0
	// A guard binds its ports a moment after they are chosen. They lie below those that the system
	// hands out for anyPort, so that no server that starts in that moment can take one.
	firstGuardPort = 10_000
	guardPorts     = 20_000
)

var (
	// portOffset keeps apart the processes that run tests at the same time.
	portOffset = rand.Int64N(guardPorts)
	portsTried atomic.Int64
)

// freeAddress returns an address that nothing listens on. The ports are taken in turn, so no two guards get the same.
func freeAddress(ctx context.Context) (address string, err error) {
	for range 100 {
		var listener net.Listener
		listener, err = listen(ctx, firstGuardPort+(portOffset+portsTried.Add(1))%guardPorts)
		if err == nil {
			return listener.Addr().String(), listener.Close()
		}
	}
	return "", fmt.Errorf("no free port for a guard: %w", err)
}

func listen(ctx context.Context, port int64) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback, strconv.FormatInt(port, 10)))
}
