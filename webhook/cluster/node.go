package cluster

import (
	"strconv"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	mcoPrefix        = "machineconfiguration.openshift.io/"
	autoscalerDelete = "ToBeDeletedByClusterAutoscaler"
)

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
	name     string
	labels   map[string]string
	kubelet  string
	os       OS
	activity activity
	// configPool is the pool whose rendered config the node runs, if that can be told.
	configPool string

	// notReady is the machine-config operator's test, and kubeletDown the condition Ready alone.
	// A leaving node is being deleted or scaled down.
	cordoned, notReady, kubeletDown, leaving, deleted bool
	// Each time is zero if the node does not show it.
	cordonedSince, notReadySince, kubeletDownSince, leavingSince, created time.Time
}

// NodeOf trims a node.
func NodeOf(node *corev1.Node) Node {
	n := Node{
		name:     node.Name,
		labels:   interned(node.Labels),
		kubelet:  node.Status.NodeInfo.KubeletVersion,
		os:       osOf(node),
		activity: activityOf(node),
		cordoned: node.Spec.Unschedulable,
		created:  node.CreationTimestamp.UTC(),
	}
	if match := renderedConfig.FindStringSubmatch(node.Annotations[mcoPrefix+"currentConfig"]); match != nil {
		n.configPool = unique.Make(match[1]).Value()
	}
	for _, c := range node.Status.Conditions {
		since := c.LastTransitionTime.UTC()
		if unready(c) && (!n.notReady || since.Before(n.notReadySince)) {
			n.notReady, n.notReadySince = true, since
		}
		if unready(c) && c.Type == corev1.NodeReady {
			n.kubeletDown, n.kubeletDownSince = true, since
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
		n.leaving, n.deleted, n.leavingSince = true, true, node.DeletionTimestamp.UTC()
	}
	return n
}

func (n Node) isControlPlane() bool {
	set := labels.Set(n.labels)
	return set.Has(RolePrefix+"master") || set.Has(RolePrefix+"control-plane")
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
	switch image := node.Status.NodeInfo.OSImage; {
	case node.Labels[corev1.LabelOSStable] == "windows":
		return Windows
	case strings.HasPrefix(image, "Red Hat Enterprise Linux") && !strings.Contains(image, "CoreOS"):
		return RHEL
	default:
		return CoreOS
	}
}

func activityOf(node *corev1.Node) activity {
	mco := func(key string) string { return node.Annotations[mcoPrefix+key] }
	state, drain := mco("state"), mco("desiredDrain")
	failed := state == "Degraded" || state == "Unreconcilable"
	behind := mco("currentConfig") != mco("desiredConfig") || mco("currentImage") != mco("desiredImage")
	switch {
	case failed && behind:
		return failing
	case failed:
		return drifted
	case state == "Working", behind, strings.HasPrefix(drain, "drain-"),
		strings.HasPrefix(drain, "uncordon-") && drain != mco("lastAppliedDrain"):
		return updating
	case state == "" && mco("currentConfig") == "" && !node.Spec.Unschedulable:
		return joining
	default:
		return idle
	}
}
