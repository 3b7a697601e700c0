package dump

import (
	"cmp"
	"fmt"
	"maps"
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

// collection keeps one copy of each object: the newest.
type collection struct {
	entries map[string]entry
	// givenPolicy came in a file of its own, to be tried in place of the cluster's.
	givenPolicy    *v1alpha1.UpgradePolicy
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
	e := entry{file: file, object: object}
	e.resourceVersion, _ = strconv.ParseUint(object.GetResourceVersion(), 10, 64) // A manifest has none, and loses to a dump.
	switch object := object.(type) {
	case *corev1.ConfigMap:
		_, labelled := object.Labels[cluster.SignatureLabel]
		if labelled && cmp.Or(object.Namespace, cluster.SignatureNamespace) == cluster.SignatureNamespace {
			// Each run of oc-mirror writes other signatures under the same name, so all copies count.
			c.entries[key+" "+strconv.Itoa(len(c.entries))] = e
		}
		return nil
	case *v1alpha1.UpgradePolicy:
		return c.keepNewest(key, e)
	case *corev1.Node:
		e.node, e.object = new(cluster.NodeOf(object)), nil
		for _, condition := range object.Status.Conditions {
			if condition.LastHeartbeatTime.After(c.heartbeat) {
				c.heartbeat = condition.LastHeartbeatTime.Time
			}
		}
	case *configv1.ClusterVersion:
		key, e.clusterID = kind, cmp.Or(string(object.Spec.ClusterID), string(object.UID))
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
	old := c.entries[key]
	if old.clusterID != "" && e.clusterID != "" && old.clusterID != e.clusterID {
		return locatedError{conflictError{fmt.Errorf("%s and %s are dumps of two different clusters: %s has ID %s in one and %s in the other",
			old.file, e.file, key, old.clusterID, e.clusterID)}}
	}
	if e.resourceVersion >= old.resourceVersion {
		c.entries[key] = e
	}
	return nil
}

func (c *collection) hasVersion() bool { return c.entries["ClusterVersion"].object != nil }

func (c *collection) note(note string) {
	if len(c.notes) < maxNotes && !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

func (c *collection) contents() *Contents {
	contents := &Contents{OfCluster: c.clusterObjects > 0, Heartbeat: c.heartbeat, Objects: cluster.Objects{
		MayBeMasked: true, WhyNoNodes: "the files hold no nodes", WhyNoPools: "the files hold no MachineConfigPools",
	}}
	machines := 0
	for _, key := range slices.Sorted(maps.Keys(c.entries)) {
		switch e := c.entries[key]; object := e.object.(type) {
		case nil:
			contents.Objects.Nodes = append(contents.Objects.Nodes, *e.node)
		case *configv1.ClusterVersion:
			contents.Version = object
		case *v1alpha1.UpgradePolicy:
			contents.Policy = object
		case *corev1.ConfigMap:
			contents.Signatures = append(contents.Signatures, *object)
		case *mcfgv1.MachineConfigPool:
			machines += int(object.Status.MachineCount)
			contents.Objects.Add(object)
		default:
			contents.Objects.Add(object)
		}
	}
	contents.Policy, contents.Notes = cmp.Or(c.givenPolicy, contents.Policy), c.notes
	// Only a note: an autoscaler can make the two differ in a dump that is whole.
	if nodes := len(contents.Objects.Nodes); nodes > 0 && nodes < machines {
		contents.Notes = append(contents.Notes, fmt.Sprintf("the pools count %d nodes, but the files hold only %d; the others were not checked", machines, nodes))
	}
	return contents
}
