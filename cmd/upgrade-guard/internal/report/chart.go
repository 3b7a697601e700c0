package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// These add up to 80 columns.
const (
	labelWidth = 24
	cellWidth  = 7
	maxColumns = 8
)

// column is a run of kubelet minors, nearly always of one. The zero column is for unreadable versions.
type column struct{ first, last release.Kubernetes }

func (c column) holds(g *nodes.Group) bool {
	return c.first <= g.Kubernetes && g.Kubernetes <= c.last
}

func (c column) within(target release.Version) bool {
	return target.Minor().OldestKubelet() <= c.first && c.last <= target.Minor().Kubernetes()
}

func (c column) String() string {
	switch c.first {
	case 0:
		return "?"
	case c.last:
		return c.first.String()
	default:
		return c.first.String() + "+"
	}
}

func hasSkew(all nodes.Set) bool {
	return slices.ContainsFunc(all, func(g *nodes.Group) bool { return g.Kubernetes != all[0].Kubernetes })
}

// drawChart draws how many nodes of each pool run each kubelet, above the kubelets that each of up to
// three targets accepts. It marks the nodes that are too old for any of targets[:imminent].
// It draws nothing if all nodes run one minor, and that is new enough.
func drawChart(p page, snapshot *cluster.Snapshot, targets []release.Version, imminent int) {
	if snapshot.Hosted || len(snapshot.Nodes) == 0 {
		return
	}
	strictest, oldest := strictestOf(targets[:imminent])
	targets = slices.DeleteFunc(slices.Clone(targets), func(v release.Version) bool { return !v.Minor().IsKnown() })
	targets = slices.Compact(targets)
	columns := columnsFor(snapshot.Nodes, targets)
	behind := func(g *nodes.Group) bool { return g.Kubernetes != 0 && g.Kubernetes < oldest }
	tooOld := snapshot.NodesFor(rules.KubeletSkew.Name).Where(behind)
	if len(tooOld) == 0 && !hasSkew(snapshot.Nodes) {
		return
	}

	var lines []string
	addRow := func(name, remark string, cell func(column) (string, style)) {
		lines = append(lines, chartRow(p, name, remark, columns, cell))
	}
	addRow("kubelet", "", func(c column) (string, style) { return c.String() + " ", bold })
	for _, row := range rowsOf(snapshot) {
		addRow(row.name, row.remark, func(c column) (string, style) {
			return nodesCell(row.nodes.Where(c.holds), behind)
		})
	}
	for _, target := range targets {
		addRow(target.String(), " accepts", func(c column) (string, style) { return targetCell(c, target) })
	}
	if len(tooOld) > 0 {
		lines = append(lines, fmt.Sprintf("%*s  ! too old for %s, which needs %s or newer", labelWidth, "", strictest, oldest))
	}
	if len(snapshot.Nodes.Where(behind)) > len(tooOld) {
		lines = append(lines, fmt.Sprintf("%*s  * too old, but exempt in the policy", labelWidth, ""))
	}
	p.chart(lines)
}

// strictestOf returns the minor of the target that needs the newest kubelet, and the oldest kubelet that it accepts.
func strictestOf(targets []release.Version) (strictest release.Minor, oldest release.Kubernetes) {
	for _, target := range targets {
		minor := target.Minor()
		if minor.IsKnown() && minor.OldestKubelet() > oldest {
			strictest = minor
			oldest = minor.OldestKubelet()
		}
	}
	return strictest, oldest
}

// nodesCell counts nodes, and marks the count if some are behind.
func nodesCell(set nodes.Set, behind func(*nodes.Group) bool) (string, style) {
	count := strconv.Itoa(set.Count())
	switch {
	case len(set) == 0:
		return ". ", plain
	case slices.ContainsFunc(set.NotExemptFrom(rules.KubeletSkew.Name), behind):
		return count + "!", red
	case slices.ContainsFunc(set, behind):
		return count + "*", yellow
	default:
		return count + " ", plain
	}
}

// targetCell draws one column's part of the bar [=====] under the kubelets that a target accepts.
func targetCell(c column, target release.Version) (string, style) {
	if !c.within(target) {
		return "", plain
	}
	bar := []byte(strings.Repeat("=", cellWidth))
	if c.first == target.Minor().OldestKubelet() {
		copy(bar, " [")
	}
	if c.last == target.Minor().Kubernetes() {
		bar[cellWidth-1] = ']'
	}
	return string(bar), green
}

func chartRow(p page, name, remark string, columns []column, cell func(column) (string, style)) string {
	var row strings.Builder
	fmt.Fprintf(&row, "%-*s", labelWidth, shorten(text.Line(name), labelWidth-len(remark))+remark)
	for _, c := range columns {
		content, style := cell(c)
		fmt.Fprintf(&row, "%*s%s", max(cellWidth-len(content), 0), "", p.paint(style, content))
	}
	return strings.TrimRight(row.String(), " ")
}

// shorten keeps both ends of a name, since those of like pools differ at the end.
func shorten(name string, width int) string {
	if len(name) <= width {
		return name
	}
	tail := (width - len("...")) / 2
	return text.Clip(name, width-tail) + strings.ToValidUTF8(name[len(name)-tail:], "")
}

type row struct {
	name   string
	remark string
	nodes  nodes.Set
}

func rowsOf(snapshot *cluster.Snapshot) []row {
	var rows []row
	byPool := snapshot.Nodes.ByPool()
	for _, pool := range snapshot.Pools {
		r := row{name: pool.Name, nodes: byPool[pool.Name]}
		if pool.Paused {
			r.remark = " (paused)"
		}
		if len(r.nodes) > 0 || snapshot.Coverage(nodes.PoolKind.Resource).Extent <= kind.Partial {
			rows = append(rows, r)
		}
	}
	placed := func(placement nodes.Placement) nodes.Set {
		return snapshot.Nodes.Where(func(g *nodes.Group) bool { return g.Placement == placement })
	}
	outsidePools := []row{
		{name: "(no pool)", nodes: snapshot.Nodes.Where((*nodes.Group).Unpooled)},
		{name: "(Windows)", nodes: placed(nodes.NeedsNoPool)},
		{name: "(pool not known)", nodes: placed(nodes.Undetermined)},
	}
	for _, r := range outsidePools {
		if len(r.nodes) > 0 {
			rows = append(rows, r)
		}
	}
	return rows
}

// columnsFor gives a column to each minor that a node runs or a target accepts.
// While there are too many, it joins the oldest neighbours that no target tells apart.
func columnsFor(set nodes.Set, targets []release.Version) []column {
	minors := map[release.Kubernetes]bool{}
	for _, group := range set {
		minors[group.Kubernetes] = true
	}
	for _, target := range targets {
		for k := target.Minor().OldestKubelet(); k <= target.Minor().Kubernetes(); k++ {
			minors[k] = true
		}
	}
	var columns []column
	for _, k := range slices.Sorted(maps.Keys(minors)) {
		columns = append(columns, column{first: k, last: k})
	}
	for i := 0; len(columns) > maxColumns && i+1 < len(columns); {
		a := columns[i]
		b := columns[i+1]
		toldApart := slices.ContainsFunc(targets, func(t release.Version) bool { return a.within(t) != b.within(t) })
		if a.first == 0 || toldApart {
			i++
			continue
		}
		columns = slices.Replace(columns, i, i+2, column{first: a.first, last: b.last})
	}
	return columns
}
