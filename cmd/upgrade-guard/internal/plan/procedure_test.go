package plan_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/graphs"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

func named(t *testing.T, manifest string) Option {
	t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(manifest), object))
	object.SetName("cluster")
	return With(object)
}

func TestThePreparingStepsFitTheCluster(t *testing.T) {
	const (
		mcoGates    = `"ack-[\d.]+-(boot|aarch64|sigstore)`
		credentials = `upgradeable-to=(.*)`
		features    = `(?:"paused":|cgroupMode":"|Migrate to )(\w+)`
		checks      = `machinehealthchecks\S* (.*) -n .*paused([=-])`
		bootImages  = "{apiVersion: operator.openshift.io/v1, kind: MachineConfiguration, spec: {managedBootImages: {machineManagers: "
	)
	aws, azure := OnPlatform("AWS"), OnPlatform("Azure")
	stackHub := func(c *Cluster) {
		c.Infrastructure.Status.PlatformStatus.Azure = &configv1.AzurePlatformStatus{CloudName: configv1.AzureStackCloud}
	}
	noManagers, machineSets := named(t, bootImages+"[]}}}"), named(t, bootImages+"[{resource: machinesets}]}}}")
	for name, c := range map[string]struct {
		cluster *Cluster
		to      int
		pattern string
		want    string
	}{
		"boot images on AWS":             {New("4.17.9", aws), 22, mcoGates, "|boot|||"},
		"an empty list of managers":      {New("4.18.9", aws, noManagers), 19, mcoGates, ""},
		"boot images on Azure":           {New("4.20.9", azure, noManagers), 22, mcoGates, "|boot"},
		"a manager for MachineSets":      {New("4.21.9", azure, machineSets), 22, mcoGates, ""},
		"Azure Stack Hub":                {New("4.21.9", azure, stackHub), 22, mcoGates, ""},
		"arm64 nodes":                    {New("4.18.9", Nodes("arm", 1, Architecture("arm64"))), 20, mcoGates, "aarch64|"},
		"an ImageDigestMirrorSet":        {New("4.19.9", named(t, "{apiVersion: config.openshift.io/v1, kind: ImageDigestMirrorSet}")), 21, mcoGates, "|sigstore"},
		"an ImageContentSourcePolicy":    {New("4.20.9", named(t, "{apiVersion: operator.openshift.io/v1alpha1, kind: ImageContentSourcePolicy}")), 21, mcoGates, "sigstore"},
		"manual credentials":             {New("4.16.9", aws, ManualCredentials("4.16")), 18, credentials, "4.17|4.18"},
		"credentials that are ready":     {New("4.16.9", aws, ManualCredentials("4.17.9")), 18, credentials, "|4.18"},
		"manual mode with no cloud":      {New("4.16.9", OnPlatform("BareMetal"), ManualCredentials("")), 17, credentials, ""},
		"cgroup v1":                      {New("4.16.9", CgroupMode("v1")), 20, features, "true|false|v2 true|false"},
		"cgroup v1 and a paused pool":    {New("4.18.9", CgroupMode("v1"), Pool("worker", Paused)), 20, features, "false v2 true|false"},
		"OpenShiftSDN":                   {New("4.15.9", Network("OpenShiftSDN", "")), 18, features, "|OVN true|false"},
		"health checks":                  {New("4.16.9", HealthCheck("a", "Ready")), 20, checks, "a =|a -|a =|a -"},
		"a pause by an earlier plan":     {New("4.17.9", HealthCheck("a", "Ready"), HealthCheck("b", "Ready", "upgrade-guard")), 18, checks, "a = a b -"},
		"checks that are left untouched": {New("4.17.9", HealthCheck("a", "Ready", ""), HealthCheck("b", "Terminating")), 18, checks, ""},
		"a backup on an available node":  {New("4.17.9", Nodes("a", 1, Roles("master"), Cordoned)), 18, `debug .*node/(\S+)`, "master-0"},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, c.cluster.LostByKeeping())
			assert.Equal(t, c.want, byHop(t, c.cluster, c.to, nil, func(hop *plan.Hop) (found []string) {
				for _, step := range hop.Steps {
					for _, match := range regexp.MustCompile(c.pattern).FindAllStringSubmatch(step.Text+"\n"+strings.Join(step.Commands, "\n"), -1) {
						found = append(found, match[1:]...)
					}
				}
				return found
			}))
		})
	}
}

func TestANoUpgradeFeatureSetLeavesNoRoute(t *testing.T) {
	p, err := planFor(New("4.16.9", FeatureSet("TechPreviewNoUpgrade")), release.Minor{X: 4, Y: 18})
	require.NoError(t, err)
	assert.Empty(t, p.Hops)
	assert.Contains(t, p.NoRoute.Why, "TechPreviewNoUpgrade")
}

func TestRoundsOfReboots(t *testing.T) {
	p, err := planFor(New("4.16.9", Nodes("worker", 7), Pool("worker", MaxUnavailable("30%"))), release.Minor{X: 4, Y: 18})
	require.NoError(t, err)
	assert.Equal(t, []plan.PoolReboots{
		{Name: "master", Nodes: 3, MaxUnavailable: 1, Rounds: 3, Updates: 2},
		{Name: "worker", Nodes: 7, MaxUnavailable: 2, Rounds: 4, Updates: 1},
	}, p.Reboots.Pools)
}

