package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

func TestFiringAlerts(t *testing.T) {
	const rule = "firing-alerts"
	alerts := &cluster.Alerts{Firing: []cluster.Alert{
		{Name: "etcdNoLeader", Severity: "critical", Namespace: "openshift-etcd"},
		{Name: "etcdNoLeader", Severity: "warning", Namespace: "openshift-etcd", Precheck: true},
		{Name: "BackupMissing", Severity: "warning", Namespace: "shop", Precheck: true},
		{Name: "CheckoutIsSlow", Severity: "critical", Namespace: "shop"},
		{Name: "CheckoutIsSlow", Severity: "critical", Namespace: "openshiftfans"},
		{Name: "TargetDown", Severity: "warning", Namespace: "openshift-dns"},
		{Name: "PodDisruptionBudgetAtLimit", Severity: "warning", Namespace: "shop", Precheck: true},
		{Name: "ClusterOperatorDown", Severity: "critical", Namespace: "openshift-cluster-version"},
	}}
	critical := found{reason: rules.CriticalAlertFiring, effect: policy.Warns, objects: []string{"openshift-etcd/etcdNoLeader"}}
	precheck := found{reason: rules.PrecheckAlertFiring, effect: policy.Warns, objects: []string{"shop/BackupMissing"}}
	set := func(setting v1alpha1.RuleSetting) *Cluster {
		return New("4.18.20", Policy(v1alpha1.UpgradePolicySpec{Rules: []v1alpha1.RuleSetting{setting}}))
	}
	exemption := v1alpha1.Exemption{Objects: []string{"shop/*"}, Rules: []string{rule}, Reason: "known"}

	cases{
		"a minor update":     {New("4.18.20"), To("4.19.7"), []found{critical, precheck}},
		"a patch update":     {New("4.18.20"), To("4.18.22"), []found{critical, precheck}},
		"strict still warns": {set(v1alpha1.RuleSetting{Name: rule, Strict: true}), To("4.19.7"), []found{critical, precheck}},
		"disabled":           {set(v1alpha1.RuleSetting{Name: rule, Mode: v1alpha1.Disabled}), To("4.19.7"), nil},
		"an exempt alert":    {New("4.18.20", Exempting(exemption)), To("4.19.7"), []found{critical}},
	}.check(t, rule, func(c *Cluster, request configv1.Update) []policy.Finding {
		pol, snapshot := c.View()
		snapshot.Alerts = alerts
		return pol.WithAlerts().Judge(update.New(request, c.Version, nil), snapshot, nil).Findings
	})
}
