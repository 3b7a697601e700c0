package record

import (
	"strconv"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

var later = time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)

func refusal(user string, second int) v1alpha1.Decision {
	return v1alpha1.Decision{Time: metav1.Date(2026, 1, 1, 0, 0, second, 0, time.UTC), User: user, Target: "4.19.7", Verdict: v1alpha1.Deny}
}

func TestARetryIsRecordedOnceAMinute(t *testing.T) {
	r := NewRecorder(nil, nil)
	lines := 0
	r.log = funcr.New(func(_, _ string) { lines++ }, funcr.Options{})
	r.Record(v1alpha1.Decision{Time: metav1.Now(), Verdict: v1alpha1.Allow}, true)
	for second := range 121 {
		r.Record(refusal("controller", second), true)
		r.Record(refusal("controller", second), false)
	}
	assert.Len(t, r.queue, 3, "a refused dry run must not hide the real request")
	assert.Equal(t, 6, lines, "the real request must not hide the dry run")
}

func TestAFullQueueCountsTheLossAndDelaysNoOne(t *testing.T) {
	r := NewRecorder(nil, nil)
	before := testutil.ToFloat64(recordFailures)
	for user := range queueLength + 5 {
		r.Record(refusal(strconv.Itoa(user), 0), false)
	}
	assert.EqualValues(t, 10, testutil.ToFloat64(recordFailures)-before, "five entries and five Events")
}

func TestRecentKeepsTheLastTwentyAndOneEntryForARepeatedRefusal(t *testing.T) {
	var recent []v1alpha1.Decision
	for user := range 25 {
		recent = withDecision(recent, refusal(strconv.Itoa(user), user), later)
	}
	for minute := 1; minute <= 30; minute++ {
		recent = withDecision(recent, refusal("controller", 60*minute), later)
	}
	assert.Len(t, recent, 20)
	assert.Equal(t, refusal("", 1800).Time, recent[0].Time)
	assert.Equal(t, refusal("", 60).Time, *recent[0].Since)
	assert.Equal(t, "24", recent[1].User)
	assert.Equal(t, "6", recent[19].User)
}

func TestAnOverrideIsNotTakenForARetry(t *testing.T) {
	r := NewRecorder(nil, nil)
	warned := refusal("admin", 0)
	warned.Verdict = v1alpha1.Warn
	r.Record(warned, false)
	warned.OverrideReason = "why"
	r.Record(warned, false)
	assert.Len(t, r.queue, 2)
}

func TestALateEntryKeepsTheOrderOfTime(t *testing.T) {
	recent := []v1alpha1.Decision{refusal("third", 3), refusal("first", 1)}
	recent = withDecision(recent, refusal("second", 2), later)
	assert.Equal(t, []v1alpha1.Decision{refusal("third", 3), refusal("second", 2), refusal("first", 1)}, recent)
}
