package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The rule wrong-architecture finds Linux nodes that cannot run the requested image.
// The architecture of the image comes from its signature, or else from its tag. The cluster does not compare
// the architectures, so an image that suits only the control plane stops the update partway.
//
// An image or a node that states no architecture is ignored.
//
// Fields read:
//   - Node: the architecture, the operating system and the role labels
//   - ClusterVersion: spec.desiredUpdate.image
//   - The ConfigMaps that hold release signatures: binaryData
var wrongArchitecture = Rule{
	Name:          "wrong-architecture",
	JudgesRequest: true,
	Exempts:       Nodes,
	phases:        update.Requested,
	targets:       singleArchitectureTargets,
	needs:         kinds{nodes.NodeKind.Resource},
	find:          findWrongArchitecture,
}

// ArchitectureMismatch is the reason of wrong-architecture.
const ArchitectureMismatch Reason = "ArchitectureMismatch"

func findWrongArchitecture(in Input) []Finding {
	linux := in.nodes.Where(func(g *nodes.Group) bool { return g.OS != nodes.Windows })
	mismatched := linux.Where(func(g *nodes.Group) bool { return g.Architecture != "" && g.Architecture != in.Architecture })
	if len(mismatched) == 0 {
		return nil
	}
	byArchitecture := mismatched.Split(func(a, b *nodes.Group) bool { return a.Architecture == b.Architecture })
	needed := "multi-architecture"
	if len(byArchitecture) == 1 && mismatched.Count() == linux.Count() {
		needed = mismatched[0].Architecture
	}

	var clauses []string
	for _, set := range byArchitecture {
		clauses = append(clauses, set.Describe("")+agree(set, " is ", " are ")+set[0].Architecture)
	}
	consequence := "The update would start, and then stop when OpenShift's pods fail on those nodes."
	if slices.ContainsFunc(mismatched, func(g *nodes.Group) bool { return g.ControlPlane }) {
		consequence = "The control plane would not be able to unpack the image."
	}
	return []Finding{{
		Reason:  ArchitectureMismatch,
		Nodes:   mismatched,
		Certain: true,
		Message: fmt.Sprintf("The release image is for %s, but %s. %s", in.Architecture, strings.Join(clauses, " and "), consequence),
		Fix:     Fix{{Text: "Request the " + needed + " image of the release."}},
	}}
}
