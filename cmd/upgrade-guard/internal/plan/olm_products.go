package plan

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// virtualizationPackage is the OLM package of OpenShift Virtualization.
const virtualizationPackage = "kubevirt-hyperconverged"

// product holds what Red Hat's documentation says about updating one OLM operator.
type product struct {
	// pkg is the name of the OLM package, which is spec.name in a Subscription.
	pkg  string
	name string
	// followsPlatform is set if the operator has a version for each minor version of OpenShift, and is updated after each minor update.
	followsPlatform bool
	// needsLastPatch is set if a pending patch update of the operator must be installed before the next hop.
	needsLastPatch bool
	// major is set if the version for OpenShift 4.y is not 4.y, but major.y.
	major int
	// manages lists the packages whose Subscriptions the operator updates. The plan leaves those alone.
	manages []string
	// advice is added to the step that updates the operator. pauseAdvice is a step before the first hop with a paused pool.
	advice      string
	pauseAdvice string
	// resumeAdvice undoes pauseAdvice. It is a step once no pool is paused, and part of the way to back out.
	resumeAdvice string
}

// products is in the order of updating. An operator that is not listed is updated only when its declared limit requires it.
var products = []product{
	{pkg: "odf-operator", name: "OpenShift Data Foundation", followsPlatform: true, manages: []string{
		"cephcsi-operator", "mcg-operator", "ocs-client-operator", "ocs-operator", "odf-csi-addons-operator", "odf-dependencies",
		"odf-external-snapshotter-operator", "odf-prometheus-operator", "recipe", "rook-ceph-operator",
	}},
	{pkg: "local-storage-operator", name: "the Local Storage Operator", followsPlatform: true},
	{pkg: "lvms-operator", name: "LVM Storage", followsPlatform: true},
	{pkg: "sriov-network-operator", name: "the SR-IOV Network Operator", followsPlatform: true, advice: "The operator may drain and reboot the nodes that it configures."},
	{pkg: "kubernetes-nmstate-operator", name: "the Kubernetes NMState Operator", followsPlatform: true},
	{pkg: "metallb-operator", name: "the MetalLB Operator", followsPlatform: true},
	{pkg: "ptp-operator", name: "the PTP Operator", followsPlatform: true},
	{pkg: "nfd", name: "the Node Feature Discovery Operator", followsPlatform: true},
	{pkg: virtualizationPackage, name: "OpenShift Virtualization", followsPlatform: true, needsLastPatch: true, advice: "Install every patch update of that version before you continue."},
	{
		pkg: "windows-machine-config-operator", name: "the Windows Machine Config Operator", followsPlatform: true, major: 10,
		advice: "The operator will drain and reboot the Windows nodes.",
		pauseAdvice: "Pausing a MachineConfigPool does not pause Windows nodes. To update them only once, follow Red Hat's Control Plane Only procedure: " +
			"uninstall only the Windows Machine Config Operator now, skip its steps below, and install it again when you unpause the pools.",
		resumeAdvice: "If you uninstalled the Windows Machine Config Operator, install it again. The operator will drain and reboot the Windows nodes.",
	},
	{pkg: "advanced-cluster-management", name: "Advanced Cluster Management", manages: []string{"multicluster-engine"}, advice: "Do not skip a release of the operator."},
}

// productOf returns the row of a package in products. For any other package, it returns only a name.
func productOf(pkg string) product {
	if i := productIndex(pkg); i < len(products) {
		return products[i]
	}
	return product{name: "OLM operator " + text.Short(pkg)}
}

// productIndex returns the position of a package in products. Packages that are not listed come last.
func productIndex(pkg string) int {
	if i := slices.IndexFunc(products, func(p product) bool { return p.pkg == pkg }); i >= 0 {
		return i
	}
	return len(products)
}

// versionInName finds X.Y in the name of a ClusterServiceVersion, such as odf-operator.v4.16.3 or nfd.4.16.0-202407.
var versionInName = regexp.MustCompile(`\.v?(\d+\.\d+)\.`)

// platformOf returns the minor version of OpenShift that a ClusterServiceVersion is for. It reports false for a build
// with version numbers of its own, such as a community build with the same package name.
func (p *product) platformOf(csv string) (release.Minor, bool) {
	match := versionInName.FindStringSubmatch(csv)
	if match == nil {
		return release.Minor{}, false
	}
	minor, err := release.ParseMinor(match[1])
	if p.major != 0 && minor.X == p.major {
		minor.X = 4
	}
	return minor, err == nil && minor.IsKnown()
}

// versionFor returns the X.Y of the operator for a minor version of OpenShift, or an empty string if it is not known.
func (p *product) versionFor(platform release.Minor) string {
	switch {
	case p.major == 0:
		return platform.String()
	case platform.X == 4:
		return fmt.Sprintf("%d.%d", p.major, platform.Y)
	default:
		return ""
	}
}
