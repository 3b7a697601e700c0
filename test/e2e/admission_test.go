package e2e

import (
	"crypto/tls"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook"
)

// strandedNodes is how a finding names the nodes that the option stranded adds.
const strandedNodes = "2 nodes (infra-0 and infra-1)"

func TestTheRefusalInTheREADMEIsReal(t *testing.T) {
	e := guarded(t, "enforce", stranded)
	output := e.refused(e.Admin, "oc adm upgrade --to "+minor, "[unpooled-nodes]")
	assert.Nil(t, e.stored().Spec.DesiredUpdate)
	opening := "error: "
	if !e.HasOC() {
		opening = "admission webhook "
	}
	_, refusal, found := strings.Cut(output, opening)
	assert.True(t, found, output)
	readme, err := os.ReadFile(filepath.Join(e.Root, "README.md"))
	e.ok(err)
	assert.Contains(t, string(readme), opening+refusal)

	e.refused(e.Admin, "oc adm upgrade --to "+minor+" --force", "[unpooled-nodes]")
	e.refused(e.Admin, patching(request("4.20.2")), "[minor-skip]")
	assert.Contains(t, e.run("oc adm upgrade --to "+patch), "Warning: [unpooled-nodes] The update to 4.18.22 will not update "+strandedNodes)
	assert.Equal(t, patch, e.stored().Spec.DesiredUpdate.Version)
}

// The API server drops a warning that holds a line break, as the platform's own messages do.
func TestAuditWarningsReachTheAdmin(t *testing.T) {
	e := guarded(t, "audit", stranded, NotUpgradeable("Several", "first line\n* second line"))
	output := e.run("oc adm upgrade --to " + minor)
	assert.Contains(t, output, "Warning: [unpooled-nodes] WOULD BLOCK (audit mode): ")
	assert.Contains(t, output, strandedNodes)
	assert.Contains(t, output, "(Several): first line * second line")
	assert.Contains(t, output, "To withdraw a request: `oc adm upgrade --clear`")
	assert.Equal(t, "true", e.lastAudit()["would-deny"])

	e.run("oc adm upgrade --clear")
	assert.Nil(t, e.stored().Spec.DesiredUpdate)
}

func TestAnyPodCanAskButLearnsNoNamesAndLeavesNoRecord(t *testing.T) {
	e := guarded(t, "enforce", stranded)
	// Every service account can find the UID. A forger may also guess the resourceVersion, and knows the release.
	forged := e.stored()
	forged.Status.VersionHash = "guessed"
	response, err := e.guard.Ask(t.Context(), JSON(Review(forged, Requesting(To(minor)))))
	e.ok(err)
	assert.Contains(t, response.Result.Message, "[unpooled-nodes] The cluster has 2 nodes in no MachineConfigPool")
	assert.NotContains(t, response.Result.Message, "infra-")
	assert.EqualValues(t, 1, e.metric("unrecognized_reviews_total"))
	assert.Zero(t, e.metric(`verdicts_total{verdict="deny"}`))
	assert.NotContains(t, e.guard.Log(), "Judged an update")

	// A body that never arrives is given up on.
	dialer := tls.Dialer{Config: e.guard.HTTP.Transport.(*http.Transport).TLSClientConfig}
	connection, err := dialer.DialContext(t.Context(), "tcp", e.guard.Webhook)
	e.ok(err)
	defer connection.Close()
	_, err = io.WriteString(connection, "POST "+webhook.Path+" HTTP/1.1\r\nHost: guard\r\nContent-Length: 100\r\n\r\n{")
	e.ok(err)
	reply, _ := io.ReadAll(connection)
	assert.Contains(t, string(reply), "i/o timeout")
	assert.NotContains(t, e.guard.Log(), "Judged an update")
}

func TestTheAPIServerIsVerifiedRightAfterEveryWrite(t *testing.T) {
	e := guarded(t, "enforce", stranded)
	for i := range 30 {
		cv := e.stored()
		cv.Status.VersionHash = strconv.Itoa(i)
		e.ok(e.Client.Status().Update(t.Context(), cv))
		require.ErrorContains(t, e.dryRun(minor), strandedNodes)
	}
	assert.Zero(t, e.metric("unrecognized_reviews_total"))
}
