package rules_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

func TestVolumesAndSizeConfineReplacements(t *testing.T) {
	const host, gpu = corev1.LabelHostname, "example.com/gpu"
	db := func(options ...AppOption) Option {
		return Workload("ops/db", "min=1", On("large-0", "large-0"), append(options, Selecting("db", "yes"))...)
	}
	spare := func(options ...NodeOption) Option {
		return Nodes("spare", 1, append(options, Roles("worker"), Label("db", "yes"))...)
	}
	volumes := func(namespace string, phase corev1.PersistentVolumePhase, hosts ...string) Option {
		a, b := Volume(namespace, "data-db-0", host, hosts...), Volume(namespace, "data-db-1", host, hosts...)
		a.Status.Phase, b.Status.Phase = phase, phase
		return With(a, b)
	}
	sidecar := EachPod(func(pod *corev1.Pod) {
		pod.Spec.InitContainers = []corev1.Container{{
			RestartPolicy: new(corev1.ContainerRestartPolicyAlways),
			Resources:     corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("1m")}},
		}}
	})
	for name, c := range map[string]struct {
		want    string
		options []Option
	}{
		"local volumes":                           {warns, []Option{db(Claiming), spare(), volumes("ops", corev1.VolumeBound, "large-0")}},
		"volumes for two nodes":                   {silent, []Option{db(Claiming), spare(), volumes("ops", corev1.VolumeBound, "large-0", "large-0", "spare-0")}},
		"volumes for a node that is not selected": {warns, []Option{db(Claiming), spare(), volumes("ops", corev1.VolumeBound, "large-0", "worker-0")}},
		"volumes for any node":                    {silent, []Option{db(Claiming), spare(), volumes("ops", corev1.VolumeBound)}},
		"released volumes":                        {silent, []Option{db(Claiming), spare(), volumes("ops", corev1.VolumeReleased, "large-0")}},
		"volumes of another namespace":            {silent, []Option{db(Claiming), spare(), volumes("shop", corev1.VolumeBound, "large-0")}},
		"an exact fit":                            {silent, []Option{db(PodRequest("cpu", "1500m")), spare(Allocatable("cpu", "1.5"))}},
		"a sidecar too many":                      {warns, []Option{db(PodRequest("cpu", "1500m"), sidecar), spare(Allocatable("cpu", "1.5"))}},
		"a node of unknown size":                  {silent, []Option{db(PodRequest(gpu, "1")), spare()}},
		"the only GPU":                            {warns, []Option{db(PodRequest(gpu, "1")), spare(Allocatable("cpu", "8"))}},
		"a resource that no node reports":         {silent, []Option{db(PodRequest("example.com/other", "1")), spare(Allocatable("cpu", "8"))}},
	} {
		t.Run(name, func(t *testing.T) {
			objects := New("4.18.20", append(c.options, Nodes("large", 1, Roles("worker"), Label("db", "yes"), Allocatable(gpu, "2")))...)
			assert.Equal(t, c.want, effectOf(t, "blocked-drain", objects))
			assert.NoError(t, objects.LostByKeeping())
		})
	}
}

func TestWebhooksThatRefuseReplacements(t *testing.T) {
	inShop := func(hook *admissionv1.MutatingWebhook) { hook.NamespaceSelector = In("mesh", "on") }
	onApp := func(name string) func(*admissionv1.MutatingWebhook) {
		return func(hook *admissionv1.MutatingWebhook) { hook.ObjectSelector = In("app", name) }
	}
	web := func(limit string) Option { return Workload("shop/web", limit, On("worker-0", "worker-1")) }
	api := func(status metav1.ConditionStatus, age time.Duration) Option {
		return APIService("v1.mesh.example.com", status, age)
	}
	for name, c := range map[string]struct {
		want    string
		options []Option
	}{
		"a PDB that needs a replacement": {warns, []Option{web("min=1"), Injector(false, inShop)}},
		"an available webhook":           {silent, []Option{web("min=1"), Injector(true, inShop)}},
		"a PDB that needs none":          {silent, []Option{web("max=2"), Injector(false, inShop)}},
		"a PDB that never allows one":    {silent, []Option{web("max=0"), Injector(false, inShop)}},
		"a paused pool":                  {silent, []Option{web("min=1"), Injector(false, inShop), Pool("worker", Paused)}},
		"another namespace":              {silent, []Option{Workload("bank/web", "min=1", On("worker-0", "worker-1")), Injector(false, inShop)}},
		"pods that opt in":               {warns, []Option{web("min=1"), Injector(false, onApp("web"))}},
		"pods that do not opt in":        {silent, []Option{web("min=1"), Injector(false, onApp("api"))}},
		"an unavailable APIService":      {warns, []Option{web("min=1"), Injector(true, inShop, Aggregated), api(metav1.ConditionFalse, time.Hour)}},
		"an APIService that restarts":    {silent, []Option{web("min=1"), Injector(true, inShop, Aggregated), api(metav1.ConditionFalse, time.Minute)}},
		"an available APIService":        {silent, []Option{web("min=1"), Injector(false, inShop, Aggregated), api(metav1.ConditionTrue, time.Hour)}},
		"a deleted APIService":           {warns, []Option{web("min=1"), Injector(true, inShop, Aggregated), APIService("v1.apps", metav1.ConditionTrue, time.Hour)}},
	} {
		t.Run(name, func(t *testing.T) {
			objects := New("4.18.20", append(c.options, Namespace("shop", map[string]string{"mesh": "on"}), Namespace("openshift-dns", nil))...)
			assert.Equal(t, c.want, effectOf(t, "blocking-webhook", objects))
			assert.NoError(t, objects.LostByKeeping())
		})
	}
}

