package route

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// maxShownBytes bounds a value from a graph in an error.
const maxShownBytes = 100

// Graph is the releases of one channel, and the updates between them.
type Graph struct {
	Channel string
	// Origin is the file or the address that it came from.
	Origin string

	// releases are by their version.
	releases map[string]Release
	// updates has the risks of the update from one version to another. A recommended one has none.
	updates map[string]map[string][]Risk
}

// answer is what an update service sends. It does not name its channel.
type answer struct {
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
	Risks []Risk `json:"risks"`
}

// Parse reads an update service's answer for a channel.
func Parse(channel, origin string, data []byte) (*Graph, error) {
	g := &Graph{Channel: channel, Origin: origin, releases: map[string]Release{}, updates: map[string]map[string][]Risk{}}
	if err := g.read(data); err != nil {
		return nil, fmt.Errorf("%s is not a valid update graph: %w", origin, err)
	}
	return g, nil
}

func (g *Graph) read(data []byte) error {
	var a answer
	if err := json.Unmarshal(data, &a); err != nil {
		return err
	}
	if a.Nodes == nil || a.Edges == nil {
		return errors.New(`it lacks "nodes" or "edges"`)
	}
	for i, node := range a.Nodes {
		if err := g.addRelease(node.Version, node.Payload); err != nil {
			return fmt.Errorf("node %d: %w", i, err)
		}
	}
	for i, edge := range a.Edges {
		if len(edge) != 2 {
			return fmt.Errorf("edge %d is not a pair of indexes", i)
		}
		if min(edge[0], edge[1]) < 0 || max(edge[0], edge[1]) >= len(a.Nodes) {
			return fmt.Errorf("edge %d, %v, is out of range: there are %s", i, edge, text.Count(len(a.Nodes), "node"))
		}
		g.updates[a.Nodes[edge[0]].Version][a.Nodes[edge[1]].Version] = nil
	}
	// These come last, since an update that is in both lists is conditional.
	for i, group := range a.ConditionalEdges {
		if err := g.addConditional(group); err != nil {
			return fmt.Errorf("entry %d of conditionalEdges: %w", i, err)
		}
	}
	return nil
}

func (g *Graph) addRelease(name, image string) error {
	version, err := release.Parse(name)
	switch {
	case err != nil:
		return fmt.Errorf("%q is not a version", text.Clip(name, maxShownBytes))
	case image == "" || strings.HasPrefix(image, "-"):
		return fmt.Errorf("the payload of %s is not an image", name)
	case g.updates[name] != nil:
		return fmt.Errorf("%s is listed twice", name)
	}
	g.releases[name] = Release{Version: version, Image: image}
	g.updates[name] = map[string][]Risk{}
	return nil
}

func (g *Graph) addConditional(group conditionalEdges) error {
	var risks []Risk
	for _, risk := range group.Risks {
		if risk.Name == "" {
			return errors.New("a risk has no name")
		}
		risks = withRisk(risks, risk)
	}
	if len(risks) == 0 {
		return errors.New("it has no risks")
	}
	for _, edge := range group.Edges {
		if g.updates[edge.From] == nil || g.updates[edge.To] == nil {
			return fmt.Errorf("the edge from %q to %q is out of range: one of them is not among the nodes",
				text.Clip(edge.From, maxShownBytes), text.Clip(edge.To, maxShownBytes))
		}
		all := risks
		for _, earlier := range g.updates[edge.From][edge.To] {
			all = withRisk(all, earlier)
		}
		g.updates[edge.From][edge.To] = all
	}
	return nil
}
