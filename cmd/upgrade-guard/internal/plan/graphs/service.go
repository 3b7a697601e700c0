package graphs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

const serviceTimeout = 30 * time.Second

// service is an update service. Requests contain the channel and the architecture, and no other information about the
// cluster.
type service struct {
	address *url.URL
	// client uses the default transport, which respects the proxy environment variables and the system's CA certificates.
	client *http.Client
}

func newService(address string) (*service, error) {
	parsed, err := url.Parse(address)
	if err != nil || (parsed.Scheme != "https" && parsed.Scheme != "http") || parsed.Host == "" {
		return nil, errors.New("the address of an update service must be an https or http URL")
	}
	return &service{address: parsed, client: &http.Client{Timeout: serviceTimeout}}, nil
}

// String hides any credentials, because users paste plans into tickets.
func (s *service) String() string { return text.Redact(s.address.String()) }

func (s *service) open(ctx context.Context, channel, architecture string) (io.ReadCloser, string, error) {
	address := *s.address
	query := address.Query()
	query.Set("channel", channel)
	query.Set("arch", architecture)
	address.RawQuery = query.Encode()
	origin := s.String() + " (channel " + channel + ")"

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, "", err
	}
	request.Header.Set("Accept", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return nil, "", fmt.Errorf("the update service cannot be reached: %w", err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, origin, nil
	}
	_ = response.Body.Close()
	message := origin + " returned " + response.Status
	if response.StatusCode == http.StatusNotFound {
		return nil, "", notFoundError(message + " for channel " + channel)
	}
	return nil, "", errors.New(message)
}
