package update_test

import (
	"errors"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

func TestNamingTheTarget(t *testing.T) {
	c := New("4.18.9", History("4.18.20", configv1.CompletedUpdate), Offer("4.18.22"), Signed("4.19.7"), Signed("4.19.7"),
		Signature(Digest("4.19.7"), []byte("junk")),
		Signature(Digest("4.19.8"), Sign(Claim("4.19.7", Digest("4.19.7")))),
		Signed("4.19.9"), Signature(Digest("4.19.9"), Sign(Claim("4.20.0", Digest("4.19.9")))))
	c.Version.Status.ConditionalUpdates = []configv1.ConditionalUpdate{{Release: configv1.Release{Version: "4.18.23", Image: Image("4.18.23")}}}

	for name, want := range map[string]struct {
		request configv1.Update
		target  string
		source  update.Source
		failure update.ResolveFailure
	}{
		"a version":                                   {request: To("4.19.1"), target: "4.19.1", source: update.FromRequest},
		"a version and a new image":                   {request: configv1.Update{Version: "4.19.1", Image: Image("other")}, target: "4.19.1", source: update.FromRequest},
		"an available update from a mirror":           {request: To(Mirrored("4.18.22")), target: "4.18.22", source: update.FromStatus},
		"a conditional update":                        {request: To(Mirrored("4.18.23")), target: "4.18.23", source: update.FromStatus},
		"in the history":                              {request: To(Mirrored("4.18.9")), target: "4.18.9", source: update.FromStatus},
		"the status is preferred to the tag":          {request: To("example.com/r:4.19.0@" + Digest("4.18.9")), target: "4.18.9", source: update.FromStatus},
		"a tag":                                       {request: To("example.com/r:4.19.2-multi"), target: "4.19.2", source: update.FromTag},
		"a signature is preferred to the tag":         {request: To("example.com/r:4.18.25@" + Digest("4.19.7")), target: "4.19.7", source: update.FromSignature},
		"a tag on an unsigned digest":                 {request: To("example.com/r:4.18.25@" + Digest("4.18.25")), target: "4.18.25", source: update.FromTag},
		"valid and invalid signatures":                {request: To(Mirrored("4.19.7")), target: "4.19.7", source: update.FromSignature},
		"a signature of another digest":               {request: To(Mirrored("4.19.8")), failure: update.UnknownImage},
		"signatures that disagree":                    {request: To(Mirrored("4.19.9")), failure: update.UnknownImage},
		"a version with the image of another version": {request: configv1.Update{Version: "4.19.1", Image: Image("4.18.20")}, failure: update.Contradiction},
		"a version that is not SemVer":                {request: configv1.Update{Version: "v4.18.22", Image: Image("4.18.22")}, failure: update.NotSemVer},
		"an unknown major version":                    {request: To("6.0.0"), failure: update.UnknownMajor},
	} {
		t.Run(name, func(t *testing.T) {
			u := c.Update(want.request)
			assert.Equal(t, want.target, u.Target.String())
			assert.Equal(t, want.source, u.NamedBy)
			assert.Equal(t, want.failure, u.ResolveError.Kind)
		})
	}
}

func TestSignaturesAreReadOnlyForAnUnknownDigest(t *testing.T) {
	c, reads := New("4.18.20", Offer("4.18.22")), 0
	signatures := func() ([]corev1.ConfigMap, error) {
		reads++
		return nil, errors.New("forbidden")
	}
	for _, target := range []string{"4.19.7", Mirrored("4.18.22"), "example.com/r:4.19.7", "example.com/r:latest"} {
		update.New(To(target), c.Version, signatures)
	}
	assert.Zero(t, reads)
	assert.Contains(t, update.New(To(Mirrored("4.19.7")), c.Version, signatures).ResolveError.Tried, "the release signatures could not be read (forbidden)")
}

func TestCurrentFallsBackToTheHistory(t *testing.T) {
	cv := New("4.18.20", History("", configv1.PartialUpdate)).Version
	assert.Equal(t, "4.18.20", update.Current(cv).String())
	assert.True(t, update.Current(&configv1.ClusterVersion{}).IsZero())
}

func TestLikelyUpdates(t *testing.T) {
	for name, c := range map[string]struct {
		cluster *Cluster
		want    []string
	}{
		"no available updates": {New("4.18.20"), []string{"NextMinor 4.19"}},
		"from 4.22 to 5.0":     {New("4.22.3"), []string{"NextMinor 5.0"}},
		"available updates":    {New("4.18.9", Offer("4.18.10", "4.18.22", "4.19.7", "4.19.10")), []string{"NewestPatch 4.18.22", "NextMinor 4.19.10"}},
		"a pending request":    {New("4.18.20", Stored(To("4.20.1"))), []string{"StoredRequest 4.20.1", "NextMinor 4.19"}},
		"an accepted request":  {New("4.18.20", Stored(To(Mirrored("4.18.20")))), []string{"NextMinor 4.19"}},
		"only acceptRisks":     {New("4.18.20", Stored(configv1.Update{AcceptRisks: []configv1.AcceptRisk{{Name: "A"}}})), []string{"NextMinor 4.19"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, likely := range update.LikelyUpdates(c.cluster.Version, nil, nil) {
				got = append(got, string(likely.Type)+" "+likely.Update.Name())
			}
			assert.Equal(t, c.want, got)
		})
	}
}
