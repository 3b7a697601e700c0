package localcluster

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
)

// NoProfile stands for a cluster in which the guard is not installed.
const NoProfile = ""

// crdFolder is where etcd holds the CRDs, by name.
const crdFolder = "/registry/apiextensions.k8s.io/customresourcedefinitions/"

// ownFolders hold what the API server keeps up to date by itself.
var ownFolders = []string{
	"/registry/apiregistration.k8s.io/",
	"/registry/configmaps/kube-system/",
	"/registry/flowschemas/",
	"/registry/leases/kube-system/",
	"/registry/prioritylevelconfigurations/",
}

// contents is what etcd holds, by key.
type contents map[string][]byte

// Reset makes the cluster as good as a new one with this profile installed, which costs far less than starting one.
// It ends the guards and the workloads, and empties the audit log. The API server's metrics go on.
func (c *Cluster) Reset(ctx context.Context, profile string) error {
	err := errors.Join(
		c.Vacate(),
		c.useKeyPair(c.firstKeyPair),
		os.Truncate(c.path("audit.log"), 0),
	)
	if err != nil {
		return err
	}
	if saved, found := c.whenNew[profile]; found {
		return c.restore(ctx, saved)
	}
	if err := c.restore(ctx, c.whenNew[NoProfile]); err != nil {
		return err
	}
	if err := c.Install(ctx, profile); err != nil {
		return err
	}
	return c.save(ctx, profile)
}

func (c *Cluster) save(ctx context.Context, profile string) error {
	stored, err := c.readEtcd(ctx)
	if err != nil {
		return err
	}
	c.whenNew[profile] = stored
	return nil
}

// restore writes straight to etcd, so that no finalizer or webhook has a say. It returns once the API server has followed.
func (c *Cluster) restore(ctx context.Context, saved contents) error {
	stored, err := c.readEtcd(ctx)
	if err != nil {
		return err
	}
	for _, key := range differingKeys(saved, stored) {
		if crd, isCRD := strings.CutPrefix(key, crdFolder); isCRD {
			err = c.restoreCRD(ctx, crd, saved[key])
		} else {
			err = c.write(ctx, key, saved[key])
		}
		if err != nil {
			return err
		}
	}
	return c.awaitWebhookConfigurations(ctx)
}

// restoreCRD removes a CRD, and puts the saved one in its place if there is one.
// It takes two steps because the API server shows when a CRD has come or gone, but not when it has changed.
func (c *Cluster) restoreCRD(ctx context.Context, name string, saved []byte) error {
	for _, value := range [][]byte{nil, saved} {
		if err := c.write(ctx, crdFolder+name, value); err != nil {
			return err
		}
		if err := c.awaitServed(ctx, name, value != nil); err != nil {
			return err
		}
	}
	return os.RemoveAll(c.path("cache")) // This is where oc and helm remember what is served.
}

// write stores a value, or deletes the key if the value is nil.
// Each write is a transaction, because the API server expects each change to have a resourceVersion of its own.
func (c *Cluster) write(ctx context.Context, key string, value []byte) error {
	step := operation{Put: keyValue{Key: []byte(key), Value: value}}
	if value == nil {
		step = operation{Delete: keyValue{Key: []byte(key)}}
	}
	return c.commit(ctx, transaction{Operations: []operation{step}})
}

func differingKeys(before, after contents) []string {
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
	return slices.DeleteFunc(keys, isTheAPIServersOwn)
}

func isTheAPIServersOwn(key string) bool {
	return slices.ContainsFunc(ownFolders, func(folder string) bool { return strings.HasPrefix(key, folder) })
}
