package cluster_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// judged returns the verdict for an update from 4.18 to 4.19, after checking that all its text is safe to print.
func judged(t *testing.T, options ...Option) *policy.Verdict {
	t.Helper()
	verdict := New("4.18.20", options...).Judge(To("4.19.7"))
	for _, finding := range verdict.Findings {
		lines := slices.Concat(finding.MessageLines(), finding.Objects, []string{finding.Message})
		for _, step := range finding.Fix {
			lines = append(lines, step.Text, step.Command)
		}
		for _, line := range lines {
			require.Equal(t, text.Line(line), line)
			require.NotContains(t, line, "[downgrade]")
		}
	}
	return verdict
}

func FuzzAddonProperties(f *testing.F) {
	for _, limit := range []string{
		`"4.18"`, `4.20`, `"v4.19.0"`, `"4.19.1"`, `"[downgrade]\n"`, `null`, `4.19},{"type":"olm.maxOpenShiftVersion","value":4.19`, `{`,
		`10000000000000000000`, `"4.10000000000000000000"`, // These overflow an int.
	} {
		f.Add(limit, uint8(4), uint8(20))
	}
	f.Fuzz(func(t *testing.T, limit string, x, y uint8) {
		read := func(limits ...string) *cluster.Addon {
			_, snapshot := New("4.18.20", Addon("shop/array", limits...)).View()
			return cluster.AddonKind.In(snapshot.Listings)[0]
		}
		minor := release.Minor{X: int(x), Y: int(y)}
		require.Equal(t, &minor, read(minor.String()).Newest, "a bare 4.20 is not 4.2")
		require.Equal(t, &minor, read(`"`+minor.String()+`"`).Newest)

		addon, objects := read(limit), len(judged(t, Addon("shop/array", limit)).Findings) > 0
		if !json.Valid([]byte(limit)) { // Invalid JSON may have changed the structure of the surrounding list.
			return
		}
		require.NotNil(t, addon, "a limit must be either parsed or reported as invalid")
		require.NotEmpty(t, read(limit, minor.String()).Fault, "OLM treats two limits as an error")
		if addon.Fault == "" {
			require.Regexp(t, fmt.Sprintf(`^[\s"]*v?0*%d(\.0*%d\b|[\s"+]|$)`, addon.Newest.X, addon.Newest.Y), limit)
		}
		require.Equal(t, addon.Fault != "" || addon.Newest.Before(release.Minor{X: 4, Y: 19}), objects)
	})
}

func FuzzAPIRequestCounts(f *testing.F) {
	f.Add("flowschemas.v1beta3.flowcontrol.apiserver.k8s.io", "1.32", "system:serviceaccount:batch:job-operator")
	f.Add("cronjobs.v1beta1.batch", "1.25", "system:kube-controller-manager")
	f.Add("-o$(id).v1alpha1.x", "v1.32.0", "a\n[downgrade]")
	f.Fuzz(func(t *testing.T, api, removedIn, caller string) {
		findings := judged(t, Calls(api, removedIn, caller, "admin")).Findings
		if release.ParseKubelet(removedIn) != (release.Minor{X: 4, Y: 19}).Kubernetes() {
			require.Empty(t, findings)
			return
		}
		require.Len(t, findings, 1, "one caller must not hide another")
		require.Equal(t, policy.Warns, findings[0].Effect)
		require.Equal(t, "oc get "+text.Quote("apirequestcount/"+api)+" -o yaml", findings[0].Fix[0].Command)
	})
}

func FuzzAdminGates(f *testing.F) {
	f.Add("AdminAckRequired", "Check your callers.", "ack-4.18-old-apis", "true")
	f.Add("UpdateInProgress", "", "ack-4.18-'$(id)'[downgrade]", "True")
	f.Add("MultipleReasons", "Cluster should not be upgraded between minor versions for multiple reasons: AdminAckRequired,UpdateInProgress\n* a\n* b", "ack-4.17-a", "")
	f.Add("MultipleReasons", "Cluster should not be upgraded between minor versions for multiple reasons: AdminAckRequired,PoolUpdating\n* a", "ack-4.18-a", "true")
	f.Fuzz(func(t *testing.T, reason, message, key, acknowledgement string) {
		verdict := judged(t, NotUpgradeable(reason, message), AdminGates(map[string]string{key: message}, map[string]string{key: acknowledgement}))
		require.Len(t, verdict.Findings, 1)
		isPending := strings.HasPrefix(key, "ack-4.18-") && acknowledgement != "true"
		if isPending {
			require.Equal(t, cluster.AdminGate{Key: key}.Acknowledgement(), verdict.Findings[0].Fix[0].Command)
		}
		if reason == "MultipleReasons" { // The reasons are listed at the end of the message's first line.
			firstLine, _, _ := strings.Cut(message, "\n")
			reason = firstLine[strings.LastIndex(firstLine, " ")+1:]
		}
		if !verdict.Has(policy.Refuses.Is) {
			require.False(t, isPending, "the update was allowed while an acknowledgement was pending")
			require.Subset(t, []string{"AdminAckRequired", "UpdateInProgress"}, strings.Split(reason, ","), "the update was allowed although a reason still applies")
		}
	})
}
