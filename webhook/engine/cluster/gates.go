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

// The ConfigMaps that hold what an admin must acknowledge before a minor update, and what has been.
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

// AdminGate is something that an admin must acknowledge.
type AdminGate struct{ Key, Text string }

// Acknowledgement returns the command that acknowledges the gate.
func (g AdminGate) Acknowledgement() string {
	patch, _ := json.Marshal(map[string]map[string]string{"data": {g.Key: "true"}}) // Strings always encode.
	return "oc patch configmap admin-acks -n openshift-config --type=merge -p " + text.Quote(string(patch))
}

// PendingGates returns the gates out of a minor that are not known to be acknowledged, and whether the gates could be read.
func (s *Snapshot) PendingGates(from release.Minor) (open []AdminGate, known bool) {
	gates := AdminGatesKind.In(s.Listings)
	acks := AdminAcksKind.In(s.Listings)
	if len(gates) == 0 {
		return nil, false
	}
	for _, key := range slices.Sorted(maps.Keys(gates[0])) {
		if isGateOutOf(from, key) && (len(acks) == 0 || acks[0][key] != "true") {
			open = append(open, AdminGate{Key: key, Text: gates[0][key]})
		}
	}
	return open, true
}

// HasGates reports whether some gate out of a minor is known, be it acknowledged or not.
func (s *Snapshot) HasGates(from release.Minor) bool {
	for _, gates := range AdminGatesKind.In(s.Listings) {
		for key := range gates {
			if isGateOutOf(from, key) {
				return true
			}
		}
	}
	return false
}

func isGateOutOf(minor release.Minor, key string) bool {
	return strings.HasPrefix(key, "ack-"+minor.String()+"-")
}
