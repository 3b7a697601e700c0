// Package source reads the cluster that a command is asked about, from files or from its API server.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/dump"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Cluster is a cluster that has been read and is ready to be assessed.
type Cluster struct {
	assessment.Input
	// Live is set unless the cluster was read from files.
	Live bool
	// Name is the infrastructure name of the cluster. It is empty if the Infrastructure was not read.
	Name string
	// Namespace is set if only the workloads of that namespace were read. Version is then empty if it could not be read.
	Namespace string
	// At is the request time if the user chose one, and is otherwise zero.
	At time.Time
	// Notes are clauses that tell the reader about problems with the data.
	Notes []string
	// Stale is set if a Follower has no current data for a resource type that only some rules need. It gives the cause.
	Stale error
	// Evaluate asks the cluster's monitoring whether the cluster is exposed to the known risks that the PromQL queries
	// describe. The map has an entry only for a query with a certain answer. Evaluate fails only if a URL that the user
	// named does not answer. If the cluster's own monitoring cannot be used, it adds a note. It is never nil.
	Evaluate func(ctx context.Context, queries []string) (map[string]bool, error)

	// triedPolicy and givenSignatures are what the user's files added to a live cluster.
	triedPolicy     *v1alpha1.UpgradePolicy
	givenSignatures []corev1.ConfigMap
}

// Result is a cluster with its assessment.
type Result struct {
	Cluster *Cluster
	*assessment.Assessment
}

// Options say where to read a cluster.
type Options struct {
	Paths []string
	Files archive.Options
	// Connect returns the client configuration for the live cluster. It is called only if the files hold no cluster, and may be nil.
	Connect func() (*rest.Config, error)
	// Policy, if set, is applied in place of the cluster's own and of any in the files.
	Policy        *v1alpha1.UpgradePolicy
	PolicyOptions policy.Options
	// Also lists resource types to read from a live cluster even if no rule that runs needs them.
	Also []*kind.Resource
	// Without lists resource types not to read from a live cluster. The rules that need them then lack data.
	Without []*kind.Resource
	// Namespace, if set, limits the read to the objects that the drains of that namespace depend on.
	// The user then needs no permission outside the namespace.
	Namespace string
	// Alerts asks for the rule firing-alerts.
	Alerts bool
	// Prometheus, if set, is queried instead of the cluster's own monitoring.
	Prometheus *url.URL
	// MonitoringPatience, if set, replaces monitoring.DefaultPatience.
	MonitoringPatience time.Duration
}

// Read reads the files, if any. If they hold only a policy and signatures, it applies those to the live cluster.
func Read(ctx context.Context, options Options) (*Cluster, error) {
	contents, err := readFiles(options)
	if err != nil {
		return nil, err
	}
	if options.Namespace != "" {
		return readNamespace(ctx, options, contents)
	}
	if versions := cluster.VersionKind.In(contents.Objects.Listings); len(versions) > 0 {
		return fromDump(ctx, contents, versions[0], options)
	}
	c, err := newLiveCluster(options, contents)
	if err != nil {
		return nil, err
	}
	err = c.readLive(ctx, options)
	switch {
	case err == nil:
		return c, nil
	case len(options.Paths) > 0:
		return nil, withNotes(fmt.Errorf("%s, and the live cluster cannot be read: %w", noVersionIn(options.Paths), err), contents.Notes)
	default:
		return nil, err
	}
}

func readFiles(options Options) (*dump.Contents, error) {
	contents, err := dump.Read(options.Paths, allKinds(), options.Files)
	if err != nil {
		return nil, shortened(err)
	}
	if options.Policy != nil {
		contents.Replaced = cmp.Or(contents.Replaced, contents.Policy)
		contents.Policy = options.Policy
		delete(contents.Objects.Listings, cluster.PolicyKind.Resource) // It no longer matters if the files lack the cluster's own.
	}
	return contents, nil
}

// newLiveCluster returns a cluster that has yet to be read, with the policy and signatures from the files.
// It fails if the files look like an incomplete dump.
func newLiveCluster(options Options, contents *dump.Contents) (*Cluster, error) {
	signatures := cluster.SignatureKind.In(contents.Objects.Listings)
	nothingToTry := contents.Policy == nil && len(signatures) == 0
	if contents.OfCluster || options.Connect == nil || (len(options.Paths) > 0 && nothingToTry) {
		return nil, withNotes(errors.New(noVersionIn(options.Paths)+". To create a dump, run: "+dump.Recipe), contents.Notes)
	}
	return &Cluster{Live: true, Notes: contents.Notes, triedPolicy: contents.Policy, givenSignatures: signatures, Evaluate: noAnswers}, nil
}

