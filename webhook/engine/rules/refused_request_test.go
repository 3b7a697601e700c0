package rules_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestRefusedRequest(t *testing.T) {
	requested := Stored(To("4.19.7"))
	refusedFor := func(age time.Duration, message string) Option {
		return func(c *Cluster) {
			c.Version.Status.Conditions = []configv1.ClusterOperatorStatusCondition{{
				Type:               "ReleaseAccepted",
				Status:             configv1.ConditionFalse,
				Reason:             "RetrievePayload",
				Message:            message,
				LastTransitionTime: metav1.NewTime(c.Now.Add(-age)),
			}}
		}
	}
	const unsigned = "The update cannot be verified"
	about := func(version string) string {
		return `Retrieving payload failed version="` + version + `" image="example.com/release"`
	}
	cases{
		"refused for ten minutes":              {New("4.18.20", requested, refusedFor(10*time.Minute, unsigned)), configv1.Update{}, []found{{reason: rules.ReleaseNotAccepted, effect: policy.BlocksProgress}}},
		"recently refused":                     {New("4.18.20", requested, refusedFor(9*time.Minute, unsigned)), configv1.Update{}, []found{{reason: rules.ReleaseNotAccepted, effect: policy.Warns}}},
		"the refusal names this request":       {New("4.18.20", requested, refusedFor(time.Hour, about("4.19.7"))), configv1.Update{}, []found{{reason: rules.ReleaseNotAccepted, effect: policy.BlocksProgress}}},
		"the refusal names an earlier request": {New("4.18.20", requested, refusedFor(time.Hour, about("4.19.6"))), configv1.Update{}, nil},
		"invalid":                              {New("4.18.20", requested, Reports("Invalid", "True", "InvalidClusterVersion", "The cluster version is invalid")), configv1.Update{}, []found{{reason: rules.RequestInvalid, effect: policy.BlocksProgress}}},
		"not refused":                          {New("4.18.20", requested), configv1.Update{}, nil},
		"the request was withdrawn":            {New("4.18.20", Partial("4.18.22"), refusedFor(time.Hour, unsigned)), configv1.Update{}, nil},
	}.runInProgress(t, "refused-request")
}
