package dump

import (
	"bytes"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// heartbeatOf returns a node's newest heartbeat. It is zero for any other object.
func heartbeatOf(decoded metav1.Object) time.Time {
	node, isNode := decoded.(*corev1.Node)
	if !isNode {
		return time.Time{}
	}
	var newest time.Time
	for _, condition := range node.Status.Conditions {
		newest = later(newest, condition.LastHeartbeatTime.Time)
	}
	return newest
}

// lastChangeIn returns the newest time before now at which an object's JSON says that something happened, or zero.
// By the API's conventions such fields are named like lastTransitionTime. Deadlines, such as a
// deletionTimestamp or a certificate's expiry, are left out: they can be later than the dump.
func lastChangeIn(object []byte, now time.Time) time.Time {
	var newest time.Time
	for _, keyEnd := range []string{`Time":`, `"creationTimestamp":`} {
		_, rest, found := bytes.Cut(object, []byte(keyEnd))
		for found {
			value, _, _ := bytes.Cut(bytes.TrimLeft(rest, " \t\n\""), []byte(`"`))
			at, err := time.Parse(time.RFC3339, string(value))
			if err == nil && at.Before(now) {
				newest = later(newest, at)
			}
			_, rest, found = bytes.Cut(rest, []byte(keyEnd))
		}
	}
	return newest
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
