package monitoring

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/VictoriaMetrics/metricsql"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"
)

// The update graphs from 4.14 on have about 60 queries, and the longest has about 1,000 bytes.
const (
	// maxQueries includes the queries that ask whether a metric has a series.
	maxQueries    = 500
	maxQueryBytes = 8 << 10
	maxInFlight   = 16
)

// sample is the result of a query, as the Cluster Version Operator reads it.
type sample int

const (
	noAnswer sample = iota // The result is anything but exactly one sample with the value 0 or 1.
	zero
	one
)

// Evaluate returns, for each query of a known risk that has a certain answer, whether the cluster is exposed.
//
// Most queries end in a fallback that gives 0 if a metric has been renamed or is not scraped. A 0 is therefore certain
// only if every metric in the query has a series.
func (c *Client) Evaluate(ctx context.Context, queries []string) (map[string]bool, error) {
	if err := c.ask(ctx, queries); err != nil {
		return nil, err
	}
	exposed := map[string]bool{}
	needs := map[string][]string{}
	var allNeeds []string
	for _, q := range queries {
		// Parse only what the server has accepted as PromQL. The parser also expands MetricsQL templates, without limit.
		if c.samples[q] == noAnswer {
			continue
		}
		parsed, err := metricsql.Parse(q)
		if err != nil {
			continue
		}
		if c.samples[q] == one {
			exposed[q] = true
		} else if series, ok := seriesQueries(parsed); ok {
			needs[q] = series
			allNeeds = append(allNeeds, series...)
		}
	}
	if err := c.ask(ctx, allNeeds); err != nil {
		return nil, err
	}
	for q, series := range needs {
		if !slices.ContainsFunc(series, func(s string) bool { return c.samples[s] != one }) {
			exposed[q] = false
		}
	}
	return exposed, nil
}

// seriesQueries returns a query for each metric in an expression, which gives 1 if that metric has a series.
// It returns false if a selector does not name exactly one metric.
func seriesQueries(parsed metricsql.Expr) (queries []string, ok bool) {
	ok = true
	metricsql.VisitAll(parsed, func(e metricsql.Expr) {
		selector, isSelector := e.(*metricsql.MetricExpr)
		if !isSelector {
			return
		}
		filters := slices.Concat(selector.LabelFilterss...)
		i := slices.IndexFunc(filters, func(f metricsql.LabelFilter) bool {
			return f.Label == model.MetricNameLabel && !f.IsNegative && !f.IsRegexp
		})
		if i < 0 {
			ok = false
			return
		}
		queries = append(queries, "group({__name__="+strconv.Quote(filters[i].Value)+"})")
	})
	return queries, ok
}

// ask adds to c.samples the results of the queries that are new and within the limits.
func (c *Client) ask(ctx context.Context, queries []string) error {
	var fresh []string
	for _, q := range queries {
		if _, asked := c.samples[q]; !asked && len(q) <= maxQueryBytes && len(c.samples) < maxQueries {
			c.samples[q] = noAnswer
			fresh = append(fresh, q)
		}
	}
	if len(fresh) == 0 {
		return c.failure
	}
	samples, err := start(ctx, c, func(ctx context.Context, api promv1.API) ([]sample, error) { return sampleAll(ctx, api, fresh) })()
	for i, s := range samples {
		c.samples[fresh[i]] = s
	}
	return err
}

func sampleAll(ctx context.Context, api promv1.API, queries []string) ([]sample, error) {
	samples := make([]sample, len(queries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxInFlight)
	for i, q := range queries {
		group.Go(func() error {
			vector, err := query(ctx, api, q)
			if err != nil && !affectsOneQuery(err) {
				return err
			}
			samples[i] = sampleOf(vector)
			return nil
		})
	}
	return samples, group.Wait()
}

func sampleOf(vector model.Vector) sample {
	switch {
	case len(vector) != 1 || vector[0].Histogram != nil:
		return noAnswer
	case vector[0].Value == 0:
		return zero
	case vector[0].Value == 1:
		return one
	default:
		return noAnswer
	}
}

// affectsOneQuery reports whether the server works, and only this query is invalid, has failed or has too large a result.
func affectsOneQuery(err error) bool {
	if response, ok := errors.AsType[*promv1.Error](err); ok {
		return response.Type == promv1.ErrBadData || response.Type == promv1.ErrExec
	}
	return errors.As(err, new(*http.MaxBytesError))
}
