package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// maxNamespaceRows bounds the table of namespaces. The JSON report names every object.
const maxNamespaceRows = 100

// describeNamespaces lists the findings of blocked-drain by namespace, so that each team can be told what to fix.
func describeNamespaces(p page, names []string, problems []policy.Verdict) {
	type row struct {
		namespace, cluster string
		blocks             bool
		objects            []string
	}
	var found []*row
	for i := range problems {
		byNamespace := map[string]*row{}
		for _, f := range problems[i].Findings {
			if f.Rule != rules.BlockedDrain.Name {
				continue
			}
			for _, object := range f.Objects {
				namespace, name, _ := strings.Cut(object, "/")
				if byNamespace[namespace] == nil {
					byNamespace[namespace] = &row{namespace: namespace, cluster: names[i]}
					found = append(found, byNamespace[namespace])
				}
				r := byNamespace[namespace]
				r.blocks = r.blocks || f.Effect.BlocksIfEnforced()
				r.objects = append(r.objects, name+" ("+string(f.Reason)+")")
			}
		}
	}
	if len(found) == 0 {
		return
	}
	slices.SortStableFunc(found, func(a, b *row) int { return cmp.Compare(a.namespace, b.namespace) })
	rows := [][]styled{cells("NAMESPACE", "CLUSTER", "EFFECT", "OBJECTS (REASON)")}
	for _, r := range found[:min(len(found), maxNamespaceRows)] {
		effect := "warning"
		if r.blocks {
			effect = "blocks"
		}
		rows = append(rows, cells(r.namespace, r.cluster, effect, text.List(r.objects, len(r.objects))))
	}
	p.heading(styled{"Drain problems by namespace", bold})
	p.table(rows)
	if more := len(found) - maxNamespaceRows; more > 0 {
		p.paragraph("The table leaves out " + text.Count(more, "more row") + ". The JSON report names every object.")
	}
	p.paragraph("A team can see the fixes for its namespace by running 'upgrade-guard check -n NAMESPACE' on that cluster.")
}
