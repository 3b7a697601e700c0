// Package server wires the guard together: the webhook, the view behind it, the record, and their ports.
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
	// name is that of the guard's lease.
	name        = "upgrade-guard"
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
	// Namespace holds the lease.
	Namespace string
	// ShutdownDelay is how long to go on serving once asked to stop, while the Service stops sending requests here.
	ShutdownDelay time.Duration
	// ShortIntervals is for tests. It would load a real API server with lists.
	ShortIntervals bool
}

// Run serves until stop ends. It starts, and keeps running, even if the API server cannot be reached.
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
	v := view.New(reader, options.Mode, intervals)
	recorder := record.NewRecorder(v, c)
	keeper := &record.StatusKeeper{View: v, Client: c, Leading: func() bool { return true }}
	record.RegisterMetrics(keeper, serving.Expiry)

	handler := &webhook.Handler{
		Cluster:  liveCluster{currentView: v, client: c},
		Recorder: recorder,
	}
	hook, err := newWebhookServer(stop, options.WebhookAddress, serving, handler)
	if err != nil {
		return err
	}
	runnables := []manager.Runnable{hook, serving, v, recorder, keeper, followTLSProfile(v, serving)}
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

	// The manager runs on for ShutdownDelay after stop has ended.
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
				logf.FromContext(ctx).Error(err, "Cannot apply the cluster's TLS profile; keeping the last")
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
			// The API server keeps using a connection after this pod has left the Service.
			// Close it after this response, so that the shutdown cuts no request short.
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, r)
	})
	server := &http.Server{
		Handler:        mux,
		ReadTimeout:    5 * time.Second,
		WriteTimeout:   10 * time.Second,
		IdleTimeout:    2 * time.Minute, // Longer than the API server's, so that it is the one to hang up.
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
