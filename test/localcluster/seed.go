package localcluster

import (
	"context"
	"path"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Seed is [Cluster.Add] for objects by the thousand. It writes nodes, pods and PDBs straight to etcd,
// so nothing validates them, and each replaces any object of its name. They need their apiVersion and kind.
// Call it while no guard runs: many objects get the same resourceVersion, which no real cluster does.
func (c *Cluster) Seed(ctx context.Context, objects ...client.Object) error {
	var others []client.Object
	byFolder := map[string][]client.Object{}
	for _, object := range objects {
		if folder := etcdFolder(object); folder != "" {
			byFolder[folder] = append(byFolder[folder], object)
		} else {
			others = append(others, object)
		}
	}
	for folder, alike := range byFolder {
		if err := c.createNamespaces(ctx, alike); err != nil {
			return err
		}
		if err := c.seedFolder(ctx, folder, alike); err != nil {
			return err
		}
	}
	return c.Add(ctx, others...)
}

// Rewrite stores a changed pod straight in etcd. Watchers see it as any other change, and it costs the API server far less.
func (c *Cluster) Rewrite(ctx context.Context, pod *corev1.Pod) error {
	stored := pod.DeepCopy()
	stored.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
	stored.ResourceVersion = ""
	value, err := c.encode(stored)
	if err != nil {
		return err
	}
	return c.write(ctx, path.Join(etcdFolder(pod), pod.Namespace, pod.Name), value)
}

// encode returns an object as the API server stores it.
func (c *Cluster) encode(object client.Object) ([]byte, error) {
	return runtime.Encode(protobuf.NewSerializer(c.Client.Scheme(), c.Client.Scheme()), object)
}

// etcdFolder returns where the API server stores such an object, or nothing if Seed leaves it to the API server.
func etcdFolder(object client.Object) string {
	switch object.(type) {
	case *corev1.Node:
		return "/registry/minions"
	case *corev1.Pod:
		return "/registry/pods"
	case *corev1.PersistentVolume:
		return "/registry/persistentvolumes"
	case *policyv1.PodDisruptionBudget:
		return "/registry/poddisruptionbudgets"
	default:
		return ""
	}
}

func (c *Cluster) seedFolder(ctx context.Context, folder string, objects []client.Object) error {
	managedFields, err := c.managedFieldsOf(ctx, objects[0])
	if err != nil {
		return err
	}
	var writers errgroup.Group
	writers.SetLimit(4)
	var batch transaction
	flush := func() {
		full := batch
		batch = transaction{}
		writers.Go(func() error { return c.commit(ctx, full) })
	}
	for _, object := range objects {
		stored := object.DeepCopyObject().(client.Object)
		stored.SetUID(uuid.NewUUID())
		stored.SetGeneration(1)
		stored.SetCreationTimestamp(metav1.Now())
		stored.SetManagedFields(managedFields)
		value, err := c.encode(stored)
		if err != nil {
			return err
		}
		if len(batch.Operations) == maxTransactionOperations || batch.bytes+len(value) > maxTransactionBytes {
			flush()
		}
		key := path.Join(folder, stored.GetNamespace(), stored.GetName())
		batch.Operations = append(batch.Operations, operation{Put: keyValue{Key: []byte(key), Value: value}})
		batch.bytes += len(value)
	}
	flush()
	return writers.Wait()
}

// managedFieldsOf returns the managed fields that the API server gives a copy of the object.
// They are a good part of a real object's size, so seeded objects have to carry them too.
func (c *Cluster) managedFieldsOf(ctx context.Context, object client.Object) ([]metav1.ManagedFieldsEntry, error) {
	sample := object.DeepCopyObject().(client.Object)
	sample.SetName("seed-sample")
	if err := c.create(ctx, sample); err != nil {
		return nil, err
	}
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(sample), sample); err != nil {
		return nil, err
	}
	return sample.GetManagedFields(), c.Client.Delete(ctx, sample, client.GracePeriodSeconds(0))
}
