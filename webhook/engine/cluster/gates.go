package cluster

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// These two ConfigMaps hold the admin gates, which are notices that an admin must acknowledge before a minor update,
// and the acknowledgements that have been given.
var (
	AdminGatesKind = declareConfigMap("openshift-config-managed", "admin-gates")
	AdminAcksKind  = declareConfigMap("openshift-config", "admin-acks")
)

func declareConfigMap(namespace, name string) kind.Typed[map[string]string] {
	return kind.Declare(kind.Resource{
		GVR:        corev1.SchemeGroupVersion.WithResource("configmaps"),
		Kind:       "ConfigMap",
		Namespaced: true,
		Only:       kind.Selection{Namespace: namespace, Name: name},
		Fields:     kind.FieldSet("data"),
	}, func(configMap *corev1.ConfigMap) map[string]string { return configMap.Data })
}

// AdminGate is a notice that an admin must acknowledge before a minor update.
type AdminGate struct{ Key, Text string }

// Acknowledgement returns the command that acknowledges the gate.
func (g AdminGate) Acknowledgement() string {
	patch, _ := json.Marshal(map[string]map[string]string{"data": {g.Key: "true"}}) // Encoding strings cannot fail.
	return "oc patch configmap admin-acks -n openshift-config --type=merge -p " + text.Quote(string(patch))
}

// PendingGates returns the gates for updating from a minor version that are not known to be acknowledged. The result
// known is false if the gates could not be read.
func (s *Snapshot) PendingGates(from release.Minor) (pending []AdminGate, known bool) {
	gates := AdminGatesKind.In(s.Listings)
	acks := AdminAcksKind.In(s.Listings)
	if len(gates) == 0 {
		return nil, false
	}
	for _, key := range slices.Sorted(maps.Keys(gates[0])) {
		if isGateFor(from, key) && (len(acks) == 0 || acks[0][key] != "true") {
			pending = append(pending, AdminGate{Key: key, Text: gates[0][key]})
		}
	}
	return pending, true
}

// HasGates reports whether any gate is known for updating from a minor version, whether or not it is acknowledged.
func (s *Snapshot) HasGates(from release.Minor) bool {
	for _, gates := range AdminGatesKind.In(s.Listings) {
		for key := range gates {
			if isGateFor(from, key) {
				return true
			}
		}
	}
	return false
}

func isGateFor(minor release.Minor, key string) bool {
	return strings.HasPrefix(key, "ack-"+minor.String()+"-")
}
