package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

func TestAPastedCommandActsOnTheClusterThatWasChecked(t *testing.T) {
	const prod = `Ann's "prod" $(oc x) [eu]`
	e := bare(t)
	e.requireOC()
	wrong := borrow(t, localcluster.NoProfile)
	config := clientcmdapi.NewConfig()
	config.CurrentContext = "wrong"
	for name, c := range map[string]*env{prod: e, "wrong": wrong} {
		c.ok(c.Load(t.Context(), New(current, offers, Pool("master", Paused))))
		own, err := clientcmd.LoadFromFile(c.Admin.Kubeconfig)
		e.ok(err)
		context := own.Contexts[own.CurrentContext]
		config.Clusters[name], config.AuthInfos[name] = own.Clusters[context.Cluster], own.AuthInfos[context.AuthInfo]
		config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	content, err := clientcmd.Write(*config)
	e.ok(err)
	flags := " --kubeconfig " + e.file(content) + " " + text.Command("--context", prod)
	// The commands run in a shell whose KUBECONFIG also leads to the wrong cluster.
	printed := func(command string) string {
		result := wrong.Admin.Run(t.Context(), command+flags)
		require.NotEmpty(t, result.Stdout, result.Stderr)
		return result.Stdout
	}

	fixes := localcluster.PrintedCommands(printed("upgrade-guard check --to " + minor))
	require.Len(t, fixes, 1)
	assert.Equal(t, fixes, localcluster.PrintedCommands(printed("upgrade-guard check -o markdown --to "+minor)))
	for _, command := range []string{"check", "fleet"} {
		field := regexp.MustCompile(`"fix": .*"`).FindString(printed("upgrade-guard " + command + " -o json --to " + minor))
		var finding v1alpha1.Finding
		e.ok(json.Unmarshal([]byte("{"+field+"}"), &finding))
		assert.Equal(t, fixes, localcluster.PrintedCommands(finding.Fix), command)
	}
	wrong.run(fixes[0])
	const paused = "oc get machineconfigpool master -o jsonpath={.spec.paused}"
	assert.Equal(t, "false", e.run(paused))
	assert.Equal(t, "true", wrong.run(paused))

	e.ok(e.Load(t.Context(), New("4.16.1", Channel("eus-4.16"), Train().Publish)))
	var plan struct {
		Hops []struct {
			Commands []string `json:"commands"`
		} `json:"hops"`
	}
	planning := "upgrade-guard plan --to 4.20 --graph " + text.Quote(Train().SaveIn(t.TempDir()))
	e.ok(json.Unmarshal([]byte(printed(planning+" -o json")), &plan))
	asText := printed(planning)
	var commands []string
	for _, hop := range plan.Hops {
		commands = append(commands, hop.Commands...)
	}
	for _, command := range commands {
		assert.Contains(t, command, flags)
		assert.Contains(t, asText, command)
	}
	wait := slices.IndexFunc(commands, func(command string) bool { return strings.Contains(command, "sh -c") })
	require.NotEqual(t, -1, wait)
	awaited := regexp.MustCompile(`grep -xF ([\d.]+)`).FindStringSubmatch(commands[wait])[1]
	e.ok(e.Load(t.Context(), New(current, Offer(awaited))))
	assert.Contains(t, wrong.run(commands[wait]), awaited)
}
