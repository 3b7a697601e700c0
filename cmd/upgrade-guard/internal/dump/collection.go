package dump

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

const (
	versionKey = "ClusterVersion"
	maxNotes   = 10
)

// collection keeps one copy of each object: the newest.
type collection struct {
	entries        map[string]entry
	policies       []foundPolicy
	clusterObjects int
	heartbeat      time.Time
	notes          []string
}

type entry struct {
	file            string
	clusterID       string
	resourceVersion uint64
	// A node is trimmed at once, so that thousands fit. Other objects are few.
	node   *cluster.Node
	object client.Object
}

// conflictError says that the files are of more than one cluster.
type conflictError struct{ error }

func newCollection() *collection { return &collection{entries: map[string]entry{}} }

func (c *collection) add(kind string, object client.Object, file string) error {
	key := kind + " " + object.GetName()
	e := entry{file: file, object: object, resourceVersion: resourceVersionOf(object)}
	switch object := object.(type) {
	case *corev1.ConfigMap:
		_, labelled := object.Labels[cluster.SignatureLabel]
		if labelled && cmp.Or(object.Namespace, cluster.SignatureNamespace) == cluster.SignatureNamespace {
			// Each run of oc-mirror writes other signatures under the same name, so all copies count.
			c.entries[key+" "+strconv.Itoa(len(c.entries))] = e
		}
		return nil
	case *v1alpha1.UpgradePolicy:
		c.policies = append(c.policies, foundPolicy{UpgradePolicy: object, file: file})
		return nil
	case *corev1.Node:
		e.node, e.object = new(cluster.NodeOf(object)), nil
		for _, condition := range object.Status.Conditions {
			if condition.LastHeartbeatTime.After(c.heartbeat) {
				c.heartbeat = condition.LastHeartbeatTime.Time
			}
		}
	case *configv1.ClusterVersion:
		key, e.clusterID = versionKey, cmp.Or(string(object.Spec.ClusterID), string(object.UID))
	default:
		// These last as long as their cluster, unlike nodes and custom pools.
		if kind == "Infrastructure" || object.GetName() == cluster.MasterPool {
			e.clusterID = string(object.GetUID())
		}
	}
	c.clusterObjects++
	return c.keepNewest(key, e)
}

func (c *collection) keepNewest(key string, e entry) error {
	old, seen := c.entries[key]
	if old.clusterID != "" && e.clusterID != "" && old.clusterID != e.clusterID {
		return locatedError{conflictError{fmt.Errorf("%s and %s are dumps of two different clusters: %s has ID %s in one and %s in the other",
			old.file, e.file, key, old.clusterID, e.clusterID)}}
	}
	if e.resourceVersion < old.resourceVersion {
		e, old = old, e
	}
	c.entries[key] = e
	switch {
	case !seen || e.resourceVersion == old.resourceVersion && reflect.DeepEqual(e.node, old.node):
	case e.node != nil:
		c.note("the files show the cluster at more than one time, so a node that was deleted in between still counts; give one dump at a time")
	case key == versionKey && old.resourceVersion == 0:
		c.note("passed over the ClusterVersion manifest in " + old.file + "; to judge its target, give that with --to")
	}
	return nil
}

// resourceVersionOf is zero for a manifest, which so loses to a dump.
func resourceVersionOf(object client.Object) uint64 {
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return version
}

// isStored reports whether an object came from an API server.
func isStored(object client.Object) bool {
	return object.GetResourceVersion() != "" || object.GetUID() != "" || !object.GetCreationTimestamp().Time.IsZero()
}

func (c *collection) hasVersion() bool { return c.entries[versionKey].object != nil }

func (c *collection) note(note string) {
	if !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// passOver notes a file that may matter and was not read. Any number of files can be so.
func (c *collection) passOver(why string) {
	if len(c.notes) >= maxNotes {
		why = "more files"
	}
	c.note("passed over " + why)
}

func (c *collection) contents() (*Contents, error) {
	policy, err := c.choosePolicy()
	if err != nil {
		return nil, err
	}
	contents := &Contents{Policy: policy, Notes: c.notes, OfCluster: c.clusterObjects > 0, Heartbeat: c.heartbeat, Objects: cluster.Objects{
		MayBeMasked: true, WhyNoNodes: "the files hold no nodes", WhyNoPools: "the files hold no MachineConfigPools",
	}}
	machines := 0
	for _, key := range slices.Sorted(maps.Keys(c.entries)) {
		switch e := c.entries[key]; object := e.object.(type) {
		case nil:
			contents.Objects.Nodes = append(contents.Objects.Nodes, *e.node)
		case *configv1.ClusterVersion:
			contents.Version = object
		case *corev1.ConfigMap:
			contents.Signatures = append(contents.Signatures, *object)
		case *mcfgv1.MachineConfigPool:
			machines += int(object.Status.MachineCount)
			contents.Objects.Add(object)
		default:
			contents.Objects.Add(object)
		}
	}
	if nodes := len(contents.Objects.Nodes); nodes > 0 && nodes < machines {
		contents.WhySomeNodes = fmt.Sprintf("the pools count %d nodes, but the files hold only %d", machines, nodes)
	}
	return contents, nil
}
