package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestUnknownTarget(t *testing.T) {
	c := New("4.18.20")
	cases{
		"a patch in an unknown major": {New("6.0.1"), To("6.0.2"), ""},
		"a minor into an unknown major": {New("5.9.1"), To("6.0.0"), `
			blocks: 6.0.0 belongs to a major version whose limits this release of upgrade-guard does not know.
			fix: check the version. If it is right, update upgrade-guard first.`},
		"a bare minor": {c, To("4.19"), `
			blocks: version "4.19" is not strict SemVer, so the cluster would ignore the request.
			fix: set spec.desiredUpdate.version to a full version, X.Y.Z with no leading v. To see those on offer:
			  oc adm upgrade`},
		"a new version over the old image": {New("4.18.20", Offer("4.18.22"), Stored(To(Image("4.18.20")))), configv1.Update{Version: "4.18.22", Image: Image("4.18.20")}, `
			blocks: the request states version 4.18.22, but the cluster knows its image as 4.18.20, so no update to 4.18.22 would start. An earlier update left the image in spec.desiredUpdate.
			fix: set image: "" beside the version, in the manifest if there is one, or else with:
			  oc patch clusterversion version --type=merge -p '{"spec":{"desiredUpdate":{"version":"4.18.22","image":""}}}'`},
		"the same, with the old force": {New("4.18.20", Offer("4.19.7"), Stored(configv1.Update{Image: Image("4.18.20"), Force: true})), configv1.Update{Version: "4.19.7", Image: Image("4.18.20"), Force: true}, `
			blocks: the request states version 4.19.7, but the cluster knows its image as 4.18.20, so no update to 4.19.7 would start. An earlier update left the image in spec.desiredUpdate.
			fix: set image: "" beside the version, and force: false so as not to inherit an earlier request's force, in the manifest if there is one, or else with:
			  oc patch clusterversion version --type=merge -p '{"spec":{"desiredUpdate":{"version":"4.19.7","image":"","force":false}}}'`},
		"the same, but not on offer": {c, configv1.Update{Version: "4.18.22", Image: Image("4.18.20")}, `
			blocks: the request states version 4.18.22, but the cluster knows its image as 4.18.20, so no update to 4.18.22 would start.
			fix: set image: "" beside the version, in the manifest if there is one, or else with:
			  oc patch clusterversion version --type=merge -p '{"spec":{"desiredUpdate":{"version":"4.18.22","image":""}}}'
			The cluster finds an image only for its recommended updates, and 4.18.22 is not one now: put that release's image in place of "".`},
		"an old version over the new image": {c, configv1.Update{Version: "4.18.9", Image: Image("4.18.20")}, `
			blocks: the request states version 4.18.9, but the cluster knows its image as 4.18.20, so no update to 4.18.9 would start. Going back from 4.18.20 to 4.18.9 would also be a downgrade.
			fix: ask for 4.18.20 or later. In a manifest, set spec.desiredUpdate to {version: 4.18.20, image: "", force: false}.`},
		"a forced digest": {c, configv1.Update{Image: Mirrored("?"), Force: true}, `
			blocks: nothing names the image's version: it is not in the ClusterVersion's status; it has no tag; no release signature in openshift-config-managed names it.
			fix: read the version from the image:
			  oc adm release info ` + Mirrored("?") + `
			then state it in place of VERSION, here or in the manifest. The cluster verifies that the two match:
			  oc patch clusterversion version --type=merge -p '{"spec":{"desiredUpdate":{"version":"VERSION","image":"` + Mirrored("?") + `","force":true}}}'`},
		"no image at all": {c, To("a/b; reboot"), `
			blocks: nothing names the image's version: it is not an image reference (invalid reference format).
			fix: set spec.desiredUpdate.image to a reference such as REGISTRY/REPOSITORY@sha256:DIGEST.`},
	}.run(t, "unknown-target")
}
