package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/server"
)

func newServeCommand() *cobra.Command {
	options := server.Options{Namespace: cmp.Or(os.Getenv("POD_NAMESPACE"), "upgrade-guard")}
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the admission webhook",
		Example: `  # Run the webhook outside a cluster
  upgrade-guard serve --kubeconfig=./kubeconfig --cert-dir=./certs --webhook-bind-address=127.0.0.1:9443 \
    --health-probe-bind-address=127.0.0.1:8081 --metrics-bind-address=127.0.0.1:8443`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if options.Mode != v1alpha1.Enforce && options.Mode != v1alpha1.Audit {
				return fmt.Errorf("--mode must be Enforce or Audit, not %q", options.Mode)
			}
			config, err := restConfig(loading, &clientcmd.ConfigOverrides{})
			if err != nil {
				return err
			}
			if err := setSoftMemoryLimit(); err != nil {
				return err
			}
			log := logr.FromSlogHandler(slog.NewJSONHandler(command.ErrOrStderr(), nil))
			logf.SetLogger(log)
			klog.SetLogger(log)
			log.Info("Starting", "version", command.Root().Version, "mode", options.Mode)
			return server.Run(signals.SetupSignalHandler(), config, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&loading.ExplicitPath, "kubeconfig", "", "path to a kubeconfig file; not needed when running in a pod")
	flags.StringVar((*string)(&options.Mode), "mode", string(v1alpha1.Enforce), "mode to use when the UpgradePolicy does not set one: Enforce or Audit")
	flags.StringVar(&options.CertDir, "cert-dir", "/etc/upgrade-guard/tls", "directory that contains tls.crt and tls.key")
	flags.StringVar(&options.WebhookAddress, "webhook-bind-address", ":9443", "host:port on which to serve the webhook")
	flags.StringVar(&options.HealthAddress, "health-probe-bind-address", ":8081", "host:port on which to serve /healthz and /readyz")
	flags.StringVar(&options.MetricsAddress, "metrics-bind-address", ":8443", "host:port on which to serve /metrics, or 0 to disable metrics")
	flags.BoolVar(&options.MetricsSecure, "metrics-secure", true, "serve metrics over HTTPS, and only to callers that have permission to get /metrics")
	flags.BoolVar(&options.LeaderElect, "leader-elect", false, "use leader election, so that only one replica writes the assessment to the UpgradePolicy's status")
	flags.DurationVar(&options.ShutdownDelay, "shutdown-delay", 0, "how long to keep serving requests after SIGTERM")
	flags.BoolVar(&options.ShortIntervals, "short-intervals", false, "for tests only: verify the cached cluster data every few seconds")
	flags.Lookup("short-intervals").Hidden = true
	return command
}

// setSoftMemoryLimit makes the garbage collector keep Go's memory within part of the container's limit, which the
// Deployment passes in CONTAINER_MEMORY_LIMIT. The rest is for the binary itself, and for bursts of allocation.
func setSoftMemoryLimit() error {
	value := os.Getenv("CONTAINER_MEMORY_LIMIT")
	if value == "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	limit, err := strconv.ParseInt(value, 10, 64)
	if err != nil || limit <= 0 {
		return fmt.Errorf("CONTAINER_MEMORY_LIMIT must be a positive number of bytes, not %q", value)
	}
	debug.SetMemoryLimit(limit / 3 * 2)
	return nil
}
