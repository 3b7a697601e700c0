// Package server runs the guard: the webhook, the watches behind it, the record, the policy's status and the metrics.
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

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/upgrade-guard/upgrade-guard/certs"
	"github.com/upgrade-guard/upgrade-guard/webhook"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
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
	// Namespace holds the lease.
	Namespace string
	// ShutdownDelay is how long to go on serving once asked to stop, while the Service stops sending requests here.
	ShutdownDelay time.Duration
}

// Run serves until stop ends. It needs nothing from the API server to start, and nothing there makes it return.
func Run(stop context.Context, config *rest.Config, options Options) error {
	serving, err := certs.Load(options.CertDir)
	if err != nil {
		return err
	}
	c, err := apiclient.New(config)
	if err != nil {
		return err
	}
	v := newView(c, options.Mode)
	v.tlsProfile.onChange = func() {
		if err := serving.SetProfile(v.tlsProfile.get("cluster")); err != nil {
			logf.FromContext(stop).Error(err, "Cannot apply the cluster's TLS profile; keeping the last")
		}
	}
	record := newRecorder(v)
	keeper := &statusKeeper{view: v, leading: func() bool { return true }}
	registerMetrics(v, serving, &keeper.latest)

	hook, err := newWebhookServer(stop, options.WebhookAddress, serving, &webhook.Handler{Cluster: v, Recorder: record})
	if err != nil {
		return err
	}
	runnables := []manager.Runnable{hook, serving, v, record, keeper}
	if options.LeaderElect {
		e, err := newElection(config, options.Namespace)
		if err != nil {
			return err
		}
		keeper.leading, runnables = e.leading, append(runnables, e)
	}
	mgr, err := newManager(config, options, serving, v.ready, runnables)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	context.AfterFunc(stop, func() { time.AfterFunc(options.ShutdownDelay, cancel) })
	return mgr.Start(ctx)
}

func newManager(config *rest.Config, options Options, serving *certs.Serving, ready func() error, runnables []manager.Runnable) (manager.Manager, error) {
	metrics := metricsserver.Options{BindAddress: options.MetricsAddress}
	if options.MetricsSecure {
		metrics.SecureServing = true
		metrics.TLSOpts = []func(*tls.Config){serving.Configure}
		metrics.FilterProvider = scrapersOnly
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

// newWebhookServer is used in place of the manager's own, which sets no limit on how long a body may take.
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
			// Connections outlive the Service's endpoints. Retire each one between requests, before it has to be cut.
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, r)
	})
	return &manager.Server{Name: "webhook", Listener: tls.NewListener(listener, config), Server: &http.Server{
		Handler:        mux,
		ReadTimeout:    5 * time.Second,
		WriteTimeout:   10 * time.Second,
		IdleTimeout:    2 * time.Minute, // Longer than the API server's, so that it is the one to hang up.
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       log.New(io.Discard, "", 0), // Any pod could fill the log with failed handshakes.
	}}, nil
}
