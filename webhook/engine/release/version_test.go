package release

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustParse(t *testing.T, s string) Version {
	t.Helper()
	if minor, err := ParseMinor(s); err == nil {
		return minor.InGeneral()
	}
	v, err := Parse(s)
	require.NoError(t, err)
	return v
}

func TestParseIsAsStrictAsTheCluster(t *testing.T) {
	for _, s := range []string{"", "4.18", "v4.18.1", " 4.18.1", "4.18.01", "4.18.1.2", "4.18.20-x86_64", "4.18.1-", "4.18.1+", "4.18.1-a..b", "4.99999999999.0"} {
		t.Run(fmt.Sprintf("%q is not a version", s), func(t *testing.T) {
			_, err := Parse(s)
			assert.Error(t, err)
		})
	}
	for _, s := range []string{"4", "4.19.0", "4.19-rc", "4.19.0-a", "4.19.0+a", "v4.19"} {
		t.Run(fmt.Sprintf("%q is not a minor version", s), func(t *testing.T) {
			_, err := ParseMinor(s)
			assert.Error(t, err)
		})
	}
}

func TestBefore(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"4.9.40", "4.10.0", true},
		{"4.18.9", "4.18.10", true},
		{"4.23.5", "5.0.0-ec.1", true},
		{"4.18.10", "4.18.10", false},
		{"4.18.0-rc.1", "4.18.0", true},
		{"4.18.0", "4.18.0-rc.1", false},
		{"4.18.0-ec.9", "4.18.0-fc.0", true},
		{"4.18.0-fc.9", "4.18.0-rc.0+build", true},
		{"4.18.0-rc.9", "4.18.0-rc.10", true},
		{"4.18.0-rc.10", "4.18.0-rc.9", false},
		{"4.18.0-0.nightly-2025-01-01-000000", "4.18.0", false},
		{"4.18.0-okd-scos.ec.1", "4.18.0-okd-scos.ec.2", false},
		{"4.17.0-okd-scos.1", "4.17.0-okd-scos.ec.4", false},
		{"4.11.0-0.okd-2022-11-19-050030", "4.11.0-0.okd-2022-12-02-145640", true},
		{"4.11.0-0.okd-2022-12-02-145640", "4.11.0-0.okd-2022-11-19-050030", false},
		{"4.13.0-0.okd-scos-2023-05-04-192252", "4.13.0-0.okd-scos-2023-05-25-085822", true},
		{"4.13.0-0.okd-2023-05-04-192252", "4.13.0-0.okd-scos-2023-05-25-085822", false},
		{"4.18", "4.18.10", false},
		{"4.17", "4.18.0", true},
	} {
		t.Run(c.a+" before "+c.b, func(t *testing.T) {
			assert.Equal(t, c.want, mustParse(t, c.a).Before(mustParse(t, c.b)))
		})
	}
}

func TestNewest(t *testing.T) {
	available := []string{"4.19.9", "junk", "4.19.10", "4.20.0-rc.2", "4.20.0-rc.10"}
	assert.Equal(t, "4.19.10", Newest(Minor{4, 19}, available).String())
	assert.Equal(t, "4.20.0-rc.10", Newest(Minor{4, 20}, available).String())
	assert.True(t, Newest(Minor{4, 21}, available).IsZero())
}

func TestRangeContains(t *testing.T) {
	for _, c := range []struct {
		constraint, version string
		want                bool
	}{
		{"<4.21, !=4.20.3", "4.20.4", true},
		{"<4.21, !=4.20.3", "4.20.3", false},
		{"<4.21", "4.21.0-rc.1", false},
		{">=4.21", "4.21.0-okd-scos.3", true},
		{"4.18.x || 4.20.x", "4.19", false},
		{">4.20.7, <4.20.9", "4.20", true},
		{">4.20.7, <4.20.8", "4.20", false},
		{"!=4.20.0", "4.20", true},
		{"soon", "4.20.1", false},
	} {
		t.Run(c.version+" in "+c.constraint, func(t *testing.T) {
			assert.Equal(t, c.want, NewRange(c.constraint).Contains(mustParse(t, c.version)))
		})
	}
}

func FuzzVersions(f *testing.F) {
	for _, seed := range []string{"4.18.20", "5.0.0-ec.6+b", "4.19", "v1.29.7+6abe8a1", "<4.21, !=4.20.3", "4.2147483647.0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if v, err := Parse(s); err == nil {
			require.Equal(t, s, v.String())
			require.Regexp(t, `^[0-9A-Za-z.+-]+$`, s, "a version is shown without quoting")
			require.False(t, v.Before(v))
			require.Equal(t, v, Newest(v.Minor(), []string{s, s}))
		}
		if minor, err := ParseMinor(s); err == nil {
			require.Equal(t, s, minor.String())
		}
		if kubelet := ParseKubelet(s); kubelet >= (Minor{4, 1}).Kubernetes() {
			last := kubelet.LastSupportedBy()
			require.LessOrEqual(t, last.OldestKubelet(), kubelet)
			require.Greater(t, last.Next().OldestKubelet(), kubelet)
		}
		if allowed := NewRange(s); allowed.Contains(mustParse(t, "4.20.3")) {
			require.True(t, allowed.Contains(mustParse(t, "4.20")), "a range that contains a patch release must contain its minor version")
		}
	})
}
