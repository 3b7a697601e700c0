package release

import (
	"strconv"

	"k8s.io/apimachinery/pkg/util/version"
)

// stepOf5 is where 5.0 joins the train: it is the same code as 4.23, the last 4.y.
const stepOf5 = 23

// Minor is a minor version of OpenShift, X.Y.
type Minor struct{ X, Y int }

func (m Minor) String() string { return strconv.Itoa(m.X) + "." + strconv.Itoa(m.Y) }

// InGeneral returns the Version that stands for any release of the minor.
func (m Minor) InGeneral() Version { return Version{minor: m, patch: anyPatch, text: m.String()} }

// Before reports whether m is an earlier minor than other.
func (m Minor) Before(other Minor) bool {
	if m.X != other.X {
		return m.X < other.X
	}
	return m.Y < other.Y
}

// IsKnown reports whether the minor's major is a known one. Steps and skew limits mean nothing otherwise.
func (m Minor) IsKnown() bool { return m.X == 4 || m.X == 5 }

// StepsFrom counts the steps along the release train from an earlier minor to m.
func (m Minor) StepsFrom(earlier Minor) int { return m.step() - earlier.step() }

// Next returns the minor one step further along the train.
func (m Minor) Next() Minor {
	if m.X == 4 && m.Y+1 >= stepOf5 {
		return Minor{X: 5, Y: m.Y + 1 - stepOf5}
	}
	return Minor{X: m.X, Y: m.Y + 1}
}

// Kubernetes returns the Kubernetes minor that m ships.
func (m Minor) Kubernetes() Kubernetes { return kubernetesAt(m.step()) }

// OldestKubelet returns the oldest kubelet that m supports. The limit widens towards each
// extended-support release, so that workers can stay paused from one to the next.
func (m Minor) OldestKubelet() Kubernetes {
	// In 4.y a kubelet may be two minors behind an even minor, and one behind an odd one.
	lag := 2 - m.Y%2
	if m.X == 5 {
		// In 5.y the lag runs 1, 2, 3 and then starts again.
		lag = m.Y%3 + 1
	}
	return kubernetesAt(m.step() - lag)
}

func (m Minor) step() int {
	if m.X == 5 {
		return stepOf5 + m.Y
	}
	return m.Y
}

// Kubernetes is a minor version of Kubernetes 1. Zero is an unknown one.
type Kubernetes int

// maxKubernetes is centuries away; a kubelet that claims more is reporting something else.
const maxKubernetes = 999

// ParseKubelet returns the minor of a kubelet version such as v1.20.0+bbbc079, or zero.
func ParseKubelet(s string) Kubernetes {
	v, err := version.ParseGeneric(s)
	if err != nil || v.Major() != 1 || v.Minor() > maxKubernetes {
		return 0
	}
	return Kubernetes(v.Minor())
}

func (k Kubernetes) String() string { return "1." + strconv.Itoa(int(k)) }

// LastSupportedBy returns the last minor that supports kubelet k.
func (k Kubernetes) LastSupportedBy() Minor {
	last := Minor{X: 4, Y: 1}
	for last.Next().OldestKubelet() <= k {
		last = last.Next()
	}
	return last
}

func kubernetesAt(step int) Kubernetes {
	if step < 3 { // OpenShift skipped Kubernetes 1.15.
		return Kubernetes(step + 12)
	}
	return Kubernetes(step + 13)
}
