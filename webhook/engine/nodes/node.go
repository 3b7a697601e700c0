package nodes

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	// RolePrefix starts the label that gives a node a role.
	RolePrefix = "node-role.kubernetes.io/"

	mcoPrefix        = "machineconfiguration.openshift.io/"
	autoscalerDelete = "ToBeDeletedByClusterAutoscaler"
)

// NodeKind is the nodes.
var NodeKind = kind.Declare(kind.Resource{
	GVR:      corev1.SchemeGroupVersion.WithResource("nodes"),
	Kind:     "Node",
	Required: true,
	Fields: kind.Fields{
		"metadata": kind.FieldSet("labels", "creationTimestamp", "deletionTimestamp").And(kind.Fields{"annotations": mcoAnnotations}),
		"spec":     kind.FieldSet("unschedulable", "taints"),
		"status": {
			"conditions": kind.FieldSet("type", "status", "lastTransitionTime"),
			"nodeInfo":   kind.FieldSet("kubeletVersion", "osImage", "architecture"),
		},
	},
	Dump: kind.DumpHints{
		Insights:         "node",
		IdentifyingField: []string{"status", "nodeInfo"},
		LastField:        []string{"status", "nodeInfo", "osImage"},
		Bulky:            true,
	},
}, nodeOf)

// mcoAnnotations are those by which the machine-config operator steers a node.
var mcoAnnotations = kind.FieldSet(
	mcoPrefix+"state",
	mcoPrefix+"currentConfig", mcoPrefix+"desiredConfig",
	mcoPrefix+"currentImage", mcoPrefix+"desiredImage",
	mcoPrefix+"lastAppliedDrain", mcoPrefix+"desiredDrain",
)

// renderedConfig matches the name of a rendered MachineConfig, and captures its pool.
var renderedConfig = regexp.MustCompile(`^rendered-(.+)-[0-9a-f]+$`)

// OS tells who updates a node's kubelet.
type OS int

// The operating systems of nodes.
const (
	CoreOS  OS = iota // its pool does; also any system not known to be one of the others
	RHEL              // an admin does, with a playbook
	Windows           // the Windows machine-config operator does
)

// activity is what the machine-config operator is doing with a node.
type activity int

const (
	idle activity = iota
	joining
	updating
	failing // its update has failed
	drifted // it is Degraded with no update to make, as when a managed file was edited
)

// Node is what the rules read of a node. It holds nothing that a heartbeat changes.
type Node struct {
	name    string
	labels  map[string]string
	kubelet string
	os      OS
	// architecture is empty if the node does not say.
	architecture string
	// taints are only those that keep pods off the node, and do not follow from its state.
	taints   []corev1.Taint
	activity activity
	phase    Phase
	// config is the rendered config that the node runs. It is empty while the node is joining.
	config string
	// behind is set if the operator has asked the node for another config or image.
	behind bool
	// configPool is the pool whose rendered config the node runs, if that can be told.
	configPool string

	cordoned bool
	// notReady is the machine-config operator's test, which looks at three conditions.
	notReady bool
	// kubeletDown is the condition Ready alone.
	kubeletDown bool
	// leaving is set if the node is being scaled down, or deleted.
	leaving bool
	deleted bool

	// Each time is zero if the node does not show it.
	cordonedSince    time.Time
	notReadySince    time.Time
	kubeletDownSince time.Time
	leavingSince     time.Time
	created          time.Time
}

func nodeOf(node *corev1.Node) Node {
	n := Node{
		name:         node.Name,
		labels:       interned(node.Labels),
		kubelet:      node.Status.NodeInfo.KubeletVersion,
		os:           osOf(node),
		architecture: cmp.Or(node.Status.NodeInfo.Architecture, node.Labels[corev1.LabelArchStable]),
		taints:       barriersOf(node),
		activity:     activityOf(node),
		config:       unique.Make(node.Annotations[mcoPrefix+"currentConfig"]).Value(),
		behind:       isBehind(node),
		cordoned:     node.Spec.Unschedulable,
		created:      node.CreationTimestamp.UTC(),
	}
	if match := renderedConfig.FindStringSubmatch(n.config); match != nil {
		n.configPool = unique.Make(match[1]).Value()
	}
	for _, c := range node.Status.Conditions {
		since := c.LastTransitionTime.UTC()
		if unready(c) && (!n.notReady || since.Before(n.notReadySince)) {
			n.notReady = true
			n.notReadySince = since
		}
		if unready(c) && c.Type == corev1.NodeReady {
			n.kubeletDown = true
			n.kubeletDownSince = since
		}
	}
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeUnschedulable && taint.TimeAdded != nil {
			n.cordonedSince = taint.TimeAdded.UTC()
		} else if taint.Key == autoscalerDelete {
			n.leaving = true
			if seconds, err := strconv.ParseInt(taint.Value, 10, 64); err == nil {
				n.leavingSince = time.Unix(seconds, 0).UTC()
			}
		}
	}
	if node.DeletionTimestamp != nil {
		n.leaving = true
		n.deleted = true
		n.leavingSince = node.DeletionTimestamp.UTC()
	}
	n.phase = phaseOf(node, &n)
	return n
}

// HasLabel reports whether the node has a label with that key.
func (n Node) HasLabel(key string) bool { return labels.Set(n.labels).Has(key) }

func (n Node) isControlPlane() bool {
	return n.HasLabel(RolePrefix+"master") || n.HasLabel(RolePrefix+"control-plane")
}

// interned copies labels so that nodes share their text, nearly all of which is the same on every node.
func interned(labels map[string]string) map[string]string {
	shared := make(map[string]string, len(labels))
	for key, value := range labels {
		shared[unique.Make(key).Value()] = unique.Make(value).Value()
	}
	return shared
}

// unready is the machine-config operator's test, which ignores memory and PID pressure.
func unready(c corev1.NodeCondition) bool {
	switch c.Type {
	case corev1.NodeReady:
		return c.Status != corev1.ConditionTrue
	case corev1.NodeDiskPressure, corev1.NodeNetworkUnavailable:
		return c.Status != corev1.ConditionFalse
	default:
		return false
	}
}

func osOf(node *corev1.Node) OS {
	// The os_id label cannot tell RHEL from CoreOS: from 4.19 both say rhel.
	image := node.Status.NodeInfo.OSImage
	switch {
	case node.Labels[corev1.LabelOSStable] == "windows":
		return Windows
	case strings.HasPrefix(image, "Red Hat Enterprise Linux") && !strings.Contains(image, "CoreOS"):
		return RHEL
	default:
		return CoreOS
	}
}

func isBehind(node *corev1.Node) bool {
	mco := func(key string) string { return node.Annotations[mcoPrefix+key] }
	return mco("currentConfig") != mco("desiredConfig") || mco("currentImage") != mco("desiredImage")
}

func activityOf(node *corev1.Node) activity {
	mco := func(key string) string { return node.Annotations[mcoPrefix+key] }
	state := mco("state")
	drain := mco("desiredDrain")
	failed := state == "Degraded" || state == "Unreconcilable"
	behind := isBehind(node)
	drained := strings.HasPrefix(drain, "drain-")
	beingUncordoned := strings.HasPrefix(drain, "uncordon-") && drain != mco("lastAppliedDrain")
	switch {
	case failed && behind:
		return failing
	case failed:
		return drifted
	case state == "Working", behind, drained, beingUncordoned:
		return updating
	case state == "" && mco("currentConfig") == "" && !node.Spec.Unschedulable:
		return joining
	default:
		return idle
	}
}
