package cluster

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// The ConfigMaps that hold what an admin must acknowledge before a minor update, and what has been.
var (
	AdminGatesKind = declareConfigMap("openshift-config-managed", "admin-gates")
	AdminAcksKind  = declareConfigMap("openshift-config", "admin-acks")
)

// multipleReasons finds the reasons in the message of a condition that has several.
var multipleReasons = regexp.MustCompile(`^[^\n]* for multiple reasons: (\S+)\n`)

func declareConfigMap(namespace, name string) Kind[map[string]string] {
	return Declare(Resource{
		GVR: corev1.SchemeGroupVersion.WithResource("configmaps"), Kind: "ConfigMap", Namespaced: true, Only: Selection{Namespace: namespace, Name: name},
	}, func(configMap *corev1.ConfigMap) map[string]string { return configMap.Data })
}

// AdminGate is something that an admin must acknowledge.
type AdminGate struct{ Key, Text string }

// Acknowledgement returns the command that acknowledges the gate.
func (g AdminGate) Acknowledgement() string {
	patch, _ := json.Marshal(map[string]map[string]string{"data": {g.Key: "true"}}) // Strings always encode.
	return "oc patch configmap admin-acks -n openshift-config --type=merge -p " + text.Quote(string(patch))
}

// OpenGates returns the gates out of a minor that are not known to be acknowledged, and whether the gates could be read.
func (s *Snapshot) OpenGates(from release.Minor) (open []AdminGate, known bool) {
	gates, acks := AdminGatesKind.In(s), AdminAcksKind.In(s)
	if len(gates) == 0 {
		return nil, false
	}
	for _, key := range slices.Sorted(maps.Keys(gates[0])) {
		if strings.HasPrefix(key, "ack-"+from.String()+"-") && (len(acks) == 0 || acks[0][key] != "true") {
			open = append(open, AdminGate{key, gates[0][key]})
		}
	}
	return open, true
}

// GateLags reports whether the cluster says Upgradeable=False only for causes that have cleared. It rewrites
// that condition every few minutes, and at once when a request is stored, but a refusal stores nothing.
func (u Update) GateLags(s *Snapshot) bool {
	condition := u.NotUpgradeable()
	if condition == nil {
		return false
	}
	reasons := condition.Reason
	if match := multipleReasons.FindStringSubmatch(condition.Message); match != nil && reasons == "MultipleReasons" {
		reasons = match[1]
	}
	return !slices.ContainsFunc(strings.Split(reasons, ","), func(reason string) bool { return !u.hasCleared(reason, s) })
}

func (u Update) hasCleared(reason string, s *Snapshot) bool {
	open, known := s.OpenGates(u.Current.Minor())
	switch reason {
	case "AdminAckRequired":
		return known && len(open) == 0
	case "UpdateInProgress": // The minor that has just been reached may have gates, which the condition does not show yet.
		return len(u.Stored.Status.History) > 0 && !u.IsUnfinished() && (len(open) == 0 || s.Coverage(AdminAcksKind.Resource).Extent != Whole)
	default:
		return false
	}
}

// Unmanaged returns the components that spec.overrides takes out of the cluster's hands, as "Kind namespace/name".
func (u Update) Unmanaged() []string {
	var names []string
	for _, o := range u.Stored.Spec.Overrides {
		if o.Unmanaged {
			names = append(names, o.Kind+" "+strings.TrimPrefix(o.Namespace+"/"+o.Name, "/"))
		}
	}
	return names
}

// NotUpgradeable returns the cluster's Upgradeable condition if it is False, or else nil.
func (u Update) NotUpgradeable() *configv1.ClusterOperatorStatusCondition {
	return u.Condition(configv1.OperatorUpgradeable, configv1.ConditionFalse)
}

// MeetsGate reports whether Upgradeable=False applies to the update, or may, if its target is not known.
// Before 4.22, a component that is left unmanaged closes that gate to patches too.
func (u Update) MeetsGate() bool {
	return u.NotUpgradeable() != nil && (!u.IsPatch() || len(u.Unmanaged()) > 0 && u.Current.Minor().Before(release.Minor{X: 4, Y: 22}))
}
