package cluster

import "github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"

// PlanKinds lists the kinds that only a plan reads. The commands plan and collect read them, and the sample roles for
// pipelines allow that. The server neither watches them nor has permission to. Each kind must be Optional.
var PlanKinds = []*kind.Resource{
	SubscriptionKind.Resource,
	CatalogKind.Resource,
	HyperConvergedKind.Resource,
	HealthCheckKind.Resource,
	credentialsKind.Resource,
	bootImagesKind.Resource,
	digestMirrorsKind.Resource,
	sourcePolicyKind.Resource,
}
