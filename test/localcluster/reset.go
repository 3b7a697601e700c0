package localcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrSpent is what Reset returns for a cluster that cannot be made as good as new.
var ErrSpent = errors.New("the cluster cannot be reset")

// configuringFolders hold what changes the API server itself. It follows such a change late, and does not say when it has.
var configuringFolders = []string{
	"/registry/apiextensions.k8s.io/",
	"/registry/mutatingwebhookconfigurations/",
	"/registry/validatingwebhookconfigurations/",
}

// ownFolders hold what the API server keeps up to date by itself.
var ownFolders = []string{
	"/registry/apiregistration.k8s.io/",
	"/registry/configmaps/kube-system/",
	"/registry/flowschemas/",
	"/registry/leases/kube-system/",
	"/registry/prioritylevelconfigurations/",
}

// Mark remembers the cluster's objects, for Reset.
func (c *Cluster) Mark(ctx context.Context) (err error) {
	c.marked, err = c.readEtcd(ctx)
	return err
}

// Reset ends the guards, and puts every object back as it was at Mark. That costs far less than a new cluster.
// It writes straight to etcd, so that no finalizer or webhook has a say. The audit log and the API server's metrics go on.
func (c *Cluster) Reset(ctx context.Context) error {
	if c.marked == nil || c.restarted || c.stopWorkloads != nil {
		return ErrSpent
	}
	for _, guard := range c.guards {
		guard.Kill()
	}
	c.guards = nil
	stored, err := c.readEtcd(ctx)
	if err != nil {
		return err
	}
	var undo []operation
	for _, key := range differingKeys(c.marked, stored) {
		value, wasThere := c.marked[key]
		switch {
		case isIn(key, ownFolders):
			continue
		case isIn(key, configuringFolders):
			return fmt.Errorf("%w: %s has changed", ErrSpent, key)
		case wasThere:
			undo = append(undo, operation{Put: keyValue{Key: []byte(key), Value: value}})
		default:
			undo = append(undo, operation{Delete: keyValue{Key: []byte(key)}})
		}
	}
	// The API server expects each change to have a resourceVersion of its own, and so a transaction of its own.
	for _, step := range undo {
		if err := c.commit(ctx, transaction{Operations: []operation{step}}); err != nil {
			return err
		}
	}
	return nil
}

func differingKeys(before, after map[string][]byte) []string {
	var keys []string
	for key, value := range before {
		if !bytes.Equal(value, after[key]) {
			keys = append(keys, key)
		}
	}
	for key := range after {
		if _, found := before[key]; !found {
			keys = append(keys, key)
		}
	}
	return keys
}

func isIn(key string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(key, folder) })
}