func noVersionIn(paths []string) string { return "there is no ClusterVersion in " + listPaths(paths) }

// ReadPolicy reads a file that holds a policy to try out.
func ReadPolicy(path string, options archive.Options) (*v1alpha1.UpgradePolicy, error) {
	contents, err := dump.Read([]string{path}, allKinds(), options)
	if err != nil {
		return nil, shortened(err)
	}
	if contents.Policy == nil {
		return nil, withNotes(errors.New(path+" does not contain an UpgradePolicy named "+v1alpha1.PolicyName), contents.Notes)
	}
	return contents.Policy, nil
}

// allKinds returns every resource type that any command or policy could need, because the policy in a dump is known only after the dump has been read.
func allKinds() dump.Kinds {
	return rules.CommandKinds()
}

func fromDump(ctx context.Context, contents *dump.Contents, version *configv1.ClusterVersion, options Options) (*Cluster, error) {
	c := &Cluster{Input: assessment.Input{Version: version}, Notes: contents.Notes, Evaluate: noAnswers}
	signatures := contents.Objects.Listings[cluster.SignatureKind.Resource]
	c.Signatures = func() ([]corev1.ConfigMap, error) {
		found := cluster.SignatureKind.InListing(signatures)
		if len(found) == 0 && contents.Objects.FromDump {
			return nil, errors.New("the files contain no signatures")
		}
		if len(found) == 0 && signatures.IsIncomplete() {
			return nil, errors.New(signatures.Why)
		}
		return found, nil
	}
	c.setPolicy(contents.Policy, contents.Replaced)
	objects := contents.Objects
	if options.Prometheus != nil {
		var err error
		if objects.Alerts, err = c.startMonitoring(ctx, monitoringOfDump(ctx, options), options)(); err != nil {
			return nil, err
		}
	} else if c.wantsAlerts(options) {
		objects.Alerts = contents.Alerts
	}
	now := time.Now()
	c.takeSnapshot(objects, cmp.Or(contents.Time, now), now, options.PolicyOptions)
	return c, nil
}

// takeSnapshot builds the snapshot of objects that were read at readAt. For a live cluster, both times are by the clock of
// its API server.
func (c *Cluster) takeSnapshot(objects cluster.Objects, readAt, now time.Time, options policy.Options) {
	if objects.Alerts != nil {
		c.Policy = c.Policy.WithAlerts()
	}
	c.setTimes(readAt, now, options)
	c.setSnapshot(c.Policy.Snapshot(objects, readAt))
}

// setTimes sets the times by which the cluster is judged, and drops the exemptions that have expired.
func (c *Cluster) setTimes(readAt, now time.Time, options policy.Options) {
	c.Policy = c.Policy.With(options, now)
	c.Time = readAt.UTC().Truncate(time.Second)
	c.At = options.At
	c.RequestTime = cmp.Or(options.At, now)
}

func (c *Cluster) setSnapshot(snapshot *cluster.Snapshot) {
	c.Snapshot = snapshot
	c.Name = text.Short(snapshot.Infrastructure().Name)
	objects := snapshot.Objects
	infrastructure := objects.Coverage(cluster.InfrastructureKind.Resource)
	if infrastructure.IsIncomplete() && !objects.FromDump && !objects.OfOneNamespace {
		c.Notes = append(c.Notes, infrastructure.Why+", so the cluster is assumed to be self-managed")
	}
}

// ID returns the ID of the cluster.
func (c *Cluster) ID() string { return text.Short(string(c.Version.Spec.ClusterID)) }

// setPolicy applies a policy. If the policy sets no mode, it takes the mode of the policy that it replaces. Either policy may be nil.
func (c *Cluster) setPolicy(applied, replaced *v1alpha1.UpgradePolicy) {
	applied = cmp.Or(applied, &v1alpha1.UpgradePolicy{})
	replaced = cmp.Or(replaced, &v1alpha1.UpgradePolicy{})
	c.Policy = policy.New(applied.Spec, cmp.Or(replaced.Spec.Mode, replaced.Status.Mode, applied.Status.Mode, v1alpha1.Enforce))
	for _, problem := range c.Policy.Problems {
		c.Notes = append(c.Notes, "the policy is not valid: "+problem)
	}
}
