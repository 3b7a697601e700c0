package localcluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook"
)

// Get fetches a URL, with a bearer token unless that is empty. Any status but 200 is an error.
func (g *Guard) Get(ctx context.Context, url, token string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	body, err := send(g.HTTP, request)
	return string(body), err
}

// Post sends a body straight to the webhook, as any pod could, and returns the reply's.
func (g *Guard) Post(ctx context.Context, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+g.Webhook+webhook.Path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return send(g.HTTP, request)
}

// Ask is Post with the reply decoded.
func (g *Guard) Ask(ctx context.Context, body []byte) (*admissionv1.AdmissionResponse, error) {
	reply, err := g.Post(ctx, body)
	if err != nil {
		return nil, err
	}
	var review admissionv1.AdmissionReview
	err = json.Unmarshal(reply, &review)
	return review.Response, err
}

// send returns the body of the reply to a request. Any status but 200 is an error.
func send(client *http.Client, request *http.Request) ([]byte, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, err
}

// Metric returns the value of a series, written as it is exposed, such as `name{label="value"}`.
func (g *Guard) Metric(ctx context.Context, series string) (float64, error) {
	metrics, err := g.Get(ctx, "http://"+g.Metrics+"/metrics", "")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(metrics) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("no series %s", series)
}
