package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

const (
	addonProperties = "operatorframework.io/properties"
	// addonNamespace is the annotation that names the namespace in which an operator is installed. A
	// ClusterServiceVersion in any other namespace is a copy.
	addonNamespace = "olm.operatorNamespace"
)

// AddonKind declares the ClusterServiceVersion resource, which represents an operator that Operator Lifecycle Manager
// (OLM) has installed. It excludes the copies that OLM creates in other namespaces. An operator that has not failed and
// does not declare a maximum OpenShift version is trimmed to nil.
var AddonKind = kind.Declare(kind.Resource{
	GVR:            schema.GroupVersionResource{Group: "operators.coreos.com", Version: "v1alpha1", Resource: "clusterserviceversions"},
	Kind:           "ClusterServiceVersion",
	Namespaced:     true,
	Only:           kind.Selection{Labels: "!olm.copiedFrom"},
	FromWatchCache: true,
	Refresh:        kind.Poll,
	Fields: kind.Fields{
		"metadata": {"annotations": kind.FieldSet(addonProperties, addonNamespace)},
		"status":   kind.FieldSet("phase", "reason"),
	},
	Dump: kind.DumpHints{ShortName: "csv"},
}, addonOf)

// Addon is an OLM operator that declares a maximum OpenShift version, or that has failed.
type Addon struct {
	types.NamespacedName
	// Newest is the newest minor version that the operator supports, or nil if the operator declares none. If that
	// version cannot be read, Fault explains why.
	Newest *release.Minor
	Fault  string
	// Failed is true in the phase Failed. FailureReason is the code that OLM gives for it, such as InstallCheckFailed.
	Failed        bool
	FailureReason string
}

type clusterServiceVersion struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Phase  string `json:"phase,omitempty"`
		Reason string `json:"reason,omitempty"`
	} `json:"status"`
}

func addonOf(csv *clusterServiceVersion) *Addon {
	if installedIn, found := csv.Annotations[addonNamespace]; found && installedIn != csv.Namespace {
		return nil
	}
	addon := &Addon{NamespacedName: kind.KeyOf(csv)}
	if csv.Status.Phase == "Failed" {
		addon.Failed, addon.FailureReason = true, csv.Status.Reason
	}
	if properties := csv.Annotations[addonProperties]; properties != "" {
		var err error
		if addon.Newest, err = newestSupported(properties); err != nil {
			addon.Fault = err.Error()
		}
	}
	if addon.Newest == nil && addon.Fault == "" && !addon.Failed {
		return nil
	}
	return addon
}

// newestSupported reads the olm.maxOpenShiftVersion property in the same way as OLM. It returns nil if the property is
// absent.
func newestSupported(properties string) (*release.Minor, error) {
	var list struct {
		Properties []struct {
			Type string
			// Value may be an unquoted number. Decoding it as a number would turn 4.20 into 4.2.
			Value json.RawMessage
		}
	}
	if json.Unmarshal([]byte(properties), &list) != nil {
		return nil, errors.New("its annotation " + addonProperties + " cannot be parsed")
	}
	var newest *release.Minor
	for _, property := range list.Properties {
		if property.Type != "olm.maxOpenShiftVersion" {
			continue
		}
		if newest != nil {
			return nil, errors.New("the property is set more than once")
		}
		value := strings.Trim(string(property.Value), `" `)
		minor, isMinor := parseLimit(value)
		if !isMinor {
			return nil, fmt.Errorf("%q does not have the form X.Y", value)
		}
		newest = &minor
	}
	return newest, nil
}

// parseLimit parses a minor version in any form that OLM accepts, such as 4.19 or v4.19.0.
func parseLimit(value string) (release.Minor, bool) {
	version, err := semver.NewVersion(value)
	if err != nil || version.Patch() != 0 || version.Prerelease() != "" {
		return release.Minor{}, false
	}
	// ParseMinor rejects numbers that are too large for a Minor.
	minor, err := release.ParseMinor(fmt.Sprintf("%d.%d", version.Major(), version.Minor()))
	return minor, err == nil
}
