package cluster

import (
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

const (
	mcoPrefix        = "machineconfiguration.openshift.io/"
	autoscalerDelete = "ToBeDeletedByClusterAutoscaler"

	// blipPeriod is how long a node may be not ready before it is taken to be down.
	blipPeriod = 10 * time.Minute
	// rebootPeriod is the same for a node that is being updated or is joining.
	rebootPeriod = time.Hour
)

// OS tells who updates a node's kubelet.
type OS int

// The operating systems of nodes.
const (
	CoreOS  OS = iota // its pool does; also any system not known to be one of the others
	RHEL              // an admin does, with a playbook
	Windows           // the Windows machine-config operator does
)

// Health tells whether a node holds up its pool.
type Health int

// The states of a node. All but the first are stuck.
const (
	Available    Health = iota // or unavailable for a reason that will clear by itself
	Blip                       // not ready, but only for the last few minutes
	Cordoned                   // by someone other than the operator
	Down                       // not ready
	FailedUpdate               // the operator gave up on it and left it cordoned or not ready
)

// activity is what is being done to a node.
type activity int

const (
	idle activity = iota
	joining
	updating
	failing
	leaving
)

// Node is what the rules read of a node. It holds nothing that a heartbeat changes.
type Node struct {
	name          string
	labels        map[string]string
	kubelet       string
	os            OS
	activity      activity
	cordoned      bool
	notReady      bool
	notReadySince time.Time
	// configPool is the pool whose rendered config the node runs, if that can be told.
	configPool string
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
	}
	if match := renderedConfig.FindStringSubmatch(node.Annotations[mcoPrefix+"currentConfig"]); match != nil {
		n.configPool = unique.Make(match[1]).Value()
	}
	for _, c := range node.Status.Conditions {
		if since := c.LastTransitionTime.UTC(); unready(c) && (!n.notReady || since.Before(n.notReadySince)) {
			n.notReady, n.notReadySince = true, since
		}
	}
	return n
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
	for _, taint := range node.Spec.Taints {
		if taint.Key == autoscalerDelete {
			return leaving
		}
	}
	mco := func(key string) string { return node.Annotations[mcoPrefix+key] }
	state, drain := mco("state"), mco("desiredDrain")
	switch {
	case node.DeletionTimestamp != nil:
		return leaving
	case state == "Degraded" || state == "Unreconcilable":
		return failing
	case state == "Working",
		mco("currentConfig") != mco("desiredConfig"),
		mco("currentImage") != mco("desiredImage"),
		strings.HasPrefix(drain, "drain-"),
		strings.HasPrefix(drain, "uncordon-") && drain != mco("lastAppliedDrain"):
		return updating
	case state == "" && mco("currentConfig") == "" && !node.Spec.Unschedulable:
		return joining
	default:
		return idle
	}
}

// health returns the node's health at now, and the time at which that changes by itself, if it will.
func (n Node) health(now time.Time) (Health, time.Time) {
	downAfter := func(period time.Duration, meanwhile Health) (Health, time.Time) {
		if deadline := n.notReadySince.Add(period); now.Before(deadline) {
			return meanwhile, deadline
		}
		return Down, time.Time{}
	}
	busy := n.activity == updating || n.activity == joining
	switch {
	case n.activity == leaving, !n.notReady && (busy || !n.cordoned):
		return Available, time.Time{}
	case busy:
		return downAfter(rebootPeriod, Available)
	case n.activity == failing:
		return FailedUpdate, time.Time{}
	case n.cordoned && n.notReady: // Uncordoning it would not be enough.
		return Down, time.Time{}
	case n.cordoned:
		return Cordoned, time.Time{}
	default:
		return downAfter(blipPeriod, Blip)
	}
}
