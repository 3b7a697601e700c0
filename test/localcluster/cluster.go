// Package localcluster runs a real etcd and kube-apiserver on loopback, with OpenShift's
// CRDs and the guard's shipped manifests. No operator runs in it, so nothing is ever updated.
// [Cluster.RunWorkloads] adds the controllers and the scheduler, so that nodes can be drained.
package localcluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	apiserverv1 "github.com/openshift/api/apiserver/v1"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
)

const (
	loopback = "127.0.0.1"
	// patience is the timeout of every wait. It is long, so that only a real failure reaches it.
	patience = 2 * time.Minute

	auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [
	  {"level": "Metadata", "verbs": ["update", "patch"], "resources": [{"group": "config.openshift.io", "resources": ["clusterversions"]}]}]}`
)

// Options select a kind of cluster.
type Options struct {
	// NoPoolAPI leaves out the MachineConfigPool CRD.
	NoPoolAPI bool
}

// Cluster is a running control plane.
type Cluster struct {
	*Project
	// Dir holds its kubeconfigs, certificates and logs, and is removed by Stop.
	Dir    string
	Client client.Client
	// Admin is a cluster admin.
	Admin User

	options Options
	env     *envtest.Environment
	service *service
	guards  []*Guard
	ca      []byte
	// stopWorkloads is set by RunWorkloads.
	stopWorkloads func() error
	// Reset goes back to the first key pair, and to what etcd held when the cluster was new, with each profile.
	firstKeyPair KeyPair
	whenNew      map[string]contents
}

// Start starts a cluster with no objects and no guard.
func Start(ctx context.Context, options Options) (_ *Cluster, err error) {
	logf.SetLogger(logr.Discard())
	c := &Cluster{options: options, whenNew: map[string]contents{}}
	if c.Project, err = prepare(); err != nil {
		return nil, err
	}
	if c.Dir, err = os.MkdirTemp("", "upgrade-guard-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Stop())
		}
	}()
	if err := c.startControlPlane(); err != nil {
		return nil, err
	}
	if c.service, err = newService(ctx); err != nil {
		return nil, err
	}
	if c.Admin, err = c.AddUser("admin", "system:masters"); err != nil {
		return nil, err
	}
	if c.firstKeyPair, err = NewKeyPair(); err != nil {
		return nil, err
	}
	return c, errors.Join(
		c.useKeyPair(c.firstKeyPair),
		c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cluster.SignatureNamespace}}),
		c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cluster.AdminAcksKind.Only.Namespace}}),
		c.save(ctx, NoProfile),
	)
}

// useKeyPair gives the pair to the guards, and makes Install trust it.
func (c *Cluster) useKeyPair(pair KeyPair) error {
	c.ca = pair.Certificate
	return pair.WriteTo(c.CertDir())
}

// Offline returns a cluster that does not run, for commands that need none. Only its Project and its Admin's shell work.
func Offline(dir string) (*Cluster, error) {
	project, err := prepare()
	if err != nil {
		return nil, err
	}
	c := &Cluster{Project: project, Dir: dir}
	// An empty kubeconfig keeps the commands away from the developer's own clusters.
	c.Admin = User{Kubeconfig: c.path("admin.kubeconfig"), cluster: c}
	return c, os.WriteFile(c.Admin.Kubeconfig, nil, 0o600)
}

func (c *Cluster) startControlPlane() error {
	scheme := runtime.NewScheme()
	err := errors.Join(
		clientgoscheme.AddToScheme(scheme),
		apiextensionsv1.AddToScheme(scheme),
		apiserverv1.Install(scheme),
		configv1.Install(scheme),
		mcfgv1.Install(scheme),
		v1alpha1.AddToScheme(scheme),
		os.Mkdir(c.path("apiserver"), 0o700),
		os.Mkdir(c.path("etcd"), 0o700),
		os.WriteFile(c.path("audit-policy.json"), []byte(auditPolicy), 0o600),
	)
	if err != nil {
		return err
	}
	crds, err := loadCRDs(c.crds(!c.options.NoPoolAPI))
	if err != nil {
		return err
	}
	c.env = &envtest.Environment{
		Scheme:                   scheme,
		CRDs:                     crds,
		BinaryAssetsDirectory:    filepath.Dir(c.tool("etcd")),
		UseExistingCluster:       new(false), // Left unset, an environment variable could point the tests at a real cluster.
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}
	c.env.ControlPlane.Etcd = &envtest.Etcd{Path: c.tool("etcd"), DataDir: c.path("etcd")}
	server := c.env.ControlPlane.GetAPIServer()
	server.Path = c.tool("kube-apiserver")
	server.CertDir = c.path("apiserver")
	server.Configure().
		Set("advertise-address", loopback).
		Set("endpoint-reconciler-type", "none").
		Set("enable-aggregator-routing", "true"). // As on OpenShift, a webhook's Service is called at its endpoints.
		Set("service-cluster-ip-range", "127.1.0.0/24").
		Set("shutdown-watch-termination-grace-period", "1s").
		Set("audit-policy-file", c.path("audit-policy.json")).
		Set("audit-log-path", c.path("audit.log"))
	config, err := c.env.Start()
	if err != nil {
		return err
	}
	config.QPS = -1 // This turns the client's rate limit off.
	c.Client, err = client.New(config, client.Options{Scheme: scheme})
	return err
}

// Vacate ends the guards and the workloads, and leaves the control plane running.
func (c *Cluster) Vacate() error {
	for _, guard := range c.guards {
		guard.Kill()
	}
	c.guards = nil
	if c.stopWorkloads == nil {
		return nil
	}
	err := c.stopWorkloads()
	c.stopWorkloads = nil
	return err
}

// Stop ends every process that the cluster started, and removes its files.
func (c *Cluster) Stop() error {
	err := c.Vacate()
	if c.service != nil {
		c.service.close()
	}
	if c.env != nil {
		err = errors.Join(err, c.env.Stop())
	}
	return errors.Join(err, os.RemoveAll(c.Dir))
}

// RestartAPIServer stops the API server and starts it again, on the same address and etcd.
func (c *Cluster) RestartAPIServer() error { return c.WithAPIServerDown(func() error { return nil }) }

// BackUpEtcd keeps a copy of etcd's data. It restarts the control plane.
func (c *Cluster) BackUpEtcd() error { return c.copyEtcd(c.path("etcd"), c.path("etcd-backup")) }

// RestoreEtcd restarts the control plane from that copy, so its resourceVersions go back.
func (c *Cluster) RestoreEtcd() error { return c.copyEtcd(c.path("etcd-backup"), c.path("etcd")) }

func (c *Cluster) copyEtcd(from, to string) error {
	return c.WithAPIServerDown(func() error {
		etcd := c.env.ControlPlane.Etcd
		if err := errors.Join(etcd.Stop(), os.RemoveAll(to), os.CopyFS(to, os.DirFS(from))); err != nil {
			return err
		}
		etcd.Args = nil // Start would take the last run's arguments for a template.
		return etcd.Start()
	})
}

// WithAPIServerDown stops the API server, calls a function, and starts the server again.
func (c *Cluster) WithAPIServerDown(meanwhile func() error) error {
	server := c.env.ControlPlane.GetAPIServer()
	if err := server.Stop(); err != nil {
		return err
	}
	if err := meanwhile(); err != nil {
		return err
	}
	server.Args = nil // Start would take the last run's arguments for a template.
	return server.Start()
}

// AuditLog returns the API server's record of writes to the ClusterVersion.
func (c *Cluster) AuditLog() ([]auditv1.Event, error) {
	log, err := os.ReadFile(c.path("audit.log"))
	if err != nil {
		return nil, err
	}
	var events []auditv1.Event
	for line := range bytes.Lines(log) {
		var event auditv1.Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("audit log: %w", err)
		}
		events = append(events, event)
	}
	return events, nil
}

// CertDir is where the guards find their certificate.
func (c *Cluster) CertDir() string { return c.path("tls") }

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

// Await calls check until it returns nil, and returns its last error if that never happens.
func Await(ctx context.Context, check func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	})
	if err != nil {
		return errors.Join(err, last)
	}
	return nil
}
