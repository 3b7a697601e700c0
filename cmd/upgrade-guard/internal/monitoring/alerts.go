package monitoring

import (
	"cmp"
	"context"
	"slices"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// firingAlerts drops all other labels on the server, because they can contain addresses and user names.
const firingAlerts = `group by (alertname, severity, namespace, ` + cluster.PrecheckLabel + `) (ALERTS{alertstate="firing"})`

// StartAlerts starts to read the firing alerts. The function that it returns waits for them.
func (c *Client) StartAlerts(ctx context.Context) func() ([]cluster.Alert, error) {
	return start(ctx, c, func(ctx context.Context, api promv1.API) ([]cluster.Alert, error) {
		vector, err := query(ctx, api, firingAlerts)
		if err != nil {
			return nil, err
		}
		var alerts []cluster.Alert
		for _, s := range vector {
			alerts = append(alerts, cluster.Alert{
				Name:      text.Short(string(s.Metric["alertname"])),
				Severity:  text.Short(string(s.Metric["severity"])),
				Namespace: text.Short(string(s.Metric["namespace"])),
				Precheck:  s.Metric[cluster.PrecheckLabel] == "true",
			})
		}
		slices.SortFunc(alerts, func(a, b cluster.Alert) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Severity, b.Severity))
		})
		return alerts, nil
	})
}
