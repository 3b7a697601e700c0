package e2e

import (
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestAFleetOfTwoClustersAndOneThatIsDown(t *testing.T) {
	e := bare(t)
	other := borrow(t, localcluster.NoProfile)
	e.ok(e.Load(t.Context(), New(current, Named("calm"), offers)))
	e.ok(other.Load(t.Context(), New("4.17.9", Named("stranded"), stranded)))

	config := clientcmdapi.NewConfig()
	for name, c := range map[string]*localcluster.Cluster{"east": e.Cluster, "west": other.Cluster} {
		own, err := clientcmd.LoadFromFile(c.Admin.Kubeconfig)
		e.ok(err)
		context := own.Contexts[own.CurrentContext]
		config.Clusters[name], config.AuthInfos[name] = own.Clusters[context.Cluster], own.AuthInfos[context.AuthInfo]
		config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
		config.Contexts[name+"/shop"] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: "shop"}
	}
	gone := httptest.NewTLSServer(nil)
	gone.Close()
	config.Clusters["down"], config.Contexts["down"] = &clientcmdapi.Cluster{Server: gone.URL}, &clientcmdapi.Context{Cluster: "down", AuthInfo: "east"}
	config.AuthInfos["expired"], config.Contexts["yesterday"] = &clientcmdapi.AuthInfo{Token: "expired"}, &clientcmdapi.Context{Cluster: "east", AuthInfo: "expired"}
	config.Contexts["a-limited-user"] = &clientcmdapi.Context{Cluster: "east", AuthInfo: "limited"}
	limited, err := clientcmd.LoadFromFile(e.updater("limited").Kubeconfig)
	e.ok(err)
	config.AuthInfos["limited"] = limited.AuthInfos[limited.Contexts[limited.CurrentContext].AuthInfo]
	content, err := clientcmd.Write(*config)
	e.ok(err)
	fleet := "upgrade-guard fleet --timeout 2m --kubeconfig " + e.file(content)

	all := e.Admin.Run(t.Context(), fleet)
	assert.Equal(t, 1, all.Code)
	assert.Regexp(t, `CAUSES
stranded +4.17.9 +4.18 +BLOCKED +unpooled-nodes
down +- +- +ERROR .*connection refused
calm +4.18.20 +4.19.7 +no problems found

`, all.Stdout)
	assert.Contains(t, all.Stderr, "west: BLOCKED")

	some := e.Admin.Run(t.Context(), fleet+" --context east --context east/shop --context yesterday")
	assert.Equal(t, 2, some.Code)
	assert.Regexp(t, `ERROR +east/shop is the same cluster as east.*\nyesterday .* Log in again\ncalm `, some.Stdout)

	rollout := e.Admin.Run(t.Context(), fleet+" --context east --context west --to 4.18")
	assert.Equal(t, 1, rollout.Code)
	assert.Contains(t, rollout.Stdout, "Total: 1 blocked, 1 at or past the target.")

	states := e.Admin.Run(t.Context(), fleet+" --status")
	assert.Equal(t, 2, states.Code)
	assert.Regexp(t, `calm +4.18.20 +- +6/6 +complete\n`, states.Stdout)

	e.run(fleet + " --context east")
	tried := e.file(YAML(New(current, Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: new("<4.19")})).Policy))
	e.refused(e.Admin, fleet+" --context east --policy "+tried, "[allowed-versions] on 1 cluster")
}
