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
	// RolePrefix is the prefix of the labels that assign roles to a node.
	RolePrefix = "node-role.kubernetes.io/"

	mcoPrefix        = "machineconfiguration.openshift.io/"
	autoscalerDelete = "ToBeDeletedByClusterAutoscaler"
)

// NodeKind declares the Node resource.
var NodeKind = kind.Declare(kind.Resource{
	GVR:      corev1.SchemeGroupVersion.WithResource("nodes"),
	Kind:     "Node",
	Required: true,
	Fields: kind.Fields{
		"metadata": kind.FieldSet("labels", "creationTimestamp", "deletionTimestamp").And(kind.Fields{"annotations": mcoAnnotations.And(maintainerAnnotations())}),
		"spec":     kind.FieldSet("unschedulable", "taints"),
		"status": {
			"conditions":  kind.FieldSet("type", "status", "lastTransitionTime"),
			"allocatable": nil,
			"nodeInfo":    kind.FieldSet("kubeletVersion", "osImage", "architecture"),
		},
	},
	Dump: kind.DumpHints{
		Insights:         "node",
		IdentifyingField: []string{"status", "nodeInfo"},
		LastField:        []string{"status", "nodeInfo", "osImage"},
	},
}, nodeOf)

// mcoAnnotations are the annotations that the MCO uses to coordinate the update of a node.
var mcoAnnotations = kind.FieldSet(
	mcoPrefix+"state", mcoPrefix+"reason",
	mcoPrefix+"currentConfig", mcoPrefix+"desiredConfig",
	mcoPrefix+"currentImage", mcoPrefix+"desiredImage",
	mcoPrefix+"lastAppliedDrain", mcoPrefix+"desiredDrain",
)

// renderedConfig matches the name of a rendered MachineConfig, and captures the name of its pool.
var renderedConfig = regexp.MustCompile(`^rendered-(.+)-[0-9a-f]+$`)

// OS is a node's operating system, which determines how its kubelet is updated.
type OS int

// These are the operating systems that the guard distinguishes.
const (
	CoreOS  OS = iota // The MCO updates the kubelet. Unrecognized systems are treated as CoreOS.
	RHEL              // An admin updates the kubelet by running an Ansible playbook.
	Windows           // The Windows Machine Config Operator updates the kubelet.
)

// activity is what the MCO is currently doing with a node.
type activity int

const (
	idle activity = iota
	joining
	updating
	failing // The node's update has failed.
	drifted // The node is Degraded with no update pending, for example because a managed file was edited.
)

// Node holds the parts of a node that the rules read. It excludes everything that a kubelet heartbeat changes.
type Node struct {
	name    string
	labels  map[string]string
	kubelet string
	os      OS
	osImage string
	// architecture is empty if the node does not report one.
	architecture string
	// taints holds the result of schedulingTaints.
	taints []corev1.Taint
	// allocatable is empty if the node does not report it.
	allocatable Resources
	activity    activity
	phase       Phase
	// config is the name of the rendered config that the node runs. It is empty while the node is joining.
	config string
	// desiredConfig is the name of the rendered config that the MCO has told the node to apply.
	desiredConfig string
	// behind is true if the node's desired config or image differs from its current one.
	behind bool
	// configPool is the pool whose rendered config the node runs. It is empty if the pool is unknown.
	configPool string
	// drainedLate is true if the node is Degraded for a drain that timed out and has since finished.
	drainedLate bool
	// maintainer is the operator that is working on the node, if any. poolPausedBy is set if an operator that is
	// working on the node also pauses the node's pool.
	maintainer   string
	poolPausedBy string

	cordoned bool
	// notReady is true if the MCO considers the node not ready. See unready for the conditions that it checks.
	notReady bool
	// kubeletDown is true if the Ready condition is not True.
	kubeletDown bool
	// leaving is true if the node is being scaled down or deleted.
	leaving bool
	deleted bool

	// Each of these times is zero if the node does not report it.
	cordonedSince    time.Time
	notReadySince    time.Time
	kubeletDownSince time.Time
	leavingSince     time.Time
	created          time.Time
}

func nodeOf(node *corev1.Node) Node {
	n := Node{
		name:          node.Name,
		labels:        interned(node.Labels),
		kubelet:       node.Status.NodeInfo.KubeletVersion,
		os:            osOf(node),
		osImage:       unique.Make(node.Status.NodeInfo.OSImage).Value(),
		architecture:  cmp.Or(node.Status.NodeInfo.Architecture, node.Labels[corev1.LabelArchStable]),
		taints:        schedulingTaints(node),
		allocatable:   ResourcesOf(node.Status.Allocatable),
		activity:      activityOf(node),
		config:        unique.Make(node.Annotations[mcoPrefix+"currentConfig"]).Value(),
		desiredConfig: unique.Make(node.Annotations[mcoPrefix+"desiredConfig"]).Value(),
		behind:        isBehind(node),
		cordoned:      node.Spec.Unschedulable,
		created:       node.CreationTimestamp.UTC(),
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
	n.drainedLate = n.activity == failing && n.phase != Draining && strings.Contains(node.Annotations[mcoPrefix+"reason"], "failed to drain")
	n.maintainer, n.poolPausedBy = maintainersOf(node)
	return n
}

// hasFailed reports whether the node is Degraded for a cause that is not known to be over.
func (n Node) hasFailed() bool {
	return (n.activity == failing && !n.drainedLate) || n.activity == drifted
}

// HasLabel reports whether the node has a label with the given key.
func (n Node) HasLabel(key string) bool { return labels.Set(n.labels).Has(key) }

func (n Node) isControlPlane() bool {
	return n.HasLabel(RolePrefix+"master") || n.HasLabel(RolePrefix+"control-plane")
}

// interned returns a copy of the labels that shares its strings with other nodes. This saves memory, because most
// labels are the same on every node.
func interned(labels map[string]string) map[string]string {
	shared := make(map[string]string, len(labels))
	for key, value := range labels {
		shared[unique.Make(key).Value()] = unique.Make(value).Value()
	}
	return shared
}

// unready reports whether a condition makes the MCO consider a node not ready. The MCO ignores memory pressure and PID
// pressure.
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
	// The os_id label cannot be used here, because from 4.19 its value is rhel on both RHEL and CoreOS.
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
