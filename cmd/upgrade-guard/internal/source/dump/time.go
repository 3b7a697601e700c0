package dump

import (
	"bytes"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// heartbeatOf returns a node's newest heartbeat. The result is zero for other objects.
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

// lastChangeIn returns the newest past time at which something happened to an object, or zero.
// By API convention, such fields have names like lastTransitionTime. Deadlines, such as a deletionTimestamp
// or the expiry of a certificate, are ignored because they can be later than the dump.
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
