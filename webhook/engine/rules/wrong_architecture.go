package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// wrongArchitecture finds Linux nodes that cannot run the requested image, going by its tag or its signature.
// The cluster compares nothing, and an image that suits only the control plane halts the update half-way.
// It blocks a patch too, since the fault is in the request and not in the cluster.
var wrongArchitecture = Rule{
	Name:          "wrong-architecture",
	JudgesRequest: true,
	Exempts:       Nodes,
	phases:        update.Requested,
	targets:       singleArchitectureTargets,
	needs:         kinds{nodes.NodeKind.Resource},
	find:          findWrongArchitecture,
}

func findWrongArchitecture(in Input) []Finding {
	foreign := in.nodes.Where(func(g *nodes.Group) bool {
		return g.OS != nodes.Windows && g.Architecture != "" && g.Architecture != in.Architecture
	})
	if len(foreign) == 0 {
		return nil
	}
	var clauses []string
	for _, set := range foreign.Split(func(a, b *nodes.Group) bool { return a.Architecture == b.Architecture }) {
		clauses = append(clauses, set.Describe("")+agree(set, " is ", " are ")+set[0].Architecture)
	}
	consequence := "The update would start, and halt half-way when the platform's pods fail there."
	if slices.ContainsFunc(foreign, func(g *nodes.Group) bool { return g.ControlPlane }) {
		consequence = "The control plane could not even unpack it."
	}
	wanted := "multi"
	linux := in.nodes.Where(func(g *nodes.Group) bool { return g.OS != nodes.Windows })
	allHaveOneArchitecture := len(clauses) == 1 && foreign.Count() == linux.Count()
	if allHaveOneArchitecture {
		wanted = foreign[0].Architecture
	}
	return []Finding{{
		Certain: true,
		Message: fmt.Sprintf("the image is for %s, but %s. %s", in.Architecture, strings.Join(clauses, " and "), consequence),
		Fix:     Fix{{Text: "ask for the release's " + wanted + " image."}},
		Nodes:   foreign,
	}}
}
