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
// (OLM) has installed. It excludes the copies that OLM creates in other namespaces. An operator that does not declare a
// maximum OpenShift version is trimmed to nil.
var AddonKind = kind.Declare(kind.Resource{
	GVR:            schema.GroupVersionResource{Group: "operators.coreos.com", Version: "v1alpha1", Resource: "clusterserviceversions"},
	Kind:           "ClusterServiceVersion",
	Namespaced:     true,
	Only:           kind.Selection{Labels: "!olm.copiedFrom"},
	FromWatchCache: true,
	Refresh:        kind.Poll,
	Fields:         kind.Fields{"metadata": {"annotations": kind.FieldSet(addonProperties, addonNamespace)}},
	Dump:           kind.DumpHints{ShortName: "csv"},
}, addonOf)

// Addon is an OLM operator that declares a maximum OpenShift version.
type Addon struct {
	types.NamespacedName
	// Newest is the newest minor version that the operator supports. If that version cannot be read, Fault explains
	// why.
	Newest release.Minor
	Fault  string
}

func addonOf(csv *metav1.PartialObjectMetadata) *Addon {
	installedIn, hasNamespace := csv.Annotations[addonNamespace]
	isCopy := hasNamespace && installedIn != csv.Namespace
	if isCopy || csv.Annotations[addonProperties] == "" {
		return nil
	}
	newest, err := newestSupported(csv.Annotations[addonProperties])
	if err != nil {
		return &Addon{NamespacedName: kind.KeyOf(csv), Fault: err.Error()}
	}
	if newest == nil {
		return nil
	}
	return &Addon{NamespacedName: kind.KeyOf(csv), Newest: *newest}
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
			return nil, fmt.Errorf("%q is not a minor version", value)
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
