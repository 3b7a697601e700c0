package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// make test-race runs this against a guard built with the race detector.
func TestConcurrentCallersDuringChurn(t *testing.T) {
	e := guarded(t, "enforce", stranded, Nodes("worker", 50), Policy(noPolicy))
	var questions []func() error
	for caller := range 32 {
		target := fmt.Sprintf("4.%d.%d", 18+caller%2, 30+caller)
		review := JSON(Review(e.stored(), Requesting(To(target))))
		questions = append(questions, func() error {
			response, err := e.guard.Ask(t.Context(), review)
			if err != nil {
				return err
			}
			said := response.Result.Message + strings.Join(response.Warnings, "")
			if response.Allowed != (caller%2 == 0) || response.AuditAnnotations["rules"] != "unpooled-nodes" ||
				!strings.Contains(said, target+" will not update "+strandedNodes) {
				return fmt.Errorf("wrong verdict on %s: %+v", target, response)
			}
			return nil
		})
	}

	e.keepAsking(questions, 20*time.Millisecond, func() {
		// Changes that come close together share a snapshot, so no fixed number of them is enough on every machine.
		enough := e.metric("snapshot_builds_total") + 30
		e.await(func() error {
			e.addAndRemoveNodes()
			if builds := e.metric("snapshot_builds_total"); builds < enough {
				return fmt.Errorf("the guard has built %v of %v snapshots", builds, enough)
			}
			return nil
		})
	})
}

// addAndRemoveNodes makes changes that need a new snapshot, but alter no verdict.
func (e *env) addAndRemoveNodes() {
	e.t.Helper()
	passing := New(current, Nodes("master", 0), Nodes("worker", 0), Nodes("passing", 25, Updating, Cordoned))
	for _, node := range passing.Nodes {
		e.ok(e.Client.Create(e.t.Context(), node))
		e.ok(e.Client.Delete(e.t.Context(), node))
	}
}

func TestHeartbeatsRebuildNothingAndWriteNothing(t *testing.T) {
	e := guarded(t, "enforce", Policy(noPolicy))
	e.awaitCondition(v1alpha1.ConditionFailurePolicyMatches, "AsExpected")
	e.awaitCondition(v1alpha1.ConditionGuarding, "AsExpected")
	builds := e.metric("snapshot_builds_total")

	node := &corev1.Node{}
	node.Name = "worker-0"
	for beat := range 50 {
		heartbeat := fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":"2030-01-01T00:00:%02dZ"}]}}`, beat)
		e.ok(e.Client.Status().Patch(t.Context(), node, client.RawPatch(types.StrategicMergePatchType, []byte(heartbeat))))
		e.ok(e.dryRun(minor))
	}
	// The watch is in order, so once the cordon is seen, so are the heartbeats.
	e.run("oc adm cordon worker-0")
	e.awaitCondition(v1alpha1.ConditionNextMinorAllowed, "Blocked")
	assert.LessOrEqual(t, e.metric("status_writes_total"), 3.0, "one write at the start, one for the first probe, and one for the cordon")
	assert.Equal(t, builds+1, e.metric("snapshot_builds_total"))
}
