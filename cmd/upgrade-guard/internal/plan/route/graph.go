package route

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// maxShownBytes is the maximum length of a value from a graph that is quoted in an error.
const maxShownBytes = 100

// Graph holds the releases of one channel and the updates between them.
type Graph struct {
	Channel string
	// Origin is the file or URL that the graph was read from.
	Origin string

	// nodes are in the same order as in the JSON document. nodeOf maps a version to its index in nodes.
	nodes  []node
	nodeOf map[string]int
}

// node is a release and the updates that start from it.
type node struct {
	Release
	edges []edge
}

// edge is an update. A recommended update has no risks.
type edge struct {
	to    *Release
	risks []Risk
}

// endpoints holds the indexes of the two nodes that an edge connects.
type endpoints struct{ from, to int }

// graphJSON is the response of an update service. It does not include the name of the channel.
type graphJSON struct {
	Nodes []struct {
		Version string `json:"version"`
		Payload string `json:"payload"`
	} `json:"nodes"`
	// Edges are pairs of indexes into Nodes.
	Edges            [][]int            `json:"edges"`
	ConditionalEdges []conditionalEdges `json:"conditionalEdges"`
}

// conditionalEdges are updates that have the same risks.
type conditionalEdges struct {
	Edges []struct {
		From string `json:"from"`
		To   string `json:"to"`
	} `json:"edges"`
	Risks []configv1.ConditionalUpdateRisk `json:"risks"`
}

// Parse parses the response of an update service for one channel.
func Parse(channel, origin string, data []byte) (*Graph, error) {
	g := &Graph{Channel: channel, Origin: origin, nodeOf: map[string]int{}}
	if err := g.read(data); err != nil {
		return nil, fmt.Errorf("%s is not a valid update graph: %w", origin, err)
	}
	return g, nil
}

func (g *Graph) read(data []byte) error {
	var a graphJSON
	if err := json.Unmarshal(data, &a); err != nil {
		return err
	}
	if a.Nodes == nil || a.Edges == nil {
		return errors.New(`the field "nodes" or "edges" is missing`)
	}
	for i, listed := range a.Nodes {
		if err := g.addRelease(listed.Version, listed.Payload); err != nil {
			return fmt.Errorf("node %d: %w", i, err)
		}
	}
	conditional := map[endpoints][]Risk{}
	for i, group := range a.ConditionalEdges {
		if err := g.addRisks(group, conditional); err != nil {
			return fmt.Errorf("entry %d of conditionalEdges: %w", i, err)
		}
	}
	for between, risks := range conditional {
		g.addEdge(between, risks)
	}
	for i, pair := range a.Edges {
		if len(pair) != 2 {
			return fmt.Errorf("edge %d is not a pair of indexes", i)
		}
		if min(pair[0], pair[1]) < 0 || max(pair[0], pair[1]) >= len(a.Nodes) {
			return fmt.Errorf("edge %d, %v, is out of range: there are %s", i, pair, text.Count(len(a.Nodes), "node"))
		}
		between := endpoints{from: pair[0], to: pair[1]}
		if conditional[between] == nil { // An update that is in both lists is conditional.
			g.addEdge(between, nil)
		}
	}
	return nil
}

func (g *Graph) addEdge(between endpoints, risks []Risk) {
	from := &g.nodes[between.from]
	from.edges = append(from.edges, edge{to: &g.nodes[between.to].Release, risks: risks})
}

// find returns the node for a version, and reports whether the graph contains that version.
func (g *Graph) find(version string) (node, bool) {
	i, found := g.nodeOf[version]
	if !found {
		return node{}, false
	}
	return g.nodes[i], true
}

func (g *Graph) contains(version release.Version) bool {
	_, found := g.nodeOf[version.String()]
	return found
}

// IsEmpty reports whether the graph has no releases. An update service returns such a graph for a channel that it does not know.
func (g *Graph) IsEmpty() bool { return len(g.nodes) == 0 }

func (g *Graph) addRelease(name, image string) error {
	version, err := release.Parse(name)
	_, repeated := g.nodeOf[name]
	switch {
	case err != nil:
		return fmt.Errorf("%q is not a version", text.Clip(name, maxShownBytes))
	case image == "" || strings.HasPrefix(image, "-"):
		return fmt.Errorf("the payload of %s is not an image", name)
	case repeated:
		return fmt.Errorf("%s is listed twice", name)
	}
	g.nodeOf[name] = len(g.nodes)
	g.nodes = append(g.nodes, node{Release: Release{Version: version, Image: image}})
	return nil
}

// addRisks adds a group's risks to those of each of its edges.
func (g *Graph) addRisks(group conditionalEdges, conditional map[endpoints][]Risk) error {
	var risks []Risk
	for _, risk := range group.Risks {
		if risk.Name == "" {
			return errors.New("a risk has no name")
		}
		risks = withRisk(risks, newRisk(risk))
	}
	if len(risks) == 0 {
		return errors.New("it has no risks")
	}
	for _, named := range group.Edges {
		from, hasFrom := g.nodeOf[named.From]
		to, hasTo := g.nodeOf[named.To]
		if !hasFrom || !hasTo {
			return fmt.Errorf("the edge from %q to %q is out of range: one of these versions is not listed in nodes",
				text.Clip(named.From, maxShownBytes), text.Clip(named.To, maxShownBytes))
		}
		between := endpoints{from: from, to: to}
		all := risks
		for _, earlier := range conditional[between] {
			all = withRisk(all, earlier)
		}
		conditional[between] = all
	}
	return nil
}
