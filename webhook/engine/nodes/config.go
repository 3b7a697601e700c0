package nodes

import (
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const buildPoolLabel = mcoPrefix + "target-machine-config-pool"

// ConfigKinds lists the resources that can keep a new config from reaching a pool, with no sign on the pool itself.
var ConfigKinds = []*kind.Resource{KubeletConfigKind.Resource, RuntimeConfigKind.Resource, BuildKind.Resource}

// These declare the resources in ConfigKinds.
var (
	KubeletConfigKind = declareConfig("KubeletConfig", "kubeletconfigs")
	RuntimeConfigKind = declareConfig("ContainerRuntimeConfig", "containerruntimeconfigs")

	BuildKind = kind.Declare(kind.Resource{
		GVR:      mcfgv1.GroupVersion.WithResource("machineosbuilds"),
		Kind:     "MachineOSBuild",
		Optional: true,
		Fields: kind.Fields{
			"metadata": {"creationTimestamp": nil, "labels": kind.FieldSet(buildPoolLabel)},
			"spec":     {"machineConfig": kind.FieldSet("name")},
			"status":   {"conditions": kind.FieldSet("type", "status", "message", "lastTransitionTime")},
		},
	}, buildOf)
)

// Config is a KubeletConfig or a ContainerRuntimeConfig. The MCO renders no new config for a pool until it has
// processed every Config that selects the pool. The pool still reports Updated.
type Config struct {
	Kind string
	Name string
	// Failed is true if the last condition is Failure. Each retry renews that condition, so its age is not known.
	Failed bool
	// Message is the MCO's explanation of the failure.
	Message string
	// UnclearSelector is true if the pool selector is empty or invalid. The Config then may affect any pool.
	UnclearSelector bool

	processed bool
	selector  Selector
}

// configObject has the fields that KubeletConfig and ContainerRuntimeConfig share.
type configObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		PoolSelector *metav1.LabelSelector `json:"machineConfigPoolSelector,omitempty"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64                           `json:"observedGeneration,omitempty"`
		Conditions         []mcfgv1.KubeletConfigCondition `json:"conditions,omitempty"`
	} `json:"status"`
}

func declareConfig(kindName, resource string) kind.Typed[Config] {
	return kind.Declare(kind.Resource{
		GVR:      mcfgv1.GroupVersion.WithResource(resource),
		Kind:     kindName,
		Optional: true,
		Fields: kind.Fields{
			"metadata": kind.FieldSet("generation"),
			"spec":     kind.FieldSet("machineConfigPoolSelector"),
			"status":   {"observedGeneration": nil, "conditions": kind.FieldSet("type", "message")},
		},
	}, func(object *configObject) Config { return configOf(kindName, object) })
}

func configOf(kindName string, object *configObject) Config {
	selector, _ := NewSelector(object.Spec.PoolSelector) // An invalid selector has no requirements.
	c := Config{
		Kind:            kindName,
		Name:            object.Name,
		UnclearSelector: object.Spec.PoolSelector != nil && len(selector.requirements) == 0,
		selector:        selector,
	}
	if conditions := object.Status.Conditions; len(conditions) > 0 {
		last := conditions[len(conditions)-1]
		c.processed = last.Type == mcfgv1.KubeletConfigSuccess && object.Status.ObservedGeneration >= object.Generation
		if last.Type == mcfgv1.KubeletConfigFailure {
			c.Failed, c.Message = true, last.Message
		}
	}
	return c
}

// IsCertainToBlock reports whether the Config is certain to keep a new config from the pools that list it.
// A Config that has not failed is normally processed within seconds.
func (c Config) IsCertainToBlock() bool { return c.Failed && !c.UnclearSelector }

// unprocessedConfigs returns the Configs that the MCO has not processed successfully.
func unprocessedConfigs(listings kind.Listings) []Config {
	all := slices.Concat(KubeletConfigKind.In(listings), RuntimeConfigKind.In(listings))
	return slices.DeleteFunc(all, func(c Config) bool { return c.processed })
}

// configsOf returns the Configs that select the pool, or that may select it.
func (p Pool) configsOf(all []Config) []Config {
	var configs []Config
	for _, c := range all {
		if selected, _ := c.selector.selects(p.labels, false); selected || c.UnclearSelector {
			configs = append(configs, c)
		}
	}
	return configs
}

// Build is a MachineOSBuild, which builds an OS image from a rendered config. A pool that uses on-cluster builds
// updates no node until the image is ready.
type Build struct {
	Name string
	// Message is the MCO's explanation of the failure, and Since is the time of the failure.
	Message string
	Since   time.Time
	// Lasting is true if the build failed at least ten minutes ago. It is set only in Pool.FailedBuild.
	Lasting bool

	failed  bool
	config  string
	pool    string
	created time.Time
}

func buildOf(build *mcfgv1.MachineOSBuild) Build {
	b := Build{Name: build.Name, config: build.Spec.MachineConfig.Name, pool: build.Labels[buildPoolLabel], created: build.CreationTimestamp.UTC()}
	if c := meta.FindStatusCondition(build.Status.Conditions, string(mcfgv1.MachineOSBuildFailed)); c != nil && c.Status == metav1.ConditionTrue {
		b.failed, b.Message, b.Since = true, c.Message, c.LastTransitionTime.UTC()
	}
	return b
}

// failedBuild returns the newest build of the pool's target config if that build has failed, and otherwise nil.
func (p Pool) failedBuild(all []Build, clock *calendar.Clock) *Build {
	var newest *Build
	for _, b := range all {
		isOfPool := p.target != "" && b.config == p.target && (b.pool == "" || b.pool == p.Name)
		if isOfPool && (newest == nil || b.created.After(newest.created) || (b.created.Equal(newest.created) && !b.failed)) {
			newest = &b
		}
	}
	if newest == nil || !newest.failed {
		return nil
	}
	newest.Lasting = clock.HasPassed(newest.Since.Add(gracePeriod))
	return newest
}
