package dump

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// kind is a kind of object that is read.
type kind struct {
	group, name string
	empty       client.Object
	// tell is a field that only this kind has. Insights strips kind and apiVersion from some.
	tell []string
	// last is a field that the API server always writes, after all that the rules read.
	// YAML that is cut short often still parses, and its absence gives that away.
	last []string
}

var kinds = []kind{
	{configv1.GroupName, "ClusterVersion", &configv1.ClusterVersion{}, []string{"spec", "clusterID"}, []string{"status", "versionHash"}},
	{configv1.GroupName, "Infrastructure", &configv1.Infrastructure{}, []string{"status", "infrastructureName"}, nil},
	{configv1.GroupName, "ClusterOperator", &configv1.ClusterOperator{}, nil, nil},
	{mcfgv1.GroupName, "MachineConfigPool", &mcfgv1.MachineConfigPool{}, nil, []string{"status", "configuration"}},
	{corev1.GroupName, "Node", &corev1.Node{}, []string{"status", "nodeInfo"}, []string{"status", "nodeInfo", "osImage"}},
	{corev1.GroupName, "ConfigMap", &corev1.ConfigMap{}, nil, nil},
	{v1alpha1.GroupVersion.Group, "UpgradePolicy", &v1alpha1.UpgradePolicy{}, nil, nil},
}

// kindOf returns the kind of an object, or nil if it is not one that is read.
func kindOf(apiVersion, name string, object []byte) *kind {
	group, _, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		group = corev1.GroupName
	}
	for i := range kinds {
		k := &kinds[i]
		if name == k.name && (group == k.group || apiVersion == "") || name == "" && k.tell != nil && hasField(object, k.tell) {
			return k
		}
	}
	return nil
}

func hasField(object []byte, path []string) bool {
	for _, key := range path {
		var fields map[string]json.RawMessage
		if json.Unmarshal(object, &fields) != nil || fields[key] == nil {
			return false
		}
		object = fields[key]
	}
	return true
}

// sniff reports, without parsing, whether the first kind in the text is one that is read, and whether any is.
func sniff(text []byte) (opensWithOurs, mentionsOurs bool) {
	others := false
	for rest, found := text, false; ; {
		if _, rest, found = bytes.Cut(rest, []byte("kind")); !found {
			break
		}
		value, isKey := bytes.CutPrefix(bytes.TrimLeft(rest, `"' `), []byte(":"))
		value = bytes.TrimLeft(value, "\"' \t\r\n")
		after := bytes.TrimLeftFunc(value, unicode.IsLetter)
		name := strings.TrimSuffix(string(value[:len(value)-len(after)]), "List")
		switch {
		case !isKey || name == "":
		case bytes.HasPrefix(bytes.TrimLeft(after, "\"', \t\r\n"), []byte("name")): // A reference, as in an Event about a node.
		case name != "ConfigMap" && slices.ContainsFunc(kinds, func(k kind) bool { return k.name == name }):
			return !others, true
		default:
			others = true
		}
	}
	if bytes.Contains(text, []byte(cluster.SignatureLabel)) {
		return false, true
	}
	kindless := !others && slices.ContainsFunc(kinds, func(k kind) bool { return k.tell != nil && bytes.Contains(text, []byte(k.tell[1])) })
	return false, kindless
}
