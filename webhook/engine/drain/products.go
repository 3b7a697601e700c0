package drain

// products lists the software whose PDBs have a known behavior during a drain. The first entry that matches is used. If
// no entry matches a PDB that a custom resource owns, the guard assumes that its operator may release the pods. The
// comment above each entry names the source of the information.
var products = []*Product{
	// kubevirt/kubevirt, pkg/virt-controller/watch/drain/disruptionbudget. Releases after 1.5 do not create PDBs.
	kubeVirt,
	// cloudnative-pg/cloudnative-pg, pkg/specs/poddisruptionbudget.go
	{
		Name:      "CloudNativePG",
		selectors: selectors(DatabaseLabel+","+postgresRole+"=primary", DatabaseLabel+",role=primary"),
		behavior:  switchesOver,
		Advice:    "Find out why CloudNativePG does not switch over to another instance. The operator waits until every instance is ready.",
	},
	// zalando/postgres-operator, pkg/cluster/k8sres.go and pkg/controller/node.go
	{
		Name:      "Zalando's Postgres operator",
		selectors: selectors("application=spilo,spilo-role=master", "application=spilo,critical-operation=true"),
		behavior:  released,
		Advice:    "Find out why the Postgres operator does not move the primary. Its maintenanceWindows or node_readiness_label setting can delay the move.",
	},
	// longhorn/longhorn-manager, controller/instance_manager_controller.go
	{
		Name:      "Longhorn",
		selectors: selectors("longhorn.io/component=instance-manager"),
		behavior:  released,
		Advice:    "Make sure that no Longhorn volume stays attached to the node, and that each volume has a healthy replica on another node.",
	},
	// libopenstorage/operator, drivers/storage/portworx/component/disruption_budget.go
	{
		Name:      "Portworx",
		selectors: selectors("operator.libopenstorage.org/node-name"),
		behavior:  released,
		Advice:    "Make sure that the other storage nodes are healthy. Portworx allows a node to be drained only if the storage cluster keeps its quorum.",
	},
	// Azure/eviction-autoscaler, internal/controller/pdb_helpers.go and node_reconciler.go
	{
		Name:        "the eviction autoscaler",
		annotations: selectors("ownedBy=EvictionAutoScaler"),
		behavior:    released,
		Advice:      "Find out why the replica that the eviction autoscaler adds does not become ready.",
	},
	// strimzi/drain-cleaner, README.md
	{
		Name:            "Strimzi",
		podLabels:       selectors("strimzi.io/kind=Kafka"),
		evictionWebhook: "strimzi-drain-cleaner.strimzi.io",
		behavior:        released,
		Advice:          "Make sure that Strimzi's Drain Cleaner is running. The operator restarts a broker only if every partition has enough in-sync replicas.",
	},
	{
		Name:      "Strimzi",
		podLabels: selectors("strimzi.io/kind=Kafka"),
		behavior:  neverReleased,
		Advice:    "Install Strimzi's Drain Cleaner, or change the podDisruptionBudget template in the Kafka resource to allow one unavailable broker.",
	},
	// rook/rook, pkg/operator/ceph/disruption/clusterdisruption/osd.go and pkg/operator/ceph/cluster/{mon,mgr}/drain.go.
	// The PDBs of the monitors and the managers have no owner.
	{
		Name:         "Ceph",
		owners:       []string{"*.ceph.rook.io"},
		ids:          []string{"*/rook-ceph-mon-pdb", "*/rook-ceph-mgr-pdb"},
		behavior:     endsByItself,
		ProtectsData: true,
		Advice:       "Do not change the PDB, because it may protect Ceph's quorum or the last copies of some data. Rook allows evictions again when Ceph is healthy.",
	},
	// tektoncd/pipeline, pkg/reconciler/pipelinerun/affinity_assistant.go
	{
		Name:      "Tekton",
		podLabels: selectors("app.kubernetes.io/component=affinity-assistant"),
		behavior:  endsByItself,
		Advice:    "Wait for the pipeline run to finish, or ask its owner to cancel it.",
	},
	// openshift/library-go, pkg/operator/staticpod/controller/guard
	controlPlaneGuard,
	// elastic/cloud-on-k8s, pkg/controller/elasticsearch/pdb
	{
		Name:          "Elastic Cloud on Kubernetes",
		owners:        []string{"Elasticsearch.elasticsearch.k8s.elastic.co"},
		behavior:      neverReleased,
		followsHealth: true,
		ProtectsData:  true,
		Advice:        "Make sure that the health of Elasticsearch is green, and that it has at least two master nodes, two data nodes and two ingest nodes.",
	},
	// openshift/hypershift, support/controlplane-component/common.go
	{
		Name:     "HyperShift",
		owners:   []string{"HostedControlPlane.hypershift.openshift.io"},
		behavior: neverReleased,
		Advice: "A hosted control plane with single replicas will be unavailable while its pods restart. " +
			"Ask its owner to restart these pods manually after their node is cordoned, and exempt the PDB in the UpgradePolicy.",
	},
	// operator-framework/operator-lifecycle-manager, doc/design/adding-pod-disruption-budgets.md
	{
		Name:          "Operator Lifecycle Manager",
		owners:        []string{"ClusterServiceVersion.operators.coreos.com"},
		behavior:      neverReleased,
		KeepsPDBEdits: true,
		Advice:        "The PDB was installed from an OLM operator's bundle. Look for a release of that operator that corrects the PDB.",
	},
	// grafana/loki, operator/internal/manifests/ingester.go
	{
		Name:     "Loki",
		owners:   []string{"LokiStack.loki.grafana.com"},
		behavior: neverReleased,
		Advice:   "Give the component a second replica in spec.template of the LokiStack, or choose a size larger than 1x.demo.",
	},
	// knative/operator, report #1701 in that project's tracker
	{
		Name:     "Knative",
		owners:   []string{"*.operator.knative.dev"},
		behavior: neverReleased,
		Advice:   "In the Knative resource, increase high-availability.replicas, or lower minAvailable under podDisruptionBudgets.",
	},
	// tektoncd/pipeline, report #3654 in that project's tracker
	{
		Name:     "Tekton's operator",
		owners:   []string{"*.operator.tekton.dev"},
		behavior: neverReleased,
		Advice:   "Give the component a second replica in the TektonConfig.",
	},
	// canonical/bundle-kubeflow, report #1339 in that project's tracker
	{
		Name:     "Istio",
		owners:   []string{"*.install.istio.io", "*.sailoperator.io", "*.maistra.io"},
		behavior: neverReleased,
		Advice:   "In the service mesh's custom resource, give the component a second replica or disable its default PDB.",
	},
}

var kubeVirt = &Product{
	Name:      "KubeVirt",
	owners:    []string{"VirtualMachineInstance.kubevirt.io"},
	selectors: selectors("kubevirt.io/created-by"),
	behavior:  released,
	Advice:    "Find out why the live migration of the virtual machine does not finish.",
}

// controlPlaneGuard matches the PDBs of the guard pods that OpenShift runs beside etcd and the other static pods of the
// control plane. They are unrelated to upgrade-guard.
var controlPlaneGuard = &Product{
	Name:         "the control plane",
	ids:          []string{"openshift-*/*-guard-pdb"},
	behavior:     neverReleased,
	ProtectsData: true,
	Advice:       "Do not change the PDB, because it keeps the control plane available. Restore the control-plane member that is down.",
}
