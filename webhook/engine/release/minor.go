package release

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/version"
)

// Minor is a minor version of OpenShift, X.Y.
type Minor struct{ X, Y int }

func (m Minor) String() string { return strconv.Itoa(m.X) + "." + strconv.Itoa(m.Y) }

// InGeneral returns the Version that stands for any release of the minor version.
func (m Minor) InGeneral() Version { return Version{minor: m, patch: anyPatch, text: m.String()} }

// Before reports whether m is an earlier minor version than other.
func (m Minor) Before(other Minor) bool {
	if m.X != other.X {
		return m.X < other.X
	}
	return m.Y < other.Y
}

// IsKnown reports whether m belongs to a known major version. Steps and skew limits have no meaning otherwise.
func (m Minor) IsKnown() bool { return m.major().x == m.X }

// Exists reports whether m has been or can be released. A major version ends where the next major version begins.
func (m Minor) Exists() bool {
	next := Minor{X: m.X + 1}
	return m.IsKnown() && (!next.IsKnown() || m.step() <= next.step())
}

// StepsFrom counts the minor updates from an earlier minor version to m.
func (m Minor) StepsFrom(earlier Minor) int { return m.step() - earlier.step() }

// Next returns the minor version that follows m.
func (m Minor) Next() Minor {
	if next := (Minor{X: m.X + 1}); m.IsKnown() && next.IsKnown() && m.step()+1 >= next.step() {
		return Minor{X: next.X, Y: m.step() + 1 - next.step()}
	}
	return Minor{X: m.X, Y: m.Y + 1}
}

// MaxRouteMinors is the most minor updates that a route may have. It is more than ten years of releases.
const MaxRouteMinors = 40

// Between returns the minor versions that come after m and before a later minor version.
func (m Minor) Between(later Minor) []Minor {
	var minors []Minor
	for next := m.Next(); later.StepsFrom(next) > 0; next = next.Next() {
		minors = append(minors, next)
	}
	return minors
}

// Kubernetes returns the version of Kubernetes that m ships.
func (m Minor) Kubernetes() Kubernetes { return kubernetesAt(m.step()) }

// OldestKubelet returns the oldest kubelet that m supports. The limit is widest in an EUS release,
// so that worker nodes can stay paused from one EUS release to the next.
func (m Minor) OldestKubelet() Kubernetes { return kubernetesAt(m.step() - m.kubeletLag()) }

// IsEUS reports whether m is an Extended Update Support release, and so has an eus channel.
func (m Minor) IsEUS() bool { return m.IsKnown() && m.kubeletLag() == slices.Max(m.major().kubeletLag) }

// RefusesUpdateTo reports whether the Cluster Version Operator of m refuses the next minor version.
func (m Minor) RefusesUpdateTo(target Minor) bool {
	refused, found := refusedUpdates[m]
	return found && refused == target
}

// major returns the facts about the major version of m, or those about the first major version if it is not known.
func (m Minor) major() major {
	return majors[max(slices.IndexFunc(majors, func(row major) bool { return row.x == m.X }), 0)]
}

func (m Minor) step() int { return m.major().firstStep + m.Y }

func (m Minor) kubeletLag() int {
	lags := m.major().kubeletLag
	return lags[m.Y%len(lags)]
}

// Kubernetes is a minor version of Kubernetes 1. Zero means that the version is not known.
type Kubernetes int

// maxKubernetes is centuries away. A kubelet that reports a higher number is not reporting a version.
const maxKubernetes = 999

// ParseKubelet returns the minor version of a kubelet version such as v1.20.0+bbbc079, or zero if it does not parse.
func ParseKubelet(s string) Kubernetes {
	v, err := version.ParseGeneric(s)
	if err != nil || v.Major() != 1 || v.Minor() > maxKubernetes {
		return 0
	}
	return Kubernetes(v.Minor())
}

func (k Kubernetes) String() string { return "1." + strconv.Itoa(int(k)) }

// LastSupportedBy returns the last minor version of OpenShift that supports a kubelet of version k.
func (k Kubernetes) LastSupportedBy() Minor {
	last := Minor{X: 4, Y: 1}
	for last.Next().OldestKubelet() <= k {
		last = last.Next()
	}
	return last
}

func kubernetesAt(step int) Kubernetes {
	if step < firstAfterSkippedKubernetes.step() {
		return Kubernetes(step + 12)
	}
	return Kubernetes(step + 13)
}
