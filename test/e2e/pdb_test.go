package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

func TestNoFixLoosensACephPDB(t *testing.T) {
	daemon := func(app string) Option {
		return Workload("openshift-storage/"+app+"-pdb", "max=0", On("worker-0", "worker-1"), Labelled(map[string]string{"app": app}), Since(time.Hour))
	}
	e := guarded(t, "enforce", daemon("rook-ceph-mon"), daemon("rook-ceph-mgr"))
	e.awaitAdmission(minor)
	report := e.run("upgrade-guard check --to " + minor)
	assert.Contains(t, report, "rook-ceph-mon-pdb")
	assert.Contains(t, report, "rook-ceph-mgr-pdb")
	assert.Contains(t, report, "Do not change the PDB")
	assert.NotRegexp(t, "oc (patch|edit|scale)", report)

	// If another PDB selects the same pods, only that PDB should change.
	e.run("oc create poddisruptionbudget extra -n openshift-storage --selector=app=rook-ceph-mon --max-unavailable=1")
	e.awaitOutput("upgrade-guard check --to "+minor, "oc edit poddisruptionbudget extra -n openshift-storage")
}

func TestAPDBInAPathLikeAMustGathersBlocks(t *testing.T) {
	e := offline(t)
	objects := New(current, offers, Workload("shop/ledger", "max=0", On("worker-0"), Since(time.Hour)))
	i := slices.IndexFunc(objects.Others, func(o client.Object) bool {
		_, isPDB := o.(*policyv1.PodDisruptionBudget)
		return isPDB
	})
	pdb := YAML(objects.Others[i])
	objects.Others = slices.Delete(objects.Others, i, i+1)

	for _, path := range []string{"namespaces/shop/workloads/poddisruptionbudgets.yaml", "namespaces/shop/pdb/ledger.yaml"} {
		e.step(path, func(e *env) {
			folder := e.t.TempDir()
			e.ok(os.MkdirAll(filepath.Join(folder, filepath.Dir(path)), 0o700))
			e.ok(os.WriteFile(filepath.Join(folder, path), pdb, 0o600))
			e.ok(os.WriteFile(filepath.Join(folder, "cluster.yaml"), YAML(objects.List()), 0o600))
			result := e.Admin.Run(e.t.Context(), text.Command("upgrade-guard", "check", "--to", minor, "-f", folder))
			assert.Equal(e.t, 1, result.Code, result.Output())
			assert.Contains(e.t, result.Stdout, "shop/ledger")
		})
	}
}
