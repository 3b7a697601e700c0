package cluster

import (
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	// platformPrefix is the prefix of OpenShift's own namespaces. Many OLM operators also use it.
	platformPrefix = "openshift-"
	// versionNamespace is the only platform namespace that no ClusterOperator lists in its relatedObjects.
	versionNamespace = "openshift-cluster-version"
)

// NamespaceKind declares the Namespace resource, which is read for its labels. A namespace that is being deleted is
// trimmed to nil.
var NamespaceKind = kind.Declare(kind.Resource{
	GVR:     corev1.SchemeGroupVersion.WithResource("namespaces"),
	Kind:    "Namespace",
	Refresh: kind.WatchOnly,
	Fields:  kind.Fields{"metadata": kind.FieldSet("labels", "deletionTimestamp")},
	Dump:    kind.DumpHints{ShortName: "ns"},
}, namespaceOf)

type namespace struct {
	name string
	// labels omits the label that repeats the namespace's name, so that most namespaces can share one copy in memory.
	labels unique.Handle[kind.PackedLabels]
}

func namespaceOf(object *metav1.PartialObjectMetadata) *namespace {
	if object.DeletionTimestamp != nil {
		return nil
	}
	shared := labels.Merge(object.Labels, nil)
	delete(shared, corev1.LabelMetadataName)
	return &namespace{name: object.Name, labels: unique.Make(kind.PackLabels(shared))}
}

func (n *namespace) label(key string) (value string, found bool) {
	if key == corev1.LabelMetadataName {
		return n.name, true
	}
	return n.labels.Value().Lookup(key)
}

// isPlatform reports whether a namespace belongs to OpenShift itself. It uses the namespaces that ClusterOperators list
// in their relatedObjects. If they list none, it uses the prefix of the name.
func (o *Operators) isPlatform(namespace string) bool {
	if len(o.namespaces) == 0 {
		return strings.HasPrefix(namespace, platformPrefix)
	}
	return o.namespaces.Has(namespace) || namespace == versionNamespace
}
