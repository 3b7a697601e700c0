package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// querier stands for the router and the proxy in front of Thanos. Its certificate is from a CA of its own.
type querier struct {
	*httptest.Server
	ca       []byte
	requests atomic.Int32
	hangs    atomic.Bool
}

func (e *env) startQuerier(prometheus, token string) *querier {
	target, err := url.Parse(prometheus)
	e.ok(err)
	pair, err := localcluster.NewKeyPair()
	e.ok(err)
	certificate, err := tls.X509KeyPair(pair.Certificate, pair.Key)
	e.ok(err)
	q := &querier{ca: pair.Certificate}
	testEnded := e.t.Context().Done()
	q.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		q.requests.Add(1)
		switch {
		case q.hangs.Load():
			<-testEnded
		case request.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		default:
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, request)
		}
	}))
	q.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	q.StartTLS()
	e.t.Cleanup(q.Close)
	return q
}

// loggedIn returns a user whose kubeconfig has only these credentials.
func (e *env) loggedIn(credentials clientcmdapi.AuthInfo) localcluster.User {
	config, err := clientcmd.LoadFromFile(e.Admin.Kubeconfig)
	e.ok(err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &credentials
	user := e.Admin
	user.Kubeconfig = filepath.Join(e.t.TempDir(), "kubeconfig")
	e.ok(clientcmd.WriteToFile(*config, user.Kubeconfig))
	return user
}

func TestTheCommandsQueryTheClustersMonitoring(t *testing.T) {
	const (
		check       = "upgrade-guard check --to " + minor
		warning     = "[firing-alerts] The critical alert etcdNoLeader in namespace openshift-etcd"
		portForward = "oc port-forward -n openshift-monitoring deployment/thanos-querier 9090"
	)
	e := installed(t, "audit", New(current, offers, Policy(noPolicy)))
	labels := map[string]string{"severity": "critical", "namespace": "openshift-etcd", "instance": "hush"}
	prometheus, err := localcluster.StartPrometheus(t.Context(), t.TempDir(),
		localcluster.PrometheusRule{Alert: "etcdNoLeader", Expr: "vector(1)", Labels: labels},
		localcluster.PrometheusRule{Record: "Applies", Expr: "vector(1)", Labels: labels},
		localcluster.PrometheusRule{Record: "Harmless", Expr: "vector(0)", Labels: labels},
		localcluster.PrometheusRule{Alert: "StillPending", Expr: "vector(1)", For: "1h", Labels: labels},
	)
	e.ok(err)
	t.Cleanup(prometheus.Stop)

	e.run(`oc create namespace openshift-monitoring &&
		oc create serviceaccount pipeline -n openshift-monitoring &&
		oc apply -f manifests/samples/check-roles.yaml -f manifests/samples/monitoring-roles.yaml &&
		for role in upgrade-guard-check upgrade-guard-check-pods; do oc create clusterrolebinding $role --clusterrole=$role --group=system:serviceaccounts; done &&
		for n in openshift-config openshift-config-managed; do oc create rolebinding check -n $n --role=upgrade-guard-check --group=system:serviceaccounts; done`)
	token := strings.TrimSpace(e.Admin.Run(t.Context(), "oc create token pipeline -n openshift-monitoring").Stdout)
	pipeline := e.loggedIn(clientcmdapi.AuthInfo{Token: token})
	q := e.startQuerier(prometheus.URL, token)
	// says runs a command that must succeed, and ignores how its output is wrapped.
	says := func(e *env, user localcluster.User, line string, words ...string) {
		e.t.Helper()
		output := strings.Join(strings.Fields(e.runAs(user, line)), " ")
		for _, w := range words {
			assert.Contains(e.t, output, w)
		}
		assert.NotRegexp(e.t, "hush|StillPending", output)
	}

	e.step("no API for Routes", func(e *env) {
		for _, user := range []localcluster.User{e.Admin, pipeline} {
			assert.NotRegexp(e.t, "alerts|monitoring", e.runAs(user, check+" && upgrade-guard collect | upgrade-guard check -f -"))
		}
	})

	e.run("oc create -f " + text.Quote(e.CRDFiles("route/v1/*/routes.crd.yaml")[0]))
	e.awaitOutput("oc get --raw /apis/route.openshift.io/v1/routes", "RouteList")
	e.step("no permission", func(e *env) { says(e, pipeline, check, "you do not have permission to get the Route", portForward) })

	e.run(`for n in openshift-monitoring openshift-config-managed; do
		oc create rolebinding monitoring -n $n --role=upgrade-guard-monitoring --group=system:serviceaccounts; done`)
	e.step("no Route", func(e *env) { says(e, e.Admin, check, "thanos-querier does not exist") })

	e.run("oc create -f " + e.file([]byte(`{"apiVersion": "route.openshift.io/v1", "kind": "Route",
		"metadata": {"name": "thanos-querier", "namespace": "openshift-monitoring"}, "spec": {"to": {"kind": "Service", "name": "thanos-querier"}}}`)))
	e.run("oc patch routes.route.openshift.io thanos-querier -n openshift-monitoring --subresource=status --type=merge -p " + text.Quote(fmt.Sprintf(
		`{"status": {"ingress": [{"host": %q, "routerName": "default", "conditions": [{"type": "Admitted", "status": "True"}]}]}}`, q.Listener.Addr())))
	e.step("an unknown CA", func(e *env) {
		says(e, pipeline, check+" --insecure-skip-tls-verify", "certificate signed by unknown authority")
		assert.Zero(e.t, q.requests.Load())
	})

	e.run("oc create configmap default-ingress-cert -n openshift-config-managed --from-file=ca-bundle.crt=" + e.file(q.ca))
	e.step("only a certificate", func(e *env) {
		says(e, e.Admin, check+" --kubeconfig "+text.Quote(e.Admin.Kubeconfig), "accepts only a token", portForward+" --kubeconfig")
		says(e, e.Admin, check+" -o json --kubeconfig "+text.Quote(e.Admin.Kubeconfig), portForward+" --kubeconfig")
		says(e, e.Admin, "upgrade-guard fleet", portForward+" --context")
		says(e, e.Admin, "upgrade-guard collect | upgrade-guard check -f -", "accepts only a token")
		says(e, e.Admin, check+" --prometheus "+prometheus.URL, warning)
		assert.Zero(e.t, q.requests.Load())
	})

	tokenFile := filepath.Join(t.TempDir(), "token")
	e.ok(os.WriteFile(tokenFile, []byte(token), 0o600))
	plugin := &clientcmdapi.ExecConfig{
		APIVersion:      "client.authentication.k8s.io/v1",
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command:         "echo",
		Args:            []string{`{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "` + token + `"}}`},
	}
	e.step("a token", func(e *env) { says(e, pipeline, check, warning) })
	e.step("a token file", func(e *env) { says(e, e.loggedIn(clientcmdapi.AuthInfo{TokenFile: tokenFile}), check, warning) })
	e.step("a login plugin", func(e *env) { says(e, e.loggedIn(clientcmdapi.AuthInfo{Exec: plugin}), check, warning) })
	e.step("a named https URL", func(e *env) { says(e, pipeline, check+" --prometheus "+q.URL, warning) })
	e.step("fleet", func(e *env) { says(e, pipeline, "upgrade-guard fleet", "firing-alerts", "etcdNoLeader") })
	e.step("collect", func(e *env) {
		says(e, pipeline, "upgrade-guard collect", `{"name":"etcdNoLeader","severity":"critical","namespace":"openshift-etcd"}`)
		says(e, pipeline, "upgrade-guard collect | upgrade-guard check -f -", warning)
	})

	e.step("known risks", func(e *env) {
		graphs := " --graph " + Graphs{"stable-4.19": {current + ">4.19.90?Applies?Harmless?NotScraped"}}.SaveIn(e.t.TempDir())
		e.run(`oc patch clusterversion version --type=merge -p '{"spec":{"channel":""}}'`)
		says(e, pipeline, "upgrade-guard plan --to 4.19.90 --accept-risk Applies --accept-risk NotScraped"+graphs, "Applies Exposed", "Harmless NotExposed", "NotScraped Unknown")
		recheck := "upgrade-guard check --to 4.19.90 --fail-on risk --accept-risk Applies" + graphs
		assert.Equal(e.t, 1, pipeline.Run(e.t.Context(), recheck).Code)
		says(e, pipeline, recheck+" --accept-risk NotScraped")
	})

	e.step("an update service gets no token", func(e *env) {
		var requests atomic.Int32
		service := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			requests.Add(1)
			assert.Empty(e.t, request.Header.Get("Authorization"))
			http.NotFound(w, request)
		}))
		service.TLS = q.TLS
		service.StartTLS()
		defer service.Close()
		pipeline.Run(e.t.Context(), "SSL_CERT_FILE="+e.file(q.ca)+" upgrade-guard plan --to 4.20 --graph "+service.URL+" --prometheus "+q.URL)
		assert.NotZero(e.t, requests.Load())
	})

	e.step("a named URL that refuses", func(e *env) {
		result := e.Admin.Run(e.t.Context(), "upgrade-guard plan --to 4.19 --prometheus "+q.URL)
		assert.Equal(e.t, 2, result.Code)
		assert.Contains(e.t, result.Stderr, q.URL+": the server requires a valid token")
	})

	q.hangs.Store(true)
	e.step("monitoring hangs", func(e *env) { says(e, pipeline, check, "there was no answer within 4s") })

	e.step("the rule is disabled", func(e *env) {
		e.setPolicy(`{"rules": [{"name": "firing-alerts", "mode": "Disabled"}]}`)
		before := q.requests.Load()
		assert.NotContains(e.t, e.runAs(pipeline, check), "no answer")
		assert.Equal(e.t, before, q.requests.Load())
	})
}
