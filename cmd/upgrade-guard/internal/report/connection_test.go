package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

func TestEveryCallInACommandGetsTheFlags(t *testing.T) {
	// Each § marks a place for the flags.
	for _, marked := range []string{
		``,
		`oc get nodes§`,
		`upgrade-guard collect§ > cluster.json`,
		`oc get nodes§ | grep oc && oc adm upgrade§`,
		`test "$(oc get mcp worker -o name§)" = oc`,
		`oc logs $(oc get pods -o name§)§`,
		`oc debug node/a§ -- chroot /host sh -c 'oc get nodes'`,
		`timeout 10m oc get nodes§`,
		`oc label node 'é; oc get x $(oc y) -- ' '--' $'\x5b; oc z'§`,
		`echo 'oc get nodes' "; oc get nodes"`,
		`sh -c 'echo oc get'`,
	} {
		t.Run(marked, func(t *testing.T) {
			line := strings.ReplaceAll(marked, "§", "")
			assert.Equal(t, strings.ReplaceAll(marked, "§", ` --context 'a'\''s b'`), Connection{Context: "a's b"}.command(line))
			assert.Equal(t, line, Connection{}.command(line))
		})
	}
}

func TestAScriptGetsTheFlagsAsArguments(t *testing.T) {
	assert.Equal(t, `timeout 1m sh -c 'until oc get x -o "{.a[*]}" "${1}" "${2}" | grep '\''oc y'\''; do sleep 1; done' sh --context 'a b'`,
		Connection{Context: "a b"}.command(`timeout 1m sh -c 'until oc get x -o "{.a[*]}" | grep '\''oc y'\''; do sleep 1; done'`))
	assert.Equal(t, `sh -c 'x=$(oc get "$1" "${2}" "${3}")' sh 'oc y' --context prod`,
		Connection{Context: "prod"}.command(`sh -c 'x=$(oc get "$1")' sh 'oc y'`))
}

func TestTheServerIsRepeatedWithoutCredentials(t *testing.T) {
	for server, want := range map[string]string{
		"https://api.example:6443/k8s":       "https://api.example:6443/k8s",
		"https://me:p@ss@api.example:6443":   "https://api.example:6443",
		"me:secret@api.example:6443":         "api.example:6443",
		"https://api.example:6443?token=abc": "https://api.example:6443",
	} {
		t.Run(server, func(t *testing.T) {
			assert.Equal(t, []string{"--server", want}, Connection{Server: server}.flags())
		})
	}
}

func TestTheCommandThatListsMoreFindingsGetsTheFlags(t *testing.T) {
	more := policy.Abridge(slices.Repeat([]policy.Finding{{Effect: policy.Warns}}, 3), 1, listStatus)[1]
	assert.Contains(t, Connection{Context: "prod"}.finding(more).Message, "upgrade-guard status -o json --context prod")
}
