package cluster

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// SubscriptionKind declares OLM's Subscription resource. It leaves out spec.config, whose environment values can be secret.
var SubscriptionKind = kind.Declare(kind.Resource{
	GVR:        AddonKind.GVR.GroupVersion().WithResource("subscriptions"),
	Kind:       "Subscription",
	Namespaced: true,
	Optional:   true,
	Fields: kind.Fields{
		"spec": kind.FieldSet("name", "channel", "installPlanApproval", "source", "sourceNamespace"),
		"status": {
			"state":          nil,
			"installedCSV":   nil,
			"installPlanRef": kind.FieldSet("name"),
			"conditions":     kind.FieldSet("type", "status"),
		},
	},
	Dump: kind.DumpHints{ShortName: "sub"},
}, subscriptionOf)

// Subscription says where the updates of an OLM operator come from.
type Subscription struct {
	types.NamespacedName
	Package string
	// Channel is empty for the default channel of the package.
	Channel string
	Catalog types.NamespacedName
	// Manual is true if each InstallPlan needs approval.
	Manual bool
	// Installed is the name of the ClusterServiceVersion that is running.
	Installed string
	// PendingPlan is the name of the InstallPlan for an update that has not been installed yet.
	PendingPlan string
	// Failures lists the types of the conditions that say that OLM cannot update the operator.
	Failures []string
}

type subscription struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Name                string `json:"name"`
		Channel             string `json:"channel,omitempty"`
		InstallPlanApproval string `json:"installPlanApproval,omitempty"`
		Source              string `json:"source"`
		SourceNamespace     string `json:"sourceNamespace"`
	} `json:"spec"`
	Status struct {
		State          string `json:"state,omitempty"`
		InstalledCSV   string `json:"installedCSV,omitempty"`
		InstallPlanRef struct {
			Name string `json:"name,omitempty"`
		} `json:"installPlanRef"`
		Conditions []struct {
			Type   string                 `json:"type"`
			Status metav1.ConditionStatus `json:"status"`
		} `json:"conditions,omitempty"`
	} `json:"status"`
}

var subscriptionFailures = []string{"ResolutionFailed", "BundleUnpackFailed", "InstallPlanFailed"}

func subscriptionOf(s *subscription) Subscription {
	trimmed := Subscription{
		NamespacedName: kind.KeyOf(s),
		Package:        s.Spec.Name,
		Channel:        s.Spec.Channel,
		Catalog:        types.NamespacedName{Namespace: s.Spec.SourceNamespace, Name: s.Spec.Source},
		Manual:         s.Spec.InstallPlanApproval == "Manual",
		Installed:      s.Status.InstalledCSV,
	}
	if s.Status.State == "UpgradePending" {
		trimmed.PendingPlan = s.Status.InstallPlanRef.Name
	}
	for _, condition := range s.Status.Conditions {
		if condition.Status == metav1.ConditionTrue && slices.Contains(subscriptionFailures, condition.Type) {
			trimmed.Failures = append(trimmed.Failures, condition.Type)
		}
	}
	return trimmed
}

// catalogImageTemplate is the annotation that makes OLM change the image of a catalog when the cluster updates.
const catalogImageTemplate = "olm.catalogImageTemplate"

// CatalogKind declares OLM's CatalogSource resource.
var CatalogKind = kind.Declare(kind.Resource{
	GVR:        AddonKind.GVR.GroupVersion().WithResource("catalogsources"),
	Kind:       "CatalogSource",
	Namespaced: true,
	Optional:   true,
	Fields: kind.Fields{
		"metadata": {"annotations": kind.FieldSet(catalogImageTemplate, catalogManager)},
		"spec":     kind.FieldSet("image"),
		"status":   {"connectionState": kind.FieldSet("lastObservedState")},
	},
	Dump: kind.DumpHints{ShortName: "catsrc"},
}, catalogOf)

// Catalog is a source of OLM operators.
type Catalog struct {
	types.NamespacedName
	Image string
	// FollowsCluster is true if the cluster changes the image at each minor update.
	FollowsCluster bool
	// State is the state of OLM's connection to the catalog, such as READY.
	State string
}

type catalogSource struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Image string `json:"image,omitempty"`
	} `json:"spec"`
	Status struct {
		ConnectionState struct {
			LastObservedState string `json:"lastObservedState,omitempty"`
		} `json:"connectionState"`
	} `json:"status"`
}

func catalogOf(c *catalogSource) Catalog {
	return Catalog{
		NamespacedName: kind.KeyOf(c),
		Image:          c.Spec.Image,
		FollowsCluster: c.Annotations[catalogImageTemplate] != "" || c.isDefault(),
		State:          c.Status.ConnectionState.LastObservedState,
	}
}

const catalogManager = "operatorframework.io/managed-by"

var defaultCatalogs = []string{"redhat-operators", "certified-operators", "community-operators", "redhat-marketplace"}

// isDefault reports whether the marketplace operator manages the catalog. The name is not enough, because admins of
// disconnected clusters often give a mirror the name of the default catalog that it replaces.
func (c *catalogSource) isDefault() bool {
	hasDefaultName := c.Namespace == "openshift-marketplace" && slices.Contains(defaultCatalogs, c.Name)
	return hasDefaultName && (c.Annotations[catalogManager] == "marketplace-operator" || strings.HasPrefix(c.Spec.Image, "registry.redhat.io/"))
}
