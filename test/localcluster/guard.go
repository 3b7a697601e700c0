package localcluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Guard is one replica: a process with the Deployment's arguments and its service account's rights.
type Guard struct {
	// Its addresses, as host:port.
	Webhook, Health, Metrics string
	// HTTP trusts its certificate.
	HTTP    *http.Client
	Process *os.Process

	service *service
	logFile string
	exited  chan struct{}
}

// StartGuard starts a replica, waits until it is ready, and adds it to the Service.
func (c *Cluster) StartGuard(ctx context.Context, flags ...string) (*Guard, error) {
	g, err := c.LaunchGuard(ctx, flags...)
	if err != nil {
		return nil, err
	}
	return g, g.AwaitReady(ctx)
}

// LaunchGuard starts a replica and does not wait for it. Its metrics are plain HTTP unless a flag says otherwise.
func (c *Cluster) LaunchGuard(ctx context.Context, flags ...string) (*Guard, error) {
	var deployment appsv1.Deployment
	if err := c.Client.Get(ctx, client.ObjectKey{Namespace: Name, Name: Name}, &deployment); err != nil {
		return nil, err
	}
	pod := deployment.Spec.Template.Spec
	kubeconfig, err := c.serviceAccountKubeconfig(ctx, pod.ServiceAccountName)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.ca)
	transport := &http.Transport{
		TLSClientConfig:     &tls.Config{RootCAs: roots},
		MaxIdleConnsPerHost: 64,
	}
	g := &Guard{
		HTTP:    &http.Client{Timeout: patience, Transport: transport},
		service: c.service,
		logFile: c.path(fmt.Sprintf("guard-%d.log", len(c.guards))),
		exited:  make(chan struct{}),
	}
	for _, address := range []*string{&g.Webhook, &g.Health, &g.Metrics} {
		if *address, err = freeAddress(ctx); err != nil {
			return nil, err
		}
	}
	log, err := os.Create(g.logFile)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	localFlags := []string{
		"--kubeconfig=" + kubeconfig,
		"--cert-dir=" + c.CertDir(),
		"--metrics-secure=false",
		"--webhook-bind-address=" + g.Webhook,
		"--health-probe-bind-address=" + g.Health,
		"--metrics-bind-address=" + g.Metrics,
	}
	arguments := slices.Concat(pod.Containers[0].Args, localFlags, flags)
	command := exec.CommandContext(context.WithoutCancel(ctx), c.Binary, arguments...)
	command.Stdout = log
	command.Stderr = log
	command.Env = append(os.Environ(), "GOGC=", "GOMEMLIMIT=") // The guard collects garbage as in its pod, whatever is set for the tools.
	for _, variable := range pod.Containers[0].Env {
		if from := variable.ValueFrom; from != nil && from.ResourceFieldRef != nil && from.ResourceFieldRef.Resource == "limits.memory" {
			variable.Value = strconv.FormatInt(pod.Containers[0].Resources.Limits.Memory().Value(), 10)
		}
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	g.Process = command.Process
	c.guards = append(c.guards, g)
	go func() {
		defer close(g.exited)
		_ = command.Wait()
	}()
	return g, nil
}

// Token returns a token of a service account in the guard's namespace.
func (c *Cluster) Token(ctx context.Context, account string) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(7 * 24 * 3600))}}
	serviceAccount := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: Name, Name: account}}
	err := c.Client.SubResource("token").Create(ctx, serviceAccount, request)
	return request.Status.Token, err
}

func (c *Cluster) serviceAccountKubeconfig(ctx context.Context, account string) (string, error) {
	token, err := c.Token(ctx, account)
	if err != nil {
		return "", err
	}
	config, err := clientcmd.LoadFromFile(c.Admin.Kubeconfig)
	if err != nil {
		return "", err
	}
	for user := range config.AuthInfos {
		config.AuthInfos[user] = &clientcmdapi.AuthInfo{Token: token}
	}
	file := c.path(fmt.Sprintf("guard-%d.kubeconfig", len(c.guards)))
	return file, clientcmd.WriteToFile(*config, file)
}

// AwaitReady waits for /readyz, and adds the replica to the Service.
func (g *Guard) AwaitReady(ctx context.Context) error {
	err := Await(ctx, func() error {
		if !g.running() {
			return nil // Stop waiting. The exit is reported below.
		}
		_, err := g.Get(ctx, "http://"+g.Health+"/readyz", "")
		return err
	})
	if err != nil || !g.running() {
		return errors.Join(err, errors.New("the guard did not become ready:\n"+g.Log()))
	}
	g.service.add(g.Webhook)
	return nil
}

func (g *Guard) running() bool {
	select {
	case <-g.exited:
		return false
	default:
		return true
	}
}

// Stop ends the replica as the deletion of its pod would.
func (g *Guard) Stop() { g.end(syscall.SIGTERM) }

// Kill ends the replica at once.
func (g *Guard) Kill() { g.end(syscall.SIGKILL) }

func (g *Guard) end(signal syscall.Signal) {
	_ = g.Process.Signal(signal) // It fails only if the process has ended.
	g.service.remove(g.Webhook)
	<-g.exited
}

// Log returns what the replica has logged.
func (g *Guard) Log() string {
	log, err := os.ReadFile(g.logFile)
	if err != nil {
		return err.Error()
	}
	return string(log)
}
