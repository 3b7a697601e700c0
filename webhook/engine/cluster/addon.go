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
	// addonHome names the namespace that an operator is installed in. A copy lies in another.
	addonHome = "olm.operatorNamespace"
)

// AddonKind is the operators that OLM has installed, without the copies that it puts in every namespace. One with no limit trims to nil.
var AddonKind = kind.Declare(kind.Resource{
	GVR:        schema.GroupVersionResource{Group: "operators.coreos.com", Version: "v1alpha1", Resource: "clusterserviceversions"},
	Kind:       "ClusterServiceVersion",
	Namespaced: true,
	Only:       kind.Selection{Labels: "!olm.copiedFrom"},
	Refresh:    kind.Poll,
	Fields:     kind.Fields{"metadata": {"annotations": kind.FieldSet(addonProperties, addonHome)}},
	Dump:       kind.DumpHints{ShortName: "csv"},
}, addonOf)

// Addon is an operator that limits the OpenShift releases it runs on.
type Addon struct {
	types.NamespacedName
	// Newest is the last minor that it supports, unless Fault says why its limit cannot be read.
	Newest release.Minor
	Fault  string
}

func addonOf(csv *metav1.PartialObjectMetadata) *Addon {
	home, hasHome := csv.Annotations[addonHome]
	isCopy := hasHome && home != csv.Namespace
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

// newestSupported reads the property olm.maxOpenShiftVersion as OLM does. It returns nil if there is none.
func newestSupported(properties string) (*release.Minor, error) {
	var list struct {
		Properties []struct {
			Type string
			// Value may be a bare number, and decoding that would turn 4.20 into 4.2.
			Value json.RawMessage
		}
	}
	if json.Unmarshal([]byte(properties), &list) != nil {
		return nil, errors.New("its annotation " + addonProperties + " does not parse")
	}
	var newest *release.Minor
	for _, property := range list.Properties {
		if property.Type != "olm.maxOpenShiftVersion" {
			continue
		}
		if newest != nil {
			return nil, errors.New("it has two")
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

// parseLimit reads a minor in any spelling that OLM takes, such as 4.19 or v4.19.0.
func parseLimit(value string) (release.Minor, bool) {
	version, err := semver.NewVersion(value)
	if err != nil || version.Patch() != 0 || version.Prerelease() != "" {
		return release.Minor{}, false
	}
	// ParseMinor refuses a number that is too large for a Minor.
	minor, err := release.ParseMinor(fmt.Sprintf("%d.%d", version.Major(), version.Minor()))
	return minor, err == nil
}
