package nodes

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
)

// compareWithControlPlane sets the fields of each Group that compare it with the control plane. A patch update does
// not change the minor version of the kubelet, so only this comparison shows that a node has missed a patch update.
func (idx *Index) compareWithControlPlane() {
	reference := idx.Nodes.InPool(MasterPool)
	if onTarget := reference.Where(func(g *Group) bool { return !g.OffTarget && !g.Joining }); len(onTarget) > 0 {
		reference = onTarget
	}
	if len(reference) == 0 {
		return
	}
	for _, g := range idx.Nodes {
		g.OtherBuild = g.OS == CoreOS && !slices.ContainsFunc(reference, g.mayHaveBuildOf)
		g.OlderKubelet = !slices.ContainsFunc(reference, func(other *Group) bool { return !g.hasOlderKubeletThan(other) })
	}
}

// mayHaveBuildOf reports whether nothing shows that two groups run different builds. The name of an OS build can
// differ between the architectures of one release.
func (g *Group) mayHaveBuildOf(other *Group) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	otherKubelet := g.Kubernetes != 0 && other.Kubernetes != 0 && g.Kubelet != other.Kubelet
	otherOS := differ(g.OSImage, other.OSImage) && !differ(g.Architecture, other.Architecture)
	return !otherKubelet && !otherOS
}

func (g *Group) hasOlderKubeletThan(other *Group) bool {
	own, err := version.ParseGeneric(g.Kubelet)
	if err != nil {
		return false
	}
	others, err := version.ParseGeneric(other.Kubelet)
	return err == nil && own.LessThan(others)
}
