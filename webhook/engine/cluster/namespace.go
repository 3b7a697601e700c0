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
	// platformPrefix starts the names of the platform's namespaces, and of many add-ons' too.
	platformPrefix = "openshift-"
	// versionNamespace is the one namespace of the platform that no cluster operator names as its own.
	versionNamespace = "openshift-cluster-version"
)

// NamespaceKind is the namespaces, for their labels. One that is being deleted trims to nil.
var NamespaceKind = kind.Declare(kind.Resource{
	GVR:     corev1.SchemeGroupVersion.WithResource("namespaces"),
	Kind:    "Namespace",
	Refresh: kind.WatchOnly,
	Fields:  kind.Fields{"metadata": kind.FieldSet("labels", "deletionTimestamp")},
	Dump:    kind.DumpHints{ShortName: "ns"},
}, namespaceOf)

type namespace struct {
	name string
	// labels lack the one that repeats the name, so that most namespaces can share them.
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

func (n *namespace) isSelectedBy(selector labels.Selector) bool {
	set := n.labels.Value().Set()
	set[corev1.LabelMetadataName] = n.name
	return selector.Matches(set)
}

// isPlatform reports whether a namespace is the platform's. It goes by the name only if no operator names any as its own.
func (o *Operators) isPlatform(namespace string) bool {
	if len(o.namespaces) == 0 {
		return strings.HasPrefix(namespace, platformPrefix)
	}
	return o.namespaces.Has(namespace) || namespace == versionNamespace
}
