// Package server sets up and runs the parts of the guard: the webhook, the cached view of the cluster, the recorder, and
// the health and metrics endpoints.
package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/upgrade-guard/upgrade-guard/certs"
	"github.com/upgrade-guard/upgrade-guard/webhook"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/server/limit"
	"github.com/upgrade-guard/upgrade-guard/webhook/server/record"
)

const (
	// leaseName is the name of the Lease that is used for leader election.
	leaseName   = "upgrade-guard"
	callTimeout = 5 * time.Second
)

// Options are the settings of the serve command.
type Options struct {
	Mode           v1alpha1.Mode
	CertDir        string
	WebhookAddress string
	HealthAddress  string
	MetricsAddress string
	MetricsSecure  bool
	LeaderElect    bool
	// Namespace is the namespace of the Leases for leader election and for probes.
	Namespace string
	// ShutdownDelay is how long to keep serving after a stop is requested. It gives the Service time to stop sending
	// requests to this pod.
	ShutdownDelay time.Duration
	// ShortIntervals is only for tests. It would overload a real API server with list requests.
	ShortIntervals bool
}

// Run runs the guard until stop is done. The guard starts and keeps running even if the API server is unreachable.
func Run(stop context.Context, config *rest.Config, options Options) error {
	serving, err := certs.Load(options.CertDir)
	if err != nil {
		return err
	}
	c, err := apiclient.New(config)
	if err != nil {
		return err
	}
	reader, err := apiclient.NewReader(config, view.Kinds())
	if err != nil {
		return err
	}
	intervals := view.DefaultIntervals()
	if options.ShortIntervals {
		intervals = view.ShortIntervals()
	}
	versions := newRecentVersions(c)
	v := view.New(watchedSource{Source: reader, versions: versions}, options.Mode, intervals)
	probes, err := newProber(config, v, options.Namespace)
	if err != nil {
		return err
	}
	recorder := record.NewRecorder(v, c)
	keeper := &record.StatusKeeper{View: v, Client: c, Recorder: recorder, Reachability: probes.reachability, Leading: func() bool { return true }}
	record.RegisterMetrics(keeper, serving.Expiry)

	handler := &webhook.Handler{
		Cluster:  liveCluster{currentView: v, recentVersions: versions, client: c},
		Recorder: recorder,
	}
	hook, err := newWebhookServer(stop, options.WebhookAddress, serving, handler)
	if err != nil {
		return err
	}
	runnables := []manager.Runnable{hook, serving, v, recorder, keeper, probes, followTLSProfile(v, serving)}
	if options.LeaderElect {
		e, err := newElection(config, options.Namespace)
		if err != nil {
			return err
		}
		keeper.Leading = e.leading
		runnables = append(runnables, e)
	}
	mgr, err := newManager(config, options, serving, v.Ready, runnables)
	if err != nil {
		return err
	}

	// The manager keeps running for ShutdownDelay after stop is done.
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	context.AfterFunc(stop, func() { time.AfterFunc(options.ShutdownDelay, cancel) })
	return mgr.Start(ctx)
}

// followTLSProfile applies the cluster's TLS profile whenever it changes.
func followTLSProfile(v *view.View, serving *certs.Serving) manager.RunnableFunc {
	var applied *configv1.TLSSecurityProfile
	return func(ctx context.Context) error {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			profile := view.LastKnown(v, view.TLSProfileKind)
			if profile == applied {
				return
			}
			applied = profile
			if err := serving.SetProfile(profile); err != nil {
				logf.FromContext(ctx).Error(err, "Cannot apply the cluster's TLS security profile; the previous profile stays in use")
			}
		}, time.Second/4)
		return nil
	}
}

func newManager(config *rest.Config, options Options, serving *certs.Serving, ready func() error, runnables []manager.Runnable) (manager.Manager, error) {
	metrics := metricsserver.Options{BindAddress: options.MetricsAddress}
	if options.MetricsSecure {
		metrics.SecureServing = true
		metrics.TLSOpts = []func(*tls.Config){serving.Configure}
		metrics.FilterProvider = newMetricsFilter
	}
	mgr, err := manager.New(config, manager.Options{Metrics: metrics, HealthProbeBindAddress: options.HealthAddress})
	if err != nil {
		return nil, err
	}
	for _, runnable := range runnables {
		if err := mgr.Add(runnable); err != nil {
			return nil, err
		}
	}
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return nil, err
	}
	return mgr, mgr.AddReadyzCheck("view", func(*http.Request) error { return ready() })
}

// newWebhookServer returns the HTTPS server for the webhook. The manager's webhook server is not used, because it has no
// timeout for reading a request body.
func newWebhookServer(stop context.Context, address string, serving *certs.Serving, handler http.Handler) (*manager.Server, error) {
	listener, err := new(net.ListenConfig).Listen(stop, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the webhook: %w", err)
	}
	config := &tls.Config{}
	serving.Configure(config)
	mux := http.NewServeMux()
	mux.HandleFunc(webhook.Path, func(w http.ResponseWriter, r *http.Request) {
		if stop.Err() != nil {
			// The API server keeps using a connection after this pod has been removed from the Service. Close the connection after
			// this response, so that the shutdown does not interrupt a later request.
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, r)
	})
	server := &http.Server{
		Handler:        mux,
		ReadTimeout:    5 * time.Second,
		WriteTimeout:   10 * time.Second,
		IdleTimeout:    2 * time.Minute, // Longer than the API server's idle timeout, so that the API server closes first.
		MaxHeaderBytes: 16 << 10,
		ConnState:      new(limit.Connections).Track,
		ErrorLog:       log.New(io.Discard, "", 0), // Any pod could fill the log with failed handshakes.
	}
	return &manager.Server{
		Name:     "webhook",
		Listener: tls.NewListener(listener, config),
		Server:   server,
	}, nil
}
