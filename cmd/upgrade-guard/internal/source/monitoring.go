package source

import (
	"context"
	"errors"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/monitoring"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// noAnswers is Evaluate for a cluster whose monitoring is not used.
func noAnswers(context.Context, []string) (map[string]bool, error) { return map[string]bool{}, nil }

// monitoring returns a client for the URL that the user named, or else for the cluster's own monitoring.
func (l live) monitoring(ctx context.Context, options Options) *monitoring.Client {
	return monitoring.New(ctx, monitoring.Options{URL: options.Prometheus, Config: l.config, API: l.api, Patience: options.MonitoringPatience})
}

// monitoringOfDump returns a client for the URL that the user named. It does not contact the API server.
func monitoringOfDump(ctx context.Context, options Options) *monitoring.Client {
	var l live
	if options.Connect != nil && options.Prometheus.Scheme == "https" {
		l.config, _ = options.Connect() // Without a kubeconfig, the queries have no token.
	}
	return l.monitoring(ctx, options)
}

// wantsAlerts reports whether the rule firing-alerts is to run. The policy must have been set.
func (c *Cluster) wantsAlerts(options Options) bool {
	return options.Alerts && c.Policy.Runs(rules.FiringAlerts.Name)
}

// startMonitoring sets Evaluate, and starts to read the alerts if they are wanted. The function that it returns waits
// for them, and fails only if a URL that the user named does not answer.
func (c *Cluster) startMonitoring(ctx context.Context, client *monitoring.Client, options Options) func() (*cluster.Alerts, error) {
	named := options.Prometheus != nil
	c.Evaluate = func(ctx context.Context, queries []string) (map[string]bool, error) {
		exposed, err := client.Evaluate(ctx, queries)
		if err == nil || named {
			return exposed, err
		}
		if note := "known risks were not evaluated: " + err.Error(); len(queries) > 0 && !slices.Contains(c.Notes, note) {
			c.Notes = append(c.Notes, note)
		}
		return map[string]bool{}, nil
	}

	switch {
	case c.wantsAlerts(options):
		wait := client.StartAlerts(ctx)
		return func() (*cluster.Alerts, error) {
			firing, err := wait()
			if err != nil && named {
				return nil, err
			}
			return recordOf(firing, err), nil
		}
	case named:
		wait := client.StartProbe(ctx)
		return func() (*cluster.Alerts, error) { return nil, wait() }
	default:
		return func() (*cluster.Alerts, error) { return nil, nil }
	}
}

// recordOf returns the alerts, or why they could not be read. It returns nil for a cluster that has no monitoring.
func recordOf(firing []cluster.Alert, err error) *cluster.Alerts {
	switch {
	case errors.Is(err, monitoring.ErrNoRouteAPI):
		return nil
	case err != nil:
		return &cluster.Alerts{WhyNotRead: err.Error()}
	default:
		return &cluster.Alerts{Firing: firing}
	}
}
