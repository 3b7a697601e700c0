package nodes_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// groupOf returns the group of the node probe-0.
func groupOf(t *testing.T, snapshot *cluster.Snapshot) *nodes.Group {
	t.Helper()
	for _, group := range snapshot.Nodes {
		if slices.Contains(nodes.Set{group}.Names(100), "probe-0") {
			return group
		}
	}
	require.FailNow(t, "node probe-0 is not in the snapshot")
	return nil
}

func TestPlacement(t *testing.T) {
	for name, c := range map[string]struct {
		node      NodeOption
		pools     Option
		placement nodes.Placement
		pool      string
	}{
		"worker":                        {Roles("worker"), Pool("infra"), nodes.Pooled, "worker"},
		"master beats worker":           {Roles("master", "worker"), Pool("infra"), nodes.Pooled, "master"},
		"custom beats worker":           {Roles("infra", "worker"), Pool("infra"), nodes.Pooled, "infra"},
		"master beats custom":           {Roles("master", "infra"), Pool("infra"), nodes.Pooled, "master"},
		"two customs":                   {Roles("gpu", "infra", "worker"), Pool("infra"), nodes.MultiplePools, ""},
		"two customs beat even master":  {Roles("master", "gpu", "infra"), Pool("infra"), nodes.MultiplePools, ""},
		"arbiter is a custom pool":      {Roles("arbiter", "gpu"), Pool("arbiter"), nodes.MultiplePools, ""},
		"control-plane alone":           {Roles("control-plane"), Pool("infra"), nodes.Unselected, ""},
		"a role with a value":           {Label(nodes.RolePrefix+"worker", "true"), Pool("infra"), nodes.Unselected, ""},
		"an empty selector":             {Roles("infra"), Pool("infra", Selects(&metav1.LabelSelector{})), nodes.Unselected, ""},
		"no selector":                   {Roles("infra"), Pool("infra", Selects(nil)), nodes.Unselected, ""},
		"another pool's selector fails": {Roles("worker"), Pool("infra", Selects(In("zone"))), nodes.BadSelector, ""},
		"Windows":                       {Windows, Pool("infra", Selects(In("zone"))), nodes.NeedsNoPool, ""},
		"no master pool":                {Roles("worker"), NoPool("master"), nodes.Undetermined, ""},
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
		want nodes.Placement
	}{
		"masked":                      {true, []NodeOption{Label("tier", "xxx")}, nodes.Undetermined},
		"live, so the value is real":  {false, []NodeOption{Label("tier", "xxx")}, nodes.Unselected},
		"other values are not masked": {true, []NodeOption{Label("tier", "xxx"), Label("rack", "7")}, nodes.Unselected},
		"the masked label is another": {true, []NodeOption{Label("rack", "x")}, nodes.Unselected},
	} {
		t.Run(name, func(t *testing.T) {
			fixture := New("4.18.20", Pool("gpu", Selects(In("tier", "gpu"))), Nodes("probe", 1, append(c.node, Roles())...))
			objects := fixture.Trimmed()
			objects.FromDump = c.dump
			snapshot := cluster.NewSnapshot(objects, nil, fixture.Now)
			assert.Equal(t, c.want, groupOf(t, snapshot).Placement)
			assert.Equal(t, c.want == nodes.Undetermined, snapshot.Coverage(nodes.PoolKind.Resource).IsIncomplete())
		})
	}
}

func TestMaxUnavailable(t *testing.T) {
	const invalid = 0
	for name, c := range map[string]struct {
		setting string
		want    int
	}{
		"a count":                      {"3", 3},
		"zero means one":               {"0", 1},
		"zero percent means one":       {"0%", 1},
		"a percentage is rounded down": {"29%", 2},
		"the whole pool":               {"100%", 10},
		"a negative count":             {"-1", invalid},
		"not a number":                 {"some", invalid},
	} {
		t.Run(name, func(t *testing.T) {
			_, snapshot := New("4.18.20", Pool("worker", MaxUnavailable(c.setting)), Nodes("worker", 10)).View()
			got, err := snapshot.Pool("worker").MaxUnavailable()
			assert.Equal(t, c.want, got)
			assert.Equal(t, c.want == invalid, err != nil)
		})
	}
}
