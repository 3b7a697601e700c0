package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

func atZero(options ...AppOption) Option {
	return Workload("apps/held", "min=1", On("worker-1"), options...)
}

func podLabel(key, value string) AppOption {
	return EachPod(func(pod *corev1.Pod) { pod.Labels[key] = value })
}

var (
	kafka        = atZero(podLabel("strimzi.io/kind", "Kafka"), OwnedBy("core.strimzi.io/v1beta2", "StrimziPodSet"))
	drainCleaner = Injector(true, Intercepts(admissionv1.Create, "", "pods/eviction"), func(h *admissionv1.MutatingWebhook) {
		h.Name = "strimzi-drain-cleaner.strimzi.io"
		h.FailurePolicy = new(admissionv1.Ignore)
	})
)

func TestWhetherAProductReleasesItsPDB(t *testing.T) {
	type set = map[string]string
	owned := func(apiVersion, kind string) []Option { return []Option{atZero(BudgetOwnedBy(apiVersion, kind))} }
	deleted := EachPod(func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.NewTime(time.Unix(0, 0))) })
	elastic := BudgetOwnedBy("elasticsearch.k8s.elastic.co/v1", "Elasticsearch")
	osd := func(name, limit string, age time.Duration) Option {
		return Workload("ceph/"+name, limit, On("worker-0", "worker-1"), Labelled(set{"app": "osd"}), Since(age), func(a *App) {
			a.Budget.OwnerReferences = []metav1.OwnerReference{{APIVersion: "ceph.rook.io/v1", Kind: "CephCluster", Name: "ceph"}}
		})
	}
	for name, c := range map[string]struct {
		want    string
		options []Option
	}{
		"KubeVirt":                       {silent, []Option{atZero(Labelled(set{"kubevirt.io/created-by": "uid"}))}},
		"CloudNativePG":                  {silent, []Option{primary, replica()}},
		"CloudNativePG, one of two down": {warns, []Option{primary, replica(), Workload("shop/db-third", "", On("worker-0"), Unready, asReplica)}},
		"CloudNativePG, restarting":      {warns, []Option{primary, replica(deleted)}},
		"CloudNativePG, starting":        {warns, []Option{primary, Workload("shop/db-2", "", On("worker-2"), Unready, Labelled(set{"cnpg.io/cluster": "db", "cnpg.io/podRole": "instance"}))}},
		"CloudNativePG, alone":           {blocks, []Option{primary, Workload("shop/pooler", "", On("worker-2"), Labelled(set{"cnpg.io/cluster": "db", "cnpg.io/podRole": "pooler"}))}},
		"Zalando":                        {silent, []Option{atZero(Labelled(set{"application": "spilo", "spilo-role": "master"}))}},
		"Longhorn":                       {silent, []Option{atZero(Labelled(set{"longhorn.io/component": "instance-manager"}))}},
		"Portworx":                       {silent, []Option{atZero(Labelled(set{"operator.libopenstorage.org/node-name": "worker-1"}))}},
		"the eviction autoscaler":        {silent, []Option{atZero(func(a *App) { a.Budget.Annotations = set{"ownedBy": "EvictionAutoScaler"} })}},
		"Strimzi, with Drain Cleaner":    {silent, []Option{kafka, drainCleaner}},
		"Strimzi, without":               {blocks, []Option{kafka}},
		"Rook":                           {warns, owned("ceph.rook.io/v1", "CephCluster")},
		"Rook's file system":             {warns, owned("ceph.rook.io/v1", "CephFilesystem")},
		"Rook's monitors":                {warns, []Option{Workload("ceph/rook-ceph-mon-pdb", "max=0", On("worker-1"))}},
		"a name that resembles Rook's":   {blocks, []Option{Workload("shop/rook-ceph-dashboard", "max=0", On("worker-1"))}},
		"Rook, swapping its PDBs":        {warns, []Option{osd("osd", "max=1", time.Hour), OnlyBudget(osd("osd-zone-a", "max=0", time.Minute))}},
		"Rook, with a lasting overlap":   {blocks, []Option{osd("osd", "max=1", time.Hour), OnlyBudget(osd("osd-zone-a", "max=0", time.Hour))}},
		"Tekton's affinity assistant":    {warns, []Option{atZero(podLabel("app.kubernetes.io/component", "affinity-assistant"), OwnedBy("apps/v1", "StatefulSet"))}},
		"the control plane's guard pods": {warns, []Option{Workload("openshift-etcd/etcd-guard-pdb", "min=2", On("master-0", "master-1"), OwnedBy("", ""))}},
		"Elastic":                        {blocks, []Option{atZero(elastic)}},
		"Elastic, just turned yellow":    {silent, []Option{atZero(elastic, Since(time.Minute))}},
		"HyperShift":                     {blocks, owned("hypershift.openshift.io/v1beta1", "HostedControlPlane")},
		"an operator's bundle":           {blocks, owned("operators.coreos.com/v1alpha1", "ClusterServiceVersion")},
		"Loki":                           {blocks, owned("loki.grafana.com/v1", "LokiStack")},
		"Knative":                        {blocks, owned("operator.knative.dev/v1beta1", "KnativeServing")},
		"Tekton's operator":              {blocks, owned("operator.tekton.dev/v1alpha1", "TektonInstallerSet")},
		"Istio":                          {blocks, owned("sailoperator.io/v1", "IstioRevision")},
		"an unknown operator":            {warns, owned("example.com/v1", "Cache")},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, effectOf(t, "blocked-drain", New("4.18.20", c.options...)))
		})
	}
}

func TestAPDBThatAnUnreadWebhookMayReleaseIsNotChecked(t *testing.T) {
	c := New("4.18.20", kafka)
	objects := c.Trimmed()
	objects.Listings[cluster.ValidatingWebhookKind.Resource] = kind.Listing{Coverage: kind.Coverage{Extent: kind.Missing, Why: "forbidden"}}
	pol, _ := c.View()
	verdict := pol.Judge(c.Update(To("4.19.7")), pol.Snapshot(objects, c.Now), nil)
	assert.Empty(t, verdict.Findings)
	assert.Contains(t, verdict.NotChecked.Rules(), "blocked-drain")
}
