package server

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

const (
	// name is that of the guard's webhook configuration and lease, and its name as the source of Events.
	name               = "upgrade-guard"
	clusterVersionName = "version"

	// readyAfter is when the guard takes requests even without a view, since only then can it explain itself.
	readyAfter = 30 * time.Second
)

// source is a watcher of any type.
type source interface {
	run(ctx context.Context)
	fault(now time.Time) error
}

// view is the guard's knowledge of the cluster. It implements webhook.Cluster.
type view struct {
	client       client.Client
	fallbackMode v1alpha1.Mode
	started      time.Time
	wasReady     atomic.Bool

	nodes          *watcher[*corev1.Node, cluster.Node]
	pools          *watcher[*mcfgv1.MachineConfigPool, cluster.Pool]
	operators      *watcher[*configv1.ClusterOperator, cluster.Operator]
	hosted         *watcher[*configv1.Infrastructure, bool]
	clusterVersion *watcher[*configv1.ClusterVersion, *configv1.ClusterVersion]
	policy         *watcher[*v1alpha1.UpgradePolicy, *v1alpha1.UpgradePolicy]
	// needed are the above. No verdict depends on the two below.
	needed     []source
	failure    *watcher[*admissionregistrationv1.ValidatingWebhookConfiguration, failure]
	tlsProfile *watcher[*configv1.APIServer, *configv1.TLSSecurityProfile]

	mu        sync.Mutex
	builtFrom inputs
	spec      v1alpha1.UpgradePolicySpec
	parsed    *policy.Policy
	snapshot  *cluster.Snapshot
}

// inputs identifies the state of the objects that a snapshot was built from.
type inputs struct {
	nodes, pools, operators uint64
	hosted, noPoolAPI       bool
}

func newView(c client.WithWatch, fallbackMode v1alpha1.Mode) *view {
	v := &view{
		client: c, fallbackMode: fallbackMode, started: time.Now(),
		parsed: policy.New(v1alpha1.UpgradePolicySpec{}, fallbackMode),

		nodes:          newWatcher(c, "nodes", "", &corev1.NodeList{}, cluster.NodeOf),
		pools:          newWatcher(c, "machineconfigpools", "", &mcfgv1.MachineConfigPoolList{}, cluster.PoolOf),
		operators:      newWatcher(c, "clusteroperators", "", &configv1.ClusterOperatorList{}, cluster.OperatorOf),
		hosted:         newWatcher(c, "infrastructures", "", &configv1.InfrastructureList{}, cluster.IsHosted),
		clusterVersion: newWatcher(c, "clusterversions", "", &configv1.ClusterVersionList{}, whole[*configv1.ClusterVersion]),
		policy:         newWatcher(c, "upgradepolicies", "", &v1alpha1.UpgradePolicyList{}, whole[*v1alpha1.UpgradePolicy]),
		failure: newWatcher(c, "validatingwebhookconfigurations", name,
			&admissionregistrationv1.ValidatingWebhookConfigurationList{}, failureOf),
		tlsProfile: newWatcher(c, "apiservers", "cluster", &configv1.APIServerList{},
			func(a *configv1.APIServer) *configv1.TLSSecurityProfile { return a.Spec.TLSSecurityProfile }),
	}
	v.needed = []source{v.nodes, v.pools, v.operators, v.hosted, v.clusterVersion, v.policy}
	return v
}

func whole[O client.Object](object O) O { return object }

// Start watches until ctx ends.
func (v *view) Start(ctx context.Context) error {
	for _, s := range slices.Concat(v.needed, []source{v.failure, v.tlsProfile}) {
		go s.run(ctx)
	}
	<-ctx.Done()
	return nil
}

// fault says why there is no view to trust, or is nil.
func (v *view) fault() error {
	now := time.Now()
	for _, s := range v.needed {
		if err := s.fault(now); err != nil {
			return err
		}
	}
	return nil
}

// ready is nil after the first sync or readyAfter, and stays so: an unready pod leaves the Service and could explain nothing.
func (v *view) ready() error {
	if err := v.fault(); err != nil && !v.wasReady.Load() && time.Since(v.started) < readyAfter {
		return err
	}
	v.wasReady.Store(true)
	return nil
}

func (v *view) policySpec() v1alpha1.UpgradePolicySpec {
	if stored := v.policy.get(v1alpha1.PolicyName); stored != nil {
		return stored.Spec
	}
	return v1alpha1.UpgradePolicySpec{}
}

func (v *view) Mode() v1alpha1.Mode { return cmp.Or(v.policySpec().Mode, v.fallbackMode) }

// View builds a new snapshot only if something that the rules read has changed since the last.
func (v *view) View() (*policy.Policy, *cluster.Snapshot) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if spec := v.policySpec(); !reflect.DeepEqual(spec, v.spec) {
		v.spec, v.parsed, v.snapshot = spec, policy.New(spec, v.fallbackMode), nil
	}
	hosted := v.hosted.get("cluster")
	if err := v.fault(); err != nil {
		return v.parsed, cluster.NewStaleSnapshot("upgrade-guard "+err.Error(), hosted)
	}

	// The versions are read before the objects, so a change in between causes another build and is never missed.
	current := inputs{v.nodes.version(), v.pools.version(), v.operators.version(), hosted, v.pools.absent.Load()}
	if now := time.Now(); v.snapshot == nil || current != v.builtFrom || v.snapshot.Outdated(now) {
		objects := cluster.Objects{Nodes: v.nodes.all(), Pools: v.pools.all(), Operators: v.operators.all(), Hosted: hosted}
		if current.noPoolAPI {
			objects.WhyNoPools = "the cluster has no MachineConfigPool API"
		}
		v.snapshot, v.builtFrom = v.parsed.Snapshot(objects, now), current
		snapshotBuilds.Inc()
	}
	return v.parsed, v.snapshot
}

func (v *view) IsWatched(uid types.UID) bool {
	cv := v.clusterVersion.get(clusterVersionName)
	return cv != nil && cv.UID == uid
}

func (v *view) Signatures(ctx context.Context) ([]corev1.ConfigMap, error) {
	return apiclient.Signatures(ctx, v.client)
}

func (v *view) MayOverride(ctx context.Context, user authenticationv1.UserInfo) (bool, error) {
	return allows(ctx, v.client, user, authorizationv1.SubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
		Verb: "override", Group: v1alpha1.GroupVersion.Group, Resource: "upgradepolicies", Name: v1alpha1.PolicyName,
	}})
}
