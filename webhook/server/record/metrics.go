package record

import (
	"strconv"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/version"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

// Every label below has a fixed set of values. No label grows with the number of nodes or users.

const metricPrefix = "upgrade_guard_"

var (
	verdicts = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: metricPrefix + "verdicts_total",
		Help: "Judged requests, dry runs included.",
	}, []string{"verdict"})
	wouldDenials      = newCounter("would_deny_total", "Judged requests that only audit mode admitted.")
	overrides         = newCounter("overrides_total", "Updates admitted under an override, dry runs excluded.")
	unverifiedCallers = newCounter("unrecognized_reviews_total", "Reviews that could not be verified as coming from the API server.")
	recordFailures    = newCounter("record_failures_total", "Events and status entries that could not be written at the first attempt.")
	statusWrites      = newCounter("status_writes_total", "Writes of the policy's status.")

	modeDesc      = newDesc("mode", "1 for the global mode in force.", "mode")
	conditionDesc = newDesc("condition", "1 for the status that each of the policy's conditions has, or would have.", "type", "status")
	verdictDesc   = newDesc("standing_verdict", "1 for the verdict on each update in the assessment.", "occasion", "verdict")
	findingsDesc  = newDesc("standing_findings", "Findings for each update in the assessment, by whether they block when the global mode is Enforce.", "occasion", "rule", "blocks")
	uncheckedDesc = newDesc("standing_not_checked", "1 for each rule that can block and lacked data in the assessment.", "occasion", "rule")
	skippedDesc   = newDesc("standing_skipped", "1 for each rule that cannot block and lacked data in the assessment.", "occasion", "rule")
	stateDesc     = newDesc("update_state", "1 for the state of the running update, and 0 for the others.", "state")
	unpooledDesc  = newDesc("unpooled_nodes", "Nodes in no MachineConfigPool, except for exempt nodes. Absent if the rule unpooled-nodes is Disabled or lacked data.")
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
	promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name:        metricPrefix + "build_info",
		Help:        "Always 1. The labels give the release and the commit of the guard.",
		ConstLabels: prometheus.Labels{"version": version.Release, "commit": version.Commit()},
	}).Set(1)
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

// collect exports the same report that the status of the policy holds. Alerts use it, and it also exists without a policy.
func (r *report) collect(emit emitter) {
	emit(modeDesc, 1, string(r.policy.Mode))
	for _, condition := range r.conditions() {
		emit(conditionDesc, 1, condition.Type, string(condition.Status))
	}
	current := progress.Unknown
	if r.assessment.Progress != nil {
		current = r.assessment.Progress.State
	}
	for _, state := range progress.States {
		value := 0
		if state == current {
			value = 1
		}
		emit(stateDesc, value, string(state))
	}
	for i := range r.assessment.Updates {
		collectUpdate(emit, &r.assessment.Updates[i])
	}
	if count, known := r.assessment.UnpooledNodes(r.policy); known {
		emit(unpooledDesc, count)
	}
}

func collectUpdate(emit emitter, u *assessment.Update) {
	occasion := string(u.Type)
	emit(verdictDesc, 1, occasion, string(u.Outcome().Answer()))

	type series struct {
		rule   string
		blocks bool
	}
	counts := map[series]int{}
	for _, finding := range u.Findings {
		counts[series{rule: finding.Rule, blocks: finding.Effect.BlocksIfEnforced()}]++
	}
	for labels, count := range counts {
		emit(findingsDesc, count, occasion, labels.rule, strconv.FormatBool(labels.blocks))
	}
	for _, rule := range u.Skipped.Rules() {
		emit(skippedDesc, 1, occasion, rule)
	}
	for _, rule := range u.NotChecked.Rules() {
		emit(uncheckedDesc, 1, occasion, rule)
	}
}
