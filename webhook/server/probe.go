package server

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/webhook"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/server/record"
)

const (
	// probeInterval is the time between probes while they succeed, and retryInterval is the time between them otherwise.
	probeInterval = 30 * time.Second
	retryInterval = 2 * time.Second
	// proofLifetime is how long a successful probe shows that the API server reaches the guard.
	proofLifetime = 2 * time.Minute
	// maxProbeFailures keeps a replica that is restarting from making the guard look unreachable.
	maxProbeFailures = 3
)

var errNoAnswer = errors.New("the API server did not get an answer from the guard. Check the CA bundle of the webhook configuration, " +
	"the endpoints of the Service, and any NetworkPolicy in front of port 9443")

// prober proves that the API server can reach the guard.
//
// It creates a Lease with the probe label as a dry run. The webhook configuration has an entry that sends only these
// Leases to the guard, and any replica answers with a warning. The entry fails open, so it can never refuse anything.
type prober struct {
	view      *view.View
	leases    coordinationclient.CoordinationV1Interface
	namespace string
	result    atomic.Pointer[probeResult]
}

type probeResult struct {
	at time.Time
	// failures counts the probes that have failed since the last success, and err is the last error.
	failures  int
	err       error
	succeeded time.Time
}

func newProber(config *rest.Config, v *view.View, namespace string) (*prober, error) {
	config = rest.CopyConfig(config)
	config.Timeout = 2 * callTimeout // The API server itself waits up to five seconds for the guard.
	config.WarningHandler = rest.NoWarnings{}
	leases, err := coordinationclient.NewForConfig(config)
	p := &prober{view: v, leases: leases, namespace: namespace}
	p.result.Store(&probeResult{})
	return p, err
}

// Start probes until ctx ends. It probes again at once when the webhook configuration changes.
func (p *prober) Start(ctx context.Context) error {
	var probed view.OwnWebhook
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		last := *p.result.Load()
		configured := view.LastKnown(p.view, view.OwnWebhookKind)
		pause := probeInterval
		if last.err != nil {
			pause = min(time.Duration(last.failures)*retryInterval, probeInterval/2)
		}
		if p.view.Ready() != nil || (time.Since(last.at) < pause && reflect.DeepEqual(configured, probed)) {
			return
		}
		probed = configured
		last.at = time.Now()
		if last.err = p.probe(ctx); last.err == nil {
			last.failures, last.succeeded = 0, last.at
		} else {
			last.failures++
		}
		p.result.Store(&last)
	}, retryInterval/4)
	return nil
}

func (p *prober) probe(ctx context.Context) error {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "upgrade-guard-probe", Labels: map[string]string{view.ProbeLabel: ""}}}
	result := p.leases.RESTClient().Post().Namespace(p.namespace).Resource("leases").Param("dryRun", metav1.DryRunAll).Body(lease).Do(ctx)
	if err := result.Error(); err != nil {
		return fmt.Errorf("the guard cannot send its probe: %w", err)
	}
	for _, warning := range result.Warnings() {
		if warning.Text == webhook.ProbeAnswer {
			return nil
		}
	}
	return errNoAnswer
}

// reachability returns what the probes have shown.
func (p *prober) reachability() record.Reachability {
	last := p.result.Load()
	switch {
	case last.failures >= maxProbeFailures:
		return record.Reachability{Err: last.err}
	case last.succeeded.IsZero():
		return record.Reachability{}
	case time.Since(last.succeeded) >= proofLifetime:
		return record.Reachability{Err: errors.New("no probe has succeeded in the last two minutes")}
	default:
		return record.Reachability{Reached: true}
	}
}
