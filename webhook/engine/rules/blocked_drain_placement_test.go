package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestWhetherAReplacementHasAnotherNode(t *testing.T) {
	both := func(options ...AppOption) Option {
		return Workload("shop/web", "min=1", On("infra-0", "infra-0"), append(options, Selecting("infra", "yes"))...)
	}
	infra := func(name string, options ...NodeOption) Option {
		return Nodes(name, 1, append(options, Roles("worker"), Label("infra", "yes"))...)
	}
	tolerates := func(key string) AppOption {
		return EachPod(func(pod *corev1.Pod) {
			pod.Spec.Tolerations = []corev1.Toleration{{Key: key, Operator: corev1.TolerationOpExists}}
		})
	}
	avoidsSpare := EachPod(func(pod *corev1.Pod) {
		term := corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: corev1.NodeSelectorOpNotIn, Values: []string{"spare-0"}}}}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
		}}
	})
	for name, c := range map[string]struct {
		want    string
		options []Option
	}{
		"the only node":                  {warns, []Option{both()}},
		"a second node":                  {silent, []Option{both(), infra("spare")}},
		"one that its affinity bars":     {warns, []Option{both(avoidsSpare), infra("spare")}},
		"one with a taint":               {warns, []Option{both(), infra("spare", Tainted("gpu"))}},
		"one with a tolerated taint":     {silent, []Option{both(tolerates("gpu")), infra("spare", Tainted("gpu"))}},
		"one that is being updated":      {silent, []Option{both(), infra("spare", Updating, CordonedFor(20*time.Minute))}},
		"one that stays cordoned":        {warns, []Option{both(), infra("spare", Cordoned)}},
		"one that runs Windows":          {warns, []Option{both(), infra("spare", Windows)}},
		"pods that tolerate a cordon":    {silent, []Option{both(tolerates(""))}},
		"within the allowed disruptions": {silent, []Option{Workload("shop/web", "max=2", On("infra-0", "infra-0", "worker-0"), Selecting("infra", "yes"))}},
		"a paused pool":                  {silent, []Option{both(), Pool("worker", Paused)}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, effectOf(t, "blocked-drain", New("4.18.20", append(c.options, infra("infra"))...)))
		})
	}

	huge := New("4.18.20", infra("infra"), both(tolerates(strings.Repeat("k", 9000))))
	assert.Contains(t, huge.Judge(To("4.19.7")).NotChecked.Rules(), "blocked-drain")
}

func TestWhetherAVirtualMachineHasAnotherNode(t *testing.T) {
	const (
		virtual = "kubevirt.io/schedulable"
		intel   = "cpu-vendor.node.kubevirt.io/Intel"
		model   = "host-model-cpu.node.kubevirt.io/Icelake"
		accepts = "cpu-model-migration.node.kubevirt.io/Icelake"
	)
	host := func(name string, keys ...string) Option {
		options := []NodeOption{Roles("worker")}
		for _, key := range keys {
			options = append(options, Label(key, "true"))
		}
		return Nodes(name, 1, options...)
	}
	set := func(value any, path ...string) func(*unstructured.Unstructured) {
		return func(u *unstructured.Unstructured) {
			require.NoError(t, unstructured.SetNestedField(u.Object, value, path...))
		}
	}
	machine := func(strategy string, changes ...func(*unstructured.Unstructured)) Option {
		return VirtualMachine("vms/billing", "first-0", strategy, "", changes...)
	}
	older := host("other", virtual, intel)
	for name, c := range map[string]struct {
		want    string
		options []Option
	}{
		"a node like its own":   {silent, []Option{machine("LiveMigrate"), host("other", virtual, intel, accepts)}},
		"no other":              {warns, []Option{machine("LiveMigrate")}},
		"if possible":           {warns, []Option{machine("LiveMigrateIfPossible")}},
		"it is just stopped":    {silent, []Option{machine("None")}},
		"one without KubeVirt":  {warns, []Option{machine("LiveMigrate"), host("other", intel, accepts)}},
		"one of another vendor": {warns, []Option{machine("LiveMigrate"), host("other", virtual, accepts)}},
		"an older CPU":          {warns, []Option{machine("LiveMigrate"), older}},
		"a named CPU model":     {silent, []Option{machine("LiveMigrate", set("Skylake", "spec", "domain", "cpu", "model")), older}},
		"it may be from there":  {silent, []Option{machine("LiveMigrate", set(true, "status", "migrationState", "completed")), older}},
		"it selects its node":   {warns, []Option{machine("LiveMigrate", set("first-0", "spec", "nodeSelector", corev1.LabelHostname)), host("other", virtual, intel, accepts)}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, effectOf(t, "blocked-drain", New("4.18.20", append(c.options, host("first", virtual, intel, model, accepts))...)))
		})
	}
}
