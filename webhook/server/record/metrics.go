package record

import (
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Every label below has a fixed set of values: none grows with nodes or users.

const metricPrefix = "upgrade_guard_"

var (
	verdicts = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: metricPrefix + "verdicts_total",
		Help: "Judged requests, dry runs included.",
	}, []string{"verdict"})
	wouldDenials   = newCounter("would_deny_total", "Judged requests that only audit mode admitted.")
	overrides      = newCounter("overrides_total", "Updates admitted under an override, dry runs excluded.")
	strangers      = newCounter("unrecognized_reviews_total", "Judged reviews that were not about the cluster's own ClusterVersion.")
	recordFailures = newCounter("record_failures_total", "Events and status entries that could not be written at the first attempt.")
	statusWrites   = newCounter("status_writes_total", "Writes of the policy's status.")

	modeDesc      = newDesc("mode", "1 for the global mode in force.", "mode")
	conditionDesc = newDesc("condition", "1 for the status that each of the policy's conditions has, or would have.", "type", "status")
	verdictDesc   = newDesc("standing_verdict", "1 for each standing verdict.", "occasion", "verdict")
	findingsDesc  = newDesc("standing_findings", "Findings of a standing verdict, by whether they block when enforced.", "occasion", "rule", "blocks")
	uncheckedDesc = newDesc("standing_not_checked", "1 for each rule that a standing verdict could not check.", "occasion", "rule")
	skippedDesc   = newDesc("standing_skipped", "1 for each rule that a standing verdict skipped.", "occasion", "rule")
	stateDesc     = newDesc("update_state", "1 for the state of the running update, and 0 for the others.", "state")
	unpooledDesc  = newDesc("unpooled_nodes", "Nodes in no MachineConfigPool, less exempt ones. Absent when that rule is Disabled or not checked.")
)

func newCounter(name, help string) prometheus.Counter {
	return promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{Name: metricPrefix + name, Help: help})
}

func newDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(metricPrefix+name, help, labels, nil)
}

// RegisterMetrics adds the metrics that are read from the keeper and its view. It may be called only once.
func RegisterMetrics(keeper *StatusKeeper, certificateExpiry func() time.Time) {
	for _, verdict := range []v1alpha1.Verdict{v1alpha1.Allow, v1alpha1.Warn, v1alpha1.Deny} {
		verdicts.WithLabelValues(string(verdict)) // A counter must be seen at zero for its first increase to show.
	}
	gauge := func(name, help string, value func() float64) {
		metrics.Registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: metricPrefix + name, Help: help}, value))
	}
	gauge("view_stale", "1 while the guard has no current view of something that a rule that can block needs.", func() float64 {
		if keeper.View.IsStale() {
			return 1
		}
		return 0
	})
	gauge("certificate_expiry_timestamp_seconds", "When the serving certificate expires.", func() float64 {
		return float64(certificateExpiry().Unix())
	})
	metrics.Registry.MustRegister(prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: metricPrefix + "snapshot_builds_total", Help: "Times the snapshot of the cluster was built."},
		func() float64 { return float64(keeper.View.Builds()) }))
	metrics.Registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		if s := keeper.latest.Load(); s != nil {
			s.collect(func(desc *prometheus.Desc, value int, labels ...string) {
				out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
			})
		}
	}))
}

// emitter reports one sample of a gauge.
type emitter func(desc *prometheus.Desc, value int, labels ...string)

// collect reports what the policy's status holds, for clusters with no policy and for alerts.
func (s *standing) collect(emit emitter) {
	emit(modeDesc, 1, string(s.policy.Mode))
	for _, condition := range s.conditions() {
		emit(conditionDesc, 1, condition.Type, string(condition.Status))
	}
	for _, state := range progress.States {
		value := 0
		if state == s.state {
			value = 1
		}
		emit(stateDesc, value, string(state))
	}
	for i := range s.verdicts {
		v := &s.verdicts[i]
		collectVerdict(emit, v)
		if v.Type == update.NextMinor {
			s.collectUnpooled(emit, v)
		}
	}
}

func collectVerdict(emit emitter, v *policy.Standing) {
	occasion := string(v.Type)
	emit(verdictDesc, 1, occasion, string(v.Outcome().Answer()))

	type series struct {
		rule   string
		blocks bool
	}
	counts := map[series]int{}
	for _, finding := range v.Findings {
		counts[series{rule: finding.Rule, blocks: finding.Effect != policy.Warns}]++
	}
	for labels, count := range counts {
		emit(findingsDesc, count, occasion, labels.rule, strconv.FormatBool(labels.blocks))
	}
	for _, skipped := range v.SkippedRules() {
		emit(skippedDesc, 1, occasion, skipped.Rule)
	}
	for _, rule := range v.NotChecked() {
		emit(uncheckedDesc, 1, occasion, rule)
	}
}

// collectUnpooled reports nothing if the rule did not run, because zero would claim that every node is in a pool.
func (s *standing) collectUnpooled(emit emitter, v *policy.Standing) {
	rule := rules.UnpooledNodes.Name
	if v.Hosted || !s.policy.Runs(rule) || slices.Contains(v.NotChecked(), rule) {
		return
	}
	unpooled := 0
	for _, finding := range v.Findings {
		if finding.Rule == rule {
			unpooled += finding.Nodes.Count()
		}
	}
	emit(unpooledDesc, unpooled)
}
