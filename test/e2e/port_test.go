package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook"
)

// longLived gives the ClusterVersion 100 history entries and 160 offers, as large as real ones get.
func longLived(c *Cluster) {
	for i := range 99 {
		c.Version.Status.History = append(c.Version.Status.History, c.Version.Status.History[0])
		c.Version.Status.History[i+1].Version = fmt.Sprintf("4.17.%d", 99-i)
	}
	for i := range 160 {
		Conditional(fmt.Sprintf("4.19.%d", 100+i), "False", "SomeRisk", strings.Repeat("A known risk, in many words. ", 68))(c)
	}
}

// The test does not run beside others, since its loads take all the CPU that there is.
func TestNoLoadOnThePortChangesAVerdictOrTakesMuchMemory(t *testing.T) {
	e := borrow(t, "enforce")
	e.ok(e.Load(t.Context(), New(current, offers, stranded, longLived, Signed("4.18.23"))))
	e.guard = e.startGuard()
	e.guard.HTTP.Transport.(*http.Transport).DialContext = fromAnotherHost().DialContext
	genuine := e.stored()
	require.Greater(t, len(JSON(Review(genuine, Requesting(To(minor))))), 750_000)

	review := func(uid bool, conditionalUpdates string) []byte {
		cv := New(current).Version
		if cv.UID = "made-up"; uid {
			cv.UID, cv.ResourceVersion = genuine.UID, genuine.ResourceVersion
		}
		review := Review(cv, Requesting(To(Mirrored("4.18.23"))))
		review.Request.DryRun = new(true)
		review.Request.OldObject.Raw = bytes.Replace(review.Request.OldObject.Raw, []byte(`"status":{`), []byte(`"status":{"conditionalUpdates":[`+conditionalUpdates+`],`), 1)
		return JSON(review)
	}
	empties := func(n int) string { return strings.Repeat("{},", n) + "{}" }
	bulky := func(size int) string { return `{"release":{"url":"` + strings.Repeat("x", size-8000) + `"}}` }
	post := func(body []byte) func(context.Context) {
		return func(ctx context.Context) { _, _ = e.guard.Post(ctx, body) }
	}
	for _, load := range []struct {
		name    string
		callers int
		call    func(context.Context)
	}{
		{"a million empty objects", 4, post(review(true, empties(1_300_000)))},
		{"as many as are allowed", 100, post(review(false, empties(49_000)))},
		{"large reviews", 100, post(review(true, bulky(4<<20)))},
		{"bodies that are one byte short", 100, e.stall(review(true, bulky(4<<20)))},
		{"the same at a real one's size", 100, e.stall(review(true, bulky(800_000)))},
		{"the same from many unverified callers", 300, e.stall(review(false, bulky(800_000)))},
		{"unverified callers with a digest", 200, post(review(false, ""))},
		{"idle connections", 1000, e.idle},
	} {
		e.step(load.name, func(e *env) {
			ctx, stop := context.WithTimeout(e.t.Context(), time.Minute)
			var callers sync.WaitGroup
			for range load.callers {
				callers.Go(func() {
					for calls := 0; calls < 200 && ctx.Err() == nil; calls++ {
						load.call(ctx)
					}
				})
			}
			time.Sleep(time.Second) // The load builds up meanwhile.
			for range 2 {
				assert.ErrorContains(e.t, e.dryRun(minor), strandedNodes)
				edited := genuine.DeepCopy()
				edited.Spec.DesiredUpdate = &configv1.Update{Image: Mirrored("4.18.23")}
				assert.NoError(e.t, e.Client.Update(e.t.Context(), edited, client.DryRunAll))
			}
			stop()
			callers.Wait()
			e.assertPeakMemoryBelow(300, load.name) // Garbage may pile up to the soft limit of 256 MiB, and the binary adds to that.
		})
	}
}

// fromAnotherHost gives the load an address of its own, as a pod has. At its limit of connections the guard closes
// one from the host that has the most, which would otherwise include the API server's.
// Only Linux has a second loopback address by default.
func fromAnotherHost() *net.Dialer {
	if runtime.GOOS != "linux" {
		return &net.Dialer{}
	}
	return &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}
}

// stall returns a call that sends all of a body but its last byte, and waits for the guard to give up.
func (e *env) stall(body []byte) func(context.Context) {
	dialer := &tls.Dialer{NetDialer: fromAnotherHost(), Config: e.guard.HTTP.Transport.(*http.Transport).TLSClientConfig}
	request := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: guard\r\nContent-Length: %d\r\n\r\n%s", webhook.Path, len(body), body[:len(body)-1])
	return func(ctx context.Context) {
		if conn, err := dialer.DialContext(ctx, "tcp", e.guard.Webhook); err == nil {
			hold(ctx, conn.(*tls.Conn).NetConn(), func() { _, _ = conn.Write(request); _, _ = conn.Read(make([]byte, 1)) })
		}
	}
}

func (e *env) idle(ctx context.Context) {
	if conn, err := fromAnotherHost().DialContext(ctx, "tcp", e.guard.Webhook); err == nil {
		hold(ctx, conn, func() { <-ctx.Done() })
	}
}

// hold keeps a connection open until wait returns or ctx ends.
func hold(ctx context.Context, conn net.Conn, wait func()) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	wait()
}

func (e *env) assertPeakMemoryBelow(mebibytes int, when string) {
	e.t.Helper()
	if runtime.GOOS != "linux" {
		return
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", e.guard.Process.Pid))
	e.ok(err)
	peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	e.ok(err)
	e.t.Logf("peak after %s: %d MiB", when, peak>>10)
	assert.Less(e.t, peak>>10, mebibytes, when)
}
