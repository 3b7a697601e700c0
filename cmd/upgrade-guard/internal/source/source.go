// Package source reads the cluster that a command is asked about, from files or from its API server.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/dump"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Cluster is a cluster, ready to be judged.
type Cluster struct {
	Version    *configv1.ClusterVersion
	Policy     *policy.Policy
	Snapshot   *cluster.Snapshot
	Signatures update.Signatures
	// Live is set unless the cluster was read from files.
	Live bool
	// Name is the Infrastructure's name for the cluster. It is empty if that was not read.
	Name string
	// Namespace is set if only that namespace's drains were read. Version is then empty if it could not be read.
	Namespace string
	// Time is when the cluster was as the snapshot shows it.
	Time time.Time
	// At is the time that requests are judged for. It is zero for the present.
	At time.Time
	// Notes tells what the reader should know about the data.
	Notes []string

	// triedPolicy and givenSignatures are what the user's files added to a live cluster.
	triedPolicy     *v1alpha1.UpgradePolicy
	givenSignatures []corev1.ConfigMap
}

// Options say where to read a cluster.
type Options struct {
	Paths []string
	Files archive.Options
	// Connect returns the way to the live cluster. It is called only if the files hold no cluster, and may be nil.
	Connect func() (*rest.Config, error)
	// Policy, if set, is applied in place of the cluster's own and of any in the files.
	Policy        *v1alpha1.UpgradePolicy
	PolicyOptions policy.Options
	// Also are kinds to read from a live cluster even if no rule that runs needs them.
	Also []*kind.Resource
	// Without are kinds not to read from a live cluster. The rules that need them then lack data.
	Without []*kind.Resource
	// Namespace, if set, narrows the reading to what that namespace's drains depend on. Nothing outside it has to be readable.
	Namespace string

	// signatures are added to those in the files.
	signatures []corev1.ConfigMap
}

// Read reads the files, if any. If they hold no more than a policy and signatures, those are tried on the live cluster.
func Read(ctx context.Context, options Options) (*Cluster, error) {
	contents, err := dump.Read(options.Paths, allKinds(), options.Files)
	if err != nil {
		return nil, shortened(err)
	}
	if options.Policy != nil {
		contents.Replaced = cmp.Or(contents.Replaced, contents.Policy)
		contents.Policy = options.Policy
		delete(contents.Objects.Listings, cluster.PolicyKind.Resource) // It no longer matters if the files lack the cluster's own.
	}
	if options.Namespace != "" {
		return readNamespace(ctx, options, contents)
	}
	signatures := slices.Concat(options.signatures, cluster.SignatureKind.In(contents.Objects.Listings))
	if versions := cluster.VersionKind.In(contents.Objects.Listings); len(versions) > 0 {
		return fromDump(contents, versions[0], options.PolicyOptions), nil
	}

	hasFiles := len(options.Paths) > 0
	nothingToTry := contents.Policy == nil && len(signatures) == 0
	noVersion := "no ClusterVersion in " + listPaths(options.Paths)
	if contents.OfCluster || options.Connect == nil || (hasFiles && nothingToTry) {
		return nil, withNotes(errors.New(noVersion+"; make a dump with: "+dump.Recipe), contents.Notes)
	}
	c := &Cluster{Live: true, Notes: contents.Notes, triedPolicy: contents.Policy, givenSignatures: signatures}
	err = c.readLive(ctx, options)
	switch {
	case err == nil:
		return c, nil
	case hasFiles:
		return nil, withNotes(fmt.Errorf("%s, and the live cluster cannot be read: %w", noVersion, err), contents.Notes)
	default:
		return nil, err
	}
}

// OptionsToReread returns the options by which a live cluster was read, with what the files held in place of their paths.
// Standard input and pipes can be read only once.
func (c *Cluster) OptionsToReread(options Options) Options {
	options.Paths = nil
	options.Policy = c.triedPolicy
	options.signatures = c.givenSignatures
	return options
}

// ReadPolicy reads a file that holds a policy to try out.
func ReadPolicy(path string, options archive.Options) (*v1alpha1.UpgradePolicy, error) {
	contents, err := dump.Read([]string{path}, allKinds(), options)
	if err != nil {
		return nil, shortened(err)
	}
	if contents.Policy == nil {
		return nil, withNotes(errors.New(path+" holds no UpgradePolicy named "+v1alpha1.PolicyName), contents.Notes)
	}
	return contents.Policy, nil
}

// allKinds returns all that any policy could need, since a dump's policy is known only once it has been read.
func allKinds() dump.Kinds {
	return append(dump.Kinds{cluster.VersionKind.Resource, cluster.SignatureKind.Resource}, rules.Kinds()...)
}

func fromDump(contents *dump.Contents, version *configv1.ClusterVersion, terms policy.Options) *Cluster {
	c := &Cluster{Version: version, Notes: contents.Notes}
	signatures := contents.Objects.Listings[cluster.SignatureKind.Resource]
	c.Signatures = func() ([]corev1.ConfigMap, error) {
		found := cluster.SignatureKind.InListing(signatures)
		if len(found) == 0 && contents.Objects.FromDump {
			return nil, errors.New("the files hold none")
		}
		if len(found) == 0 && signatures.IsIncomplete() {
			return nil, errors.New(signatures.Why)
		}
		return found, nil
	}
	c.setPolicy(contents.Policy, contents.Replaced)
	c.takeSnapshot(contents.Objects, cmp.Or(contents.Time, time.Now()), terms)
	return c
}

// takeSnapshot builds the snapshot of objects that were read at a time.
func (c *Cluster) takeSnapshot(objects cluster.Objects, readAt time.Time, terms policy.Options) {
	c.Policy = c.Policy.With(terms, time.Now())
	c.Snapshot = c.Policy.Snapshot(objects, readAt)
	c.Name = policy.Sanitized(c.Snapshot.Infrastructure().Name)
	c.Time = readAt.UTC().Truncate(time.Second)
	c.At = terms.At
	infrastructure := objects.Coverage(cluster.InfrastructureKind.Resource)
	if infrastructure.IsIncomplete() && !objects.FromDump && !objects.OfOneNamespace {
		c.Notes = append(c.Notes, infrastructure.Why+", so the cluster is taken to be self-managed")
	}
}

// ID returns the cluster's ID, fit to be shown.
func (c *Cluster) ID() string { return policy.Sanitized(string(c.Version.Spec.ClusterID)) }

// setPolicy applies a policy. One that sets no mode takes that of the policy that it replaces. Either may be nil.
func (c *Cluster) setPolicy(applied, replaced *v1alpha1.UpgradePolicy) {
	applied = cmp.Or(applied, &v1alpha1.UpgradePolicy{})
	replaced = cmp.Or(replaced, &v1alpha1.UpgradePolicy{})
	c.Policy = policy.New(applied.Spec, cmp.Or(replaced.Spec.Mode, replaced.Status.Mode, applied.Status.Mode, v1alpha1.Enforce))
	for _, problem := range c.Policy.Problems {
		c.Notes = append(c.Notes, "the policy is not valid: "+problem)
	}
}
