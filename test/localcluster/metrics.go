package localcluster

import (
	"context"
	"regexp"
	"strconv"
)

// ObjectsListedFromEtcd returns how many objects of a resource, such as pods, the API server has read from etcd for lists.
func (c *Cluster) ObjectsListedFromEtcd(ctx context.Context, resource string) (float64, error) {
	metrics := c.Admin.Run(ctx, "oc get --raw /metrics")
	counter := regexp.MustCompile(`(?m)^apiserver_storage_list_fetched_objects_total\{.*resource="` + resource + `[."].* (\S+)$`)
	var total float64
	for _, series := range counter.FindAllStringSubmatch(metrics.Stdout, -1) {
		count, err := strconv.ParseFloat(series[1], 64)
		if err != nil {
			return 0, err
		}
		total += count
	}
	return total, metrics.Err()
}
