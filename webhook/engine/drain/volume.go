package drain

import (
	"encoding/json"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// VolumeKind declares the PersistentVolume resource. Each volume is stored in the namespace of its claim. A volume that
// confines no pod is trimmed to nil.
var VolumeKind = kind.Declare(kind.Resource{
	GVR:      corev1.SchemeGroupVersion.WithResource("persistentvolumes"),
	Kind:     "PersistentVolume",
	UsedIn:   namespaceOfClaim,
	Refresh:  kind.WatchOnly,
	Optional: true,
	Fields: kind.Fields{
		"spec":   {"claimRef": kind.FieldSet("namespace", "name"), "nodeAffinity": nil},
		"status": kind.FieldSet("phase"),
	},
	Dump: kind.DumpHints{ShortName: "pv"},
}, volumeOf)

// volume is a PersistentVolume that only some nodes can use.
type volume struct {
	claim    string
	affinity volumeAffinity
}

// volumeAffinity holds the required node affinities of some volumes, each as one line of JSON. The volumes of one zone
// or node share one copy in memory. The zero value allows every node.
type volumeAffinity = unique.Handle[string]

func namespaceOfClaim(object metav1.Object) string {
	if claim := object.(*corev1.PersistentVolume).Spec.ClaimRef; claim != nil {
		return claim.Namespace
	}
	return ""
}

func volumeOf(pv *corev1.PersistentVolume) *volume {
	// A released volume keeps its claimRef, although a new claim with the same name has another volume.
	isBound := pv.Spec.ClaimRef != nil && (pv.Status.Phase == corev1.VolumeBound || pv.Status.Phase == "")
	if !isBound || pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil {
		return nil
	}
	encoded, err := json.Marshal(pv.Spec.NodeAffinity.Required)
	if err != nil || len(encoded) > maxConstraintBytes {
		return nil
	}
	return &volume{claim: boundedCopy(pv.Spec.ClaimRef.Name), affinity: unique.Make(string(encoded) + "\n")}
}

// selectorsOf decodes a volumeAffinity.
func selectorsOf(affinity volumeAffinity) ([]*corev1.NodeSelector, error) {
	if affinity == (volumeAffinity{}) {
		return nil, nil
	}
	var selectors []*corev1.NodeSelector
	for line := range strings.Lines(affinity.Value()) {
		selector := &corev1.NodeSelector{}
		if err := json.Unmarshal([]byte(line), selector); err != nil {
			return nil, err
		}
		selectors = append(selectors, selector)
	}
	return selectors, nil
}

// findVolumes sets needsVolumes and affinityOf, which are about the colocated pods only.
func (n *namespace) findVolumes() {
	claimants := map[*Pod]bool{}
	for _, c := range n.colocated {
		for _, pods := range c.podsOn {
			for _, pod := range where(pods, (*Pod).hasClaims) {
				claimants[pod] = true
			}
		}
	}
	n.needsVolumes = len(claimants) > 0
	if !n.needsVolumes {
		return
	}
	byClaim := map[string]volumeAffinity{}
	for _, v := range VolumeKind.EachInPart(n.volumes) {
		if v != nil {
			byClaim[v.claim] = v.affinity
		}
	}
	n.affinityOf = map[*Pod]volumeAffinity{}
	for key, pod := range PodKind.EachInPart(n.pods) {
		if !claimants[pod] {
			continue
		}
		var lines []string
		for _, claim := range pod.demands().claimsOf(key.Name) {
			if affinity, found := byClaim[claim]; found && !slices.Contains(lines, affinity.Value()) {
				lines = append(lines, affinity.Value())
			}
		}
		if len(lines) > 0 {
			n.affinityOf[pod] = unique.Make(strings.Join(lines, ""))
		}
	}
}