func TestAtTheGoalThePlanHasTheStepsThatAreLeft(t *testing.T) {
	const saved = "metadata.annotations: {" + cluster.SavedMethodsAnnotation + ": Evict}"
	goal := release.Minor{X: 4, Y: 18}
	steps := regexp.MustCompile(`--wait .*|stable-4\.\d+|\.v4\.\d+|\["Evict"\]|"paused":\w+|paused[-=]`)
	paused, odf := Pool("worker", Paused), Subscribed("a/odf", "odf-operator.v4.17.1", "stable-4.17")
	for name, c := range map[string]struct {
		cluster *Cluster
		want    []string
	}{
		"during the last update": {
			New("4.17.9", Partial("4.18.9"), paused, odf, HealthCheck("a", "Ready", "upgrade-guard"), HyperConverged("[]", saved)),
			[]string{"--wait 72h --allow-paused", "stable-4.18", ".v4.18", `["Evict"]`, `"paused":false`, "--wait 72h", "paused-"},
		},
		"only an operator":          {New("4.18.9", odf), []string{"--wait 72h", "stable-4.18", ".v4.18"}},
		"only a MachineHealthCheck": {New("4.18.9", HealthCheck("a", "Ready", "upgrade-guard")), []string{"--wait 72h", "paused-"}},
		"a running MachineHealthCheck": {
			New("4.18.9", paused, HealthCheck("a", "Ready")), []string{"--wait 72h --allow-paused", "paused=", `"paused":false`, "--wait 72h", "paused-"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := planFor(c.cluster, goal)
			require.NoError(t, err)
			assert.Empty(t, p.Hops)
			assert.Equal(t, c.want, steps.FindAllString(strings.Join(commandsOf(*p.Finish), "\n"), -1))
		})
	}
	t.Run("nothing is left", func(t *testing.T) {
		_, err := planFor(New("4.18.9", HealthCheck("a", "Ready")), goal)
		assert.ErrorContains(t, err, "--to must be a later minor version")
	})
}

func commandsOf(hops ...plan.Hop) (commands []string) {
	for _, hop := range hops {
		for _, step := range hop.Steps {
			commands = append(commands, step.Commands...)
		}
	}
	return commands
}

// simulated is the part of a cluster that the commands of a plan change.
type simulated struct {
	version, workers, channel string
	paused                    bool
	cgroup                    configv1.CgroupMode
	// pauses has the annotation's value, if there is one, for each MachineHealthCheck.
	pauses map[string][]string
}

func (s *simulated) cluster() *Cluster {
	options := []Option{CgroupMode(s.cgroup), Nodes("worker", 3, Kubelet(KubeletOf(s.workers)))}
	if s.paused {
		options = append(options, Pool("worker", Paused))
	}
	for _, name := range slices.Sorted(maps.Keys(s.pauses)) {
		options = append(options, HealthCheck(name, "Ready", s.pauses[name]...))
	}
	return connected(s.version, s.channel, options...)
}

// run applies a command, and fails the test if the command is not safe in the current state.
func (s *simulated) run(t *rapid.T, command string) {
	words := strings.Fields(command)
	switch {
	case strings.HasPrefix(command, "oc adm upgrade channel"):
		s.channel = words[4]
	case strings.HasPrefix(command, "oc adm upgrade --to"):
		require.NotEmpty(t, s.pauses["compute"], "an update with a running MachineHealthCheck")
		require.False(t, s.cgroup == "v1" && strings.HasPrefix(words[4], "4.19."), "4.19 with cgroup v1")
		s.version = words[4]
	case strings.Contains(command, "cgroupMode"):
		require.False(t, s.paused, "a change of cgroup mode with a paused pool")
		require.NotEmpty(t, s.pauses["compute"], "a change of cgroup mode with a running MachineHealthCheck")
		s.cgroup = "v2"
	case strings.HasPrefix(command, "oc patch machineconfigpool"):
		s.paused = strings.Contains(command, "true")
	case strings.HasPrefix(command, "oc annotate machinehealthchecks"):
		for _, name := range words[3:slices.Index(words, "-n")] {
			s.pauses[name] = nil
			if _, value, pauses := strings.Cut(command, "paused="); pauses {
				s.pauses[name] = []string{value}
			}
		}
	}
	if !s.paused {
		s.workers = s.version
	}
}

func TestPlanningAgainOrBackingOutLeavesNothingPaused(t *testing.T) {
	sources := []graphs.Source{train(t), nil}
	random.Check(t, func(t *rapid.T) {
		start := rapid.SampledFrom([]string{"4.16.1", "4.16.9", "4.17.9", "4.18.47"}).Draw(t, "start")
		s := simulated{
			version: start, workers: start, channel: "eus-4.18",
			paused: rapid.Bool().Draw(t, "paused"),
			cgroup: rapid.SampledFrom([]configv1.CgroupMode{"v1", ""}).Draw(t, "cgroup"),
			pauses: map[string][]string{"compute": nil, "own": {"admin"}},
		}
		const mostPlans = 20
		for round := 0; !strings.HasPrefix(s.version, "4.20.") || s.paused || s.pauses["compute"] != nil; round++ {
			require.Less(t, round, mostPlans)
			p, err := planWith(s.cluster(), plan.Request{Goal: release.Minor{X: 4, Y: 20}, Graphs: rapid.SampledFrom(sources).Draw(t, "graphs")})
			require.NoError(t, err)
			commands := commandsOf(p.Hops...)
			if p.Finish != nil {
				commands = commandsOf(*p.Finish)
			}
			stop := len(commands)
			if round < 4 {
				stop = rapid.IntRange(0, stop).Draw(t, "stop")
			}
			for _, command := range commands[:stop] {
				s.run(t, command)
			}
			if p.NoRoute != nil || (p.Finish == nil && rapid.IntRange(0, 7).Draw(t, "back out") == 7) {
				for _, step := range p.BackOut {
					s.run(t, step.Command)
				}
				break
			}
		}
		require.False(t, s.paused)
		require.Equal(t, map[string][]string{"compute": nil, "own": {"admin"}}, s.pauses)
	})
}
