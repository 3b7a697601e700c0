// Package source reads the cluster that a command is asked about, from files or from its API server.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/dump"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// Cluster is a cluster, ready to be judged.
type Cluster struct {
	Version    *configv1.ClusterVersion
	Policy     *policy.Policy
	Snapshot   *cluster.Snapshot
	Signatures cluster.Signatures
	// Notes tells what the reader should know about the data.
	Notes []string
	// WhySomeNodes is set if only some of the nodes are known. Faults on those are still found.
	WhySomeNodes string

	whyNoPolicy string
}

// Judge is the webhook's verdict, less overrides: there is no requester.
func (c *Cluster) Judge(update cluster.Update) policy.Verdict {
	verdict := c.Policy.Judge(update, c.Snapshot, nil)
	for _, rule := range rules.All {
		switch {
		case verdict.Hosted || slices.Contains(verdict.NotChecked(), rule.Name):
		case rule.ReadsNodes && c.WhySomeNodes != "":
			verdict.AddGap(rule.Name, c.WhySomeNodes)
		case rule.Name == rules.AllowedVersions.Name && c.whyNoPolicy != "":
			verdict.AddGap(rule.Name, c.whyNoPolicy)
		}
	}
	return verdict
}

// Read reads the files, if any. If they hold no more than a policy and signatures, those are tried on the live cluster.
func Read(ctx context.Context, paths []string, options dump.Options, connect func() (*rest.Config, error)) (*Cluster, error) {
	contents, err := dump.Read(paths, options)
	if err != nil {
		return nil, err
	}
	c := &Cluster{WhySomeNodes: contents.WhySomeNodes, Signatures: func() ([]corev1.ConfigMap, error) {
		if len(contents.Signatures) == 0 {
			return nil, errors.New("the files hold none")
		}
		return contents.Signatures, nil
	}}
	names := slices.Clone(paths)
	if i := slices.Index(names, "-"); i >= 0 {
		names[i] = "standard input"
	}
	noVersion := "no ClusterVersion in " + text.List(names, len(names))
	switch {
	case contents.Version != nil:
	case contents.OfCluster || len(paths) > 0 && contents.Policy == nil && len(contents.Signatures) == 0:
		return nil, errors.New(strings.Join(append([]string{noVersion + "; add the output of: oc get clusterversion -o yaml"}, contents.Notes...), "; "))
	default:
		if err := c.readLive(ctx, contents, connect); err != nil && len(paths) > 0 {
			return nil, fmt.Errorf("%s, and the live cluster cannot be read: %w", noVersion, err)
		} else if err != nil {
			return nil, err
		}
	}

	stored := cmp.Or(contents.Policy, &v1alpha1.UpgradePolicy{})
	c.Version = contents.Version
	c.Policy = policy.New(stored.Spec, cmp.Or(stored.Status.Mode, v1alpha1.Enforce))
	c.Snapshot = c.Policy.Snapshot(contents.Objects, cmp.Or(contents.Heartbeat, time.Now()))
	c.Notes = contents.Notes
	for _, problem := range c.Policy.Problems {
		c.Notes = append(c.Notes, "the policy is not valid: "+problem)
	}
	return c, nil
}
