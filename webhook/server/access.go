package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
)

// allows uses a SubjectAccessReview to check whether user has the permission that spec describes.
func allows(ctx context.Context, c client.Client, user authenticationv1.UserInfo, spec authorizationv1.SubjectAccessReviewSpec) (bool, error) {
	spec.User = user.Username
	spec.UID = user.UID
	spec.Groups = user.Groups
	spec.Extra = map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra { // OpenShift keeps a token's scopes here.
		spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	review := &authorizationv1.SubjectAccessReview{Spec: spec}
	err := c.Create(ctx, review)
	return review.Status.Allowed, err
}

// newMetricsFilter returns a filter that only accepts callers whose token has permission to get /metrics. The filter of
// controller-runtime is not used, because it links in most of an API server and increases the guard's memory use by a
// third.
func newMetricsFilter(config *rest.Config, _ *http.Client) (metricsserver.Filter, error) {
	// Scrapes use a separate client, so that they cannot exhaust the rate limit that admission requests depend on.
	c, err := apiclient.New(config)
	if err != nil {
		return nil, err
	}
	return func(log logr.Logger, metrics http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			status, err := authorizeScrape(r, c)
			if err != nil {
				log.Error(err, "Cannot check whether the caller has permission to read the metrics")
				status = http.StatusInternalServerError
			}
			if status != http.StatusOK {
				http.Error(w, http.StatusText(status), status)
				return
			}
			metrics.ServeHTTP(w, r)
		}), nil
	}, nil
}

func authorizeScrape(r *http.Request, c client.Client) (int, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), callTimeout)
	defer cancel()
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	if err := c.Create(ctx, review); err != nil || !review.Status.Authenticated {
		return http.StatusUnauthorized, err
	}
	getMetrics := authorizationv1.SubjectAccessReviewSpec{
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: "/metrics"},
	}
	if allowed, err := allows(ctx, c, review.Status.User, getMetrics); !allowed {
		return http.StatusForbidden, err
	}
	return http.StatusOK, nil
}