func TestMissingVolumesAndAPIServices(t *testing.T) {
	colocated := Workload("ops/db", "min=1", On("worker-0", "worker-0"), Claiming)
	spread := Workload("ops/db", "min=1", On("worker-0", "worker-1"), Claiming)
	volumes, apis := drain.VolumeKind.Resource, cluster.APIServiceKind.Resource
	for name, c := range map[string]struct {
		option              Option
		lost                *kind.Resource
		forbidden           bool
		skipped, notChecked []string
	}{
		"files without volumes":          {option: colocated, lost: volumes, skipped: []string{"blocked-drain"}},
		"forbidden volumes":              {option: colocated, lost: volumes, forbidden: true, notChecked: []string{"blocked-drain"}},
		"volumes that do not matter":     {option: spread, lost: volumes, forbidden: true},
		"files without APIServices":      {option: Injector(true, Aggregated), lost: apis, notChecked: []string{"blocking-webhook"}},
		"APIServices that do not matter": {option: Injector(true), lost: apis, forbidden: true},
	} {
		t.Run(name, func(t *testing.T) {
			site := New("4.18.20", c.option)
			objects := site.Trimmed()
			delete(objects.Listings, c.lost)
			if c.forbidden {
				objects.Listings[c.lost] = kind.Listing{Coverage: kind.Coverage{Extent: kind.Missing, Why: "forbidden"}}
			}
			pol, _ := site.View()
			verdict := pol.Judge(site.Update(To("4.19.7")), pol.Snapshot(objects, site.Now), nil)
			assert.Equal(t, c.skipped, verdict.Skipped.Rules())
			assert.Equal(t, c.notChecked, verdict.NotChecked.Rules())
		})
	}
}

func TestASnapshotFollowsVolumesAndWebhooks(t *testing.T) {
	db := Workload("ops/db", "min=1", On("worker-0", "worker-0"), Claiming)
	local := With(Volume("ops", "data-db-0", corev1.LabelHostname, "worker-0"), Volume("ops", "data-db-1", corev1.LabelHostname, "worker-0"))
	onDB := func(hook *admissionv1.MutatingWebhook) { hook.ObjectSelector = In("app", "db") }
	site := New("4.18.20", db, Injector(true, onDB))
	pol, snapshot := site.View()
	for i, step := range []struct {
		changed  *kind.Resource
		option   Option
		findings int
	}{
		{drain.VolumeKind.Resource, local, 1},
		{cluster.EndpointKind.Resource, Injector(false), 2},
		{drain.VolumeKind.Resource, With(), 1},
		{cluster.EndpointKind.Resource, Injector(true), 0},
	} {
		listings := maps.Clone(snapshot.Listings)
		listings[step.changed] = New("4.18.20", step.option).Trimmed().Listings[step.changed]
		snapshot = snapshot.Next(cluster.Objects{Listings: listings}, site.Now)
		assert.Len(t, pol.Judge(site.Update(To("4.19.7")), snapshot, nil).Findings, step.findings, "step %d", i)
	}
}

func TestAVolumeMovesWithItsClaim(t *testing.T) {
	var store kind.Store
	pv := Volume("ops", "data", corev1.LabelHostname, "worker-0")
	for _, namespace := range []string{"ops", "ops", "", "shop"} {
		pv.Spec.ClaimRef.Namespace = namespace
		item, err := drain.VolumeKind.Trim(pv)
		require.NoError(t, err)
		store.DeleteMoved(item.Key)
		store.Put(item)
		assert.Equal(t, []string{namespace}, store.Listing(kind.Coverage{}).Namespaces())
	}
}

func TestCollectKeepsNoSecretOfVolumesOrAPIs(t *testing.T) {
	assert.NotContains(t, string(Kept(drain.VolumeKind.Resource, Volume("ops", "data", corev1.LabelHostname, "worker-0"))), "handle-")
	assert.NotContains(t, string(Kept(cluster.APIServiceKind.Resource, New("4.18.20", APIService("v1.apps", metav1.ConditionFalse, 0)).Others[0])), "192.0.2.1")
	for path, option := range map[string]func(*admissionv1.MutatingWebhook){
		"/reviews": Aggregated,
		"/token":   func(hook *admissionv1.MutatingWebhook) { hook.ClientConfig.Service.Path = new("/token") },
	} {
		kept := string(Kept(cluster.MutatingWebhookKind.Resource, New("4.18.20", Injector(true, option)).Others[0]))
		assert.Contains(t, kept, "inject.example.com")
		assert.NotContains(t, kept, path)
	}
}
