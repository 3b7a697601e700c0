package drain

// products are those whose budgets are known to give way, or never to. The first row that fits counts.
// A budget that fits no row, but has a custom owner, is one that its operator may release.
var products = []*Product{
	// kubevirt/kubevirt, pkg/virt-controller/watch/drain/disruptionbudget. Releases after 1.5 make no budget.
	kubeVirt,
	// cloudnative-pg/cloudnative-pg, pkg/specs/poddisruptionbudget.go
	{
		Name:      "CloudNativePG",
		selectors: selectors(postgresCluster+","+postgresRole+"=primary", postgresCluster+",role=primary"),
		fate:      switchesOver,
		Advice:    "see why the operator does not switch over. It waits until every instance is ready",
	},
	// zalando/postgres-operator, pkg/cluster/k8sres.go and pkg/controller/node.go
	{
		Name:      "Zalando's Postgres operator",
		selectors: selectors("application=spilo,spilo-role=master", "application=spilo,critical-operation=true"),
		fate:      released,
		Advice:    "see why the operator does not move the primary. Its maintenanceWindows or its node_readiness_label can hold it back",
	},
	// longhorn/longhorn-manager, controller/instance_manager_controller.go
	{
		Name:      "Longhorn",
		selectors: selectors("longhorn.io/component=instance-manager"),
		fate:      released,
		Advice:    "see that no volume stays attached to the node, and that each has a healthy replica on another",
	},
	// libopenstorage/operator, drivers/storage/portworx/component/disruption_budget.go
	{
		Name:      "Portworx",
		selectors: selectors("operator.libopenstorage.org/node-name"),
		fate:      released,
		Advice:    "get the other storage nodes healthy, since Portworx lets a node go only while it keeps its quorum",
	},
	// Azure/eviction-autoscaler, internal/controller/pdb_helpers.go and node_reconciler.go
	{
		Name:        "the eviction autoscaler",
		annotations: selectors("ownedBy=EvictionAutoScaler"),
		fate:        released,
		Advice:      "see why the replica that the eviction autoscaler adds does not become ready",
	},
	// strimzi/drain-cleaner, README.md
	{
		Name:            "Strimzi",
		podLabels:       selectors("strimzi.io/kind=Kafka"),
		evictionWebhook: "strimzi-drain-cleaner.strimzi.io",
		fate:            released,
		Advice:          "see that Drain Cleaner runs, and that every partition has enough replicas in sync for the operator to restart a broker",
	},
	{
		Name:      "Strimzi",
		podLabels: selectors("strimzi.io/kind=Kafka"),
		fate:      neverReleased,
		Advice:    "install Strimzi's Drain Cleaner, or have the Kafka resource's podDisruptionBudget template let one broker go",
	},
	// rook/rook, pkg/operator/ceph/disruption/clusterdisruption/osd.go
	{
		Name:         "Ceph",
		owners:       []string{"CephCluster.ceph.rook.io"},
		fate:         endsByItself,
		ProtectsData: true,
		Advice:       "leave the budget as it is, since it may guard the last copies of data. Rook lifts it once Ceph is healthy",
	},
	// tektoncd/pipeline, pkg/reconciler/pipelinerun/affinity_assistant.go
	{
		Name:      "Tekton",
		podLabels: selectors("app.kubernetes.io/component=affinity-assistant"),
		fate:      endsByItself,
		Advice:    "let the pipeline's run finish, or have its owner cancel it",
	},
	// openshift/library-go, pkg/operator/staticpod/controller/guard
	controlPlaneGuard,
	// elastic/cloud-on-k8s, pkg/controller/elasticsearch/pdb
	{
		Name:          "Elastic Cloud on Kubernetes",
		owners:        []string{"Elasticsearch.elasticsearch.k8s.elastic.co"},
		fate:          neverReleased,
		followsHealth: true,
		ProtectsData:  true,
		Advice:        "get Elasticsearch's health green, and give it a second master, data and ingest node",
	},
	// openshift/hypershift, support/controlplane-component/common.go
	{
		Name:   "HyperShift",
		owners: []string{"HostedControlPlane.hypershift.openshift.io"},
		fate:   neverReleased,
		Advice: "a hosted control plane of single replicas cannot move without an outage. " +
			"Have its owner restart these pods by hand once their node is cordoned, and exempt the budget in the policy",
	},
	// operator-framework/operator-lifecycle-manager, doc/design/adding-pod-disruption-budgets.md
	{
		Name:          "Operator Lifecycle Manager",
		owners:        []string{"ClusterServiceVersion.operators.coreos.com"},
		fate:          neverReleased,
		KeepsPDBEdits: true,
		Advice:        "the budget came in an operator's bundle, so look for a release of the operator that mends it",
	},
	// grafana/loki, operator/internal/manifests/ingester.go
	{
		Name:   "Loki",
		owners: []string{"LokiStack.loki.grafana.com"},
		fate:   neverReleased,
		Advice: "give the component a second replica in the LokiStack's spec.template, or choose a size above 1x.demo",
	},
	// knative/operator, report #1701 in that project's tracker
	{
		Name:   "Knative",
		owners: []string{"*.operator.knative.dev"},
		fate:   neverReleased,
		Advice: "raise high-availability.replicas, or lower the budget under podDisruptionBudgets, in the Knative resource",
	},
	// tektoncd/pipeline, report #3654 in that project's tracker
	{
		Name:   "Tekton's operator",
		owners: []string{"*.operator.tekton.dev"},
		fate:   neverReleased,
		Advice: "give the component a second replica in the TektonConfig",
	},
	// canonical/bundle-kubeflow, report #1339 in that project's tracker
	{
		Name:   "Istio",
		owners: []string{"*.install.istio.io", "*.sailoperator.io", "*.maistra.io"},
		fate:   neverReleased,
		Advice: "give the component a second replica, or turn its default budget off, in the mesh's own resource",
	},
}

var kubeVirt = &Product{
	Name:      "KubeVirt",
	owners:    []string{"VirtualMachineInstance.kubevirt.io"},
	selectors: selectors("kubevirt.io/created-by"),
	fate:      released,
	Advice:    "see why the virtual machine's migration does not finish",
}

var controlPlaneGuard = &Product{
	Name:         "the control plane",
	ids:          []string{"openshift-*/*-guard-pdb"},
	fate:         neverReleased,
	ProtectsData: true,
	Advice:       "leave the budget as it is, since it keeps the control plane in service, and bring back the member that is down",
}
