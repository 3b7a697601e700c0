package e2e

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

func byDigest(version string) string {
	return "oc adm upgrade --to-image " + Mirrored(version) + " --allow-explicit-upgrade"
}

func TestUpdatingByBareDigest(t *testing.T) {
	e := guarded(t, "enforce", Signed("4.17.9"),
		Signature(Digest("4.19.9"), []byte("junk")), Signature(Digest("4.19.9"), Sign(make([]byte, 64<<20))))

	denial := e.refused(e.Admin, byDigest("4.17.9")+" --force", "[downgrade] Version 4.17.9 is older")
	assert.Contains(t, denial, "The image is version 4.17.9, according to its release signature in namespace openshift-config-managed.")

	// With no signature, as on OKD, the printed patch states the version.
	commands := localcluster.PrintedCommands(e.refused(e.Admin, byDigest("4.19.9"), "No release signature in openshift-config-managed matches the image"))
	assert.Equal(t, "oc adm release info "+Mirrored("4.19.9"), commands[0])
	e.refused(e.Admin, commands[1], `"VERSION" is not a valid semantic version`)
	e.run(strings.Replace(commands[1], "VERSION", "4.19.9", 1))
	assert.Equal(t, configv1.Update{Version: "4.19.9", Image: Mirrored("4.19.9")}, *e.stored().Spec.DesiredUpdate)
	e.run("oc adm upgrade --clear")

	signature := New(current, Signed("4.19.9")).Signatures[0]
	signature.Name = "from-the-mirror"
	file := e.file(YAML(signature))
	const named = "The image is version 4.19.9, according to its release signature"
	assert.Contains(t, e.run("upgrade-guard check --to-image "+Mirrored("4.19.9")+" -f "+file), named)
	e.run("oc apply -f " + file)
	assert.Contains(t, e.run(byDigest("4.19.9")), named)
	assert.Equal(t, "signature", e.lastAudit()["named-by"])
	assert.Contains(t, e.run("upgrade-guard check --to-image "+Mirrored("4.19.9")), named)
}
