package cluster_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// groupOf returns the group of the node probe-0.
func groupOf(t *testing.T, snapshot *cluster.Snapshot) *cluster.Group {
	t.Helper()
	for _, group := range snapshot.Nodes {
		if slices.Contains(cluster.Nodes{group}.Names(100), "probe-0") {
			return group
		}
	}
	require.FailNow(t, "the snapshot lost the node")
	return nil
}

func TestPlacement(t *testing.T) {
	for name, c := range map[string]struct {
		node      NodeOption
		pools     Option
		placement cluster.Placement
		pool      string
	}{
		"worker":                        {Roles("worker"), Pool("infra"), cluster.Pooled, "worker"},
		"master beats worker":           {Roles("master", "worker"), Pool("infra"), cluster.Pooled, "master"},
		"custom beats worker":           {Roles("infra", "worker"), Pool("infra"), cluster.Pooled, "infra"},
		"master beats custom":           {Roles("master", "infra"), Pool("infra"), cluster.Pooled, "master"},
		"two customs":                   {Roles("gpu", "infra", "worker"), Pool("infra"), cluster.Contested, ""},
		"two customs beat even master":  {Roles("master", "gpu", "infra"), Pool("infra"), cluster.Contested, ""},
		"arbiter is a custom pool":      {Roles("arbiter", "gpu"), Pool("arbiter"), cluster.Contested, ""},
		"control-plane alone":           {Roles("control-plane"), Pool("infra"), cluster.Unselected, ""},
		"a role with a value":           {Label(cluster.RolePrefix+"worker", "true"), Pool("infra"), cluster.Unselected, ""},
		"an empty selector":             {Roles("infra"), Pool("infra", Selects(&metav1.LabelSelector{})), cluster.Unselected, ""},
		"no selector":                   {Roles("infra"), Pool("infra", Selects(nil)), cluster.Unselected, ""},
		"another pool's selector fails": {Roles("worker"), Pool("infra", Selects(In("zone"))), cluster.BadSelector, ""},
		"Windows":                       {Windows, Pool("infra", Selects(In("zone"))), cluster.NeedsNoPool, ""},
		"no master pool":                {Roles("worker"), NoPool("master"), cluster.Undetermined, ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, snapshot := New("4.18.20", Pool("gpu"), c.pools, Nodes("probe", 1, c.node)).View()
			group := groupOf(t, snapshot)
			assert.Equal(t, c.placement, group.Placement)
			assert.Equal(t, c.pool, group.Pool)
		})
	}
}

func TestMaskedLabelsLeaveThePoolUndetermined(t *testing.T) {
	for name, c := range map[string]struct {
		dump bool
		node []NodeOption
		want cluster.Placement
	}{
		"masked":                      {true, []NodeOption{Label("tier", "xxx")}, cluster.Undetermined},
		"live, so the value is real":  {false, []NodeOption{Label("tier", "xxx")}, cluster.Unselected},
		"other values are not masked": {true, []NodeOption{Label("tier", "xxx"), Label("rack", "7")}, cluster.Unselected},
		"the masked label is another": {true, []NodeOption{Label("rack", "x")}, cluster.Unselected},
	} {
		t.Run(name, func(t *testing.T) {
			fixture := New("4.18.20", Pool("gpu", Selects(In("tier", "gpu"))), Nodes("probe", 1, append(c.node, Roles())...))
			objects := fixture.Trimmed()
			objects.MayBeMasked = c.dump
			snapshot := cluster.NewSnapshot(objects, nil, fixture.Now)
			assert.Equal(t, c.want, groupOf(t, snapshot).Placement)
			assert.Equal(t, c.want == cluster.Undetermined, snapshot.WhyNoPools != "")
		})
	}
}

func TestMaxUnavailable(t *testing.T) {
	const invalid = 0
	for setting, want := range map[string]int{"3": 3, "0": 1, "0%": 1, "29%": 2, "100%": 10, "-1": invalid, "some": invalid} {
		_, snapshot := New("4.18.20", Pool("worker", MaxUnavailable(setting)), Nodes("worker", 10)).View()
		got, err := snapshot.Pool("worker").MaxUnavailable()
		assert.Equal(t, want, got, setting)
		assert.Equal(t, want == invalid, err != nil, setting)
	}
}
