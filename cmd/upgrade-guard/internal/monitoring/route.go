package monitoring

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	routeNamespace = "openshift-monitoring"
	routeName      = "thanos-querier"
	theRoute       = "the Route " + routeNamespace + "/" + routeName

	// PortForward serves the Prometheus API at forwardedURL, where it needs no token.
	PortForward  = "oc port-forward -n " + routeNamespace + " deployment/" + routeName + " 9090"
	forwardedURL = "http://127.0.0.1:9090"
)

// ErrNoRouteAPI means that the cluster does not serve Routes, so it has no monitoring that could be found.
var ErrNoRouteAPI = errors.New("the cluster has no API for Routes, so its monitoring cannot be found")

var (
	routeKind = kind.Declare(kind.Resource{
		GVR:        routev1.GroupVersion.WithResource("routes"),
		Kind:       "Route",
		Namespaced: true,
		Only:       kind.Selection{Namespace: routeNamespace, Name: routeName},
	}, admittedHost)

	ingressCAKind = kind.Declare(kind.Resource{
		GVR:        corev1.SchemeGroupVersion.WithResource("configmaps"),
		Kind:       "ConfigMap",
		Namespaced: true,
		Only:       kind.Selection{Namespace: "openshift-config-managed", Name: "default-ingress-cert"},
	}, func(c *corev1.ConfigMap) string { return c.Data["ca-bundle.crt"] })
)

// admittedHost returns a host at which a router serves the Route. It prefers the default router, whose CA is known.
func admittedHost(route *routev1.Route) string {
	isAdmitted := func(c routev1.RouteIngressCondition) bool {
		return c.Type == routev1.RouteAdmitted && c.Status == corev1.ConditionTrue
	}
	var host string
	for _, ingress := range route.Status.Ingress {
		if slices.ContainsFunc(ingress.Conditions, isAdmitted) && (host == "" || ingress.RouterName == "default") {
			host = ingress.Host
		}
	}
	return host
}

// routeURL returns the address of the cluster's own monitoring.
func routeURL(ctx context.Context, api *apiclient.Reader) (*url.URL, error) {
	host, err := get(ctx, api, routeKind)
	switch {
	case isUnserved(err):
		return nil, ErrNoRouteAPI
	case apierrors.IsNotFound(err):
		return nil, errors.New(theRoute + " does not exist")
	case apierrors.IsForbidden(err):
		return nil, errors.New("you do not have permission to get " + theRoute)
	case err != nil:
		return nil, fmt.Errorf("cannot get %s: %w", theRoute, err)
	case host == "":
		return nil, errors.New("no router has admitted " + theRoute)
	default:
		return &url.URL{Scheme: "https", Host: host}, nil
	}
}

// isUnserved reports whether an error is about the API for Routes. The API names a Route that it does not find.
func isUnserved(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) {
		return false
	}
	details := status.Status().Details
	return details == nil || details.Name != routeName || apierrors.IsUnexpectedServerError(err)
}

func get(ctx context.Context, api *apiclient.Reader, k kind.Typed[string]) (string, error) {
	item, err := api.Get(ctx, k.Resource)
	if err != nil {
		return "", err
	}
	return k.Values([]kind.Item{item})[0], nil
}
