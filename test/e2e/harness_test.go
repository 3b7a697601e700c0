// Package e2e tests the built guard behind a real API server, with the shipped manifests and the real oc.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Unless a test says otherwise, its cluster is on current and is offered patch and minor.
const current, patch, minor = "4.18.20", "4.18.22", "4.19.7"

// shortIntervals is the flag for a guard whose test would otherwise wait for minutes.
const shortIntervals = "--short-intervals"

var (
	offers   = Offer(patch, minor)
	stranded = Nodes("infra", 2, Roles("infra"))
	noPolicy = v1alpha1.UpgradePolicySpec{}
)

// env is the cluster that one test has to itself.
type env struct {
	*localcluster.Cluster
	t     *testing.T
	guard *localcluster.Guard
}

// step runs a subtest on the same cluster. The subtest gets its own env, so that its failures are reported on its own t.
func (e *env) step(name string, test func(*env)) {
	e.t.Run(name, func(t *testing.T) {
		test(&env{Cluster: e.Cluster, t: t, guard: e.guard})
	})
}

// skipForMissingTool skips a test that needs a tool that is not installed. In CI it fails the test instead,
// so that a failed download cannot silently turn tests off.
func (e *env) skipForMissingTool(reason string) {
	e.t.Helper()
	if os.Getenv("CI") == "true" {
		e.t.Fatalf("a tool that CI requires is missing: %s", reason)
	}
	e.t.Skip(reason)
}

// requireOC ends a test that cannot run with kubectl in place of oc.
func (e *env) requireOC() {
	e.t.Helper()
	if !e.HasOC() {
		e.skipForMissingTool("oc was not found, and kubectl has no adm upgrade command")
	}
}

// runWorkloads starts the controllers and the scheduler, so that Deployments get pods.
func (e *env) runWorkloads() {
	e.t.Helper()
	err := e.RunWorkloads(e.t.Context())
	if errors.Is(err, localcluster.ErrNoControllers) {
		e.skipForMissingTool(err.Error())
	}
	e.ok(err)
}

func (e *env) startGuard(flags ...string) *localcluster.Guard {
	e.t.Helper()
	guard := e.launchGuard(flags...)
	e.ok(guard.AwaitReady(e.t.Context()))
	return guard
}

func (e *env) launchGuard(flags ...string) *localcluster.Guard {
	e.t.Helper()
	guard, err := e.LaunchGuard(e.t.Context(), flags...)
	e.ok(err)
	e.t.Cleanup(func() {
		assert.NotRegexp(e.t, "DATA RACE|panic", guard.Log())
		if e.t.Failed() {
			e.t.Log(guard.Log())
		}
	})
	return guard
}

func (e *env) ok(err error) {
	e.t.Helper()
	require.NoError(e.t, err)
}

// await pauses after each failed check, since one that runs oc would otherwise take a whole CPU from what it waits for.
func (e *env) await(check func() error) {
	e.t.Helper()
	e.ok(localcluster.Await(e.t.Context(), func() error {
		err := check()
		if err != nil {
			time.Sleep(100 * time.Millisecond)
		}
		return err
	}))
}

// run runs a command that must succeed as the admin, and returns all that it printed.
func (e *env) run(line string) string {
	e.t.Helper()
	return e.runAs(e.Admin, line)
}

func (e *env) runAs(user localcluster.User, line string) string {
	e.t.Helper()
	result := user.Run(e.t.Context(), line)
	require.NoError(e.t, result.Err(), line)
	return result.Output()
}

// refused runs a command that must fail with these words, and returns all that it printed.
func (e *env) refused(user localcluster.User, line, words string) string {
	e.t.Helper()
	result := user.Run(e.t.Context(), line)
	require.NotZero(e.t, result.Code, "%s: %s", line, result.Output())
	require.Contains(e.t, result.Output(), words, line)
	return result.Output()
}

// awaitOutput repeats a command as the admin until it prints these words.
func (e *env) awaitOutput(line, words string) {
	e.t.Helper()
	e.await(func() error {
		if output := e.Admin.Run(e.t.Context(), line).Output(); !strings.Contains(output, words) {
			return fmt.Errorf("%s printed no %q:\n%s", line, words, output)
		}
		return nil
	})
}

// awaitDenial waits until the minor update is refused with these words.
func (e *env) awaitDenial(words string) {
	e.t.Helper()
	e.await(func() error {
		if err := e.dryRun(minor); err == nil || !strings.Contains(err.Error(), words) {
			return fmt.Errorf("not refused with %q: %w", words, err)
		}
		return nil
	})
}

// dryRun asks, as the admin, whether an update would be admitted.
func (e *env) dryRun(version string) error {
	cv := &configv1.ClusterVersion{}
	cv.Name = "version"
	return e.Client.Patch(e.t.Context(), cv, client.RawPatch(types.MergePatchType, []byte(request(version))), client.DryRunAll)
}

func (e *env) awaitAdmission(target string) {
	e.t.Helper()
	e.await(func() error { return e.dryRun(target) })
}

// awaitCondition waits for a condition of the policy's current generation, and returns the status that has it.
func (e *env) awaitCondition(kind, reason string) v1alpha1.UpgradePolicyStatus {
	e.t.Helper()
	var stored *v1alpha1.UpgradePolicy
	e.await(func() error {
		stored = e.policy()
		if c := meta.FindStatusCondition(stored.Status.Conditions, kind); c == nil || c.Reason != reason || c.ObservedGeneration != stored.Generation {
			return fmt.Errorf("%s is not %s: %+v", kind, reason, c)
		}
		return nil
	})
	return stored.Status
}

func (e *env) policy() *v1alpha1.UpgradePolicy {
	e.t.Helper()
	stored := &v1alpha1.UpgradePolicy{}
	e.ok(e.Client.Get(e.t.Context(), client.ObjectKey{Name: v1alpha1.PolicyName}, stored))
	return stored
}

func (e *env) setPolicy(spec string) {
	e.t.Helper()
	e.run(text.Command("oc", "patch", "upgradepolicy", "cluster", "--type=merge", "-p", `{"spec":`+spec+`}`))
}

func (e *env) stored() *configv1.ClusterVersion {
	e.t.Helper()
	cv, err := e.ClusterVersion(e.t.Context())
	e.ok(err)
	return cv
}

func (e *env) metric(series string) float64 {
	e.t.Helper()
	value, err := e.guard.Metric(e.t.Context(), "upgrade_guard_"+series)
	e.ok(err)
	return value
}

func (e *env) awaitMetric(series string, want float64) {
	e.t.Helper()
	e.await(func() error {
		got, err := e.guard.Metric(e.t.Context(), "upgrade_guard_"+series)
		if err == nil && got != want {
			err = fmt.Errorf("%s is %v, not %v", series, got, want)
		}
		return err
	})
}

// updater returns a user who may edit the ClusterVersion, and holds any further ClusterRoles.
func (e *env) updater(name string, roles ...string) localcluster.User {
	e.t.Helper()
	user, err := e.AddUser(name)
	e.ok(err)
	e.ok(e.Client.Create(e.t.Context(), &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Rules: []rbacv1.PolicyRule{{
			Verbs:     []string{"get", "list", "patch", "update"},
			APIGroups: []string{configv1.GroupName},
			Resources: []string{"clusterversions"},
		}},
	}))
	for _, role := range append(roles, name) {
		e.ok(e.Client.Create(e.t.Context(), &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: name + "-" + role},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
		}))
	}
	// The API server follows the bindings in order, so all have taken effect once the last has.
	asUser := e.clientOf(user)
	e.await(func() error { return asUser.List(e.t.Context(), &configv1.ClusterVersionList{}) })
	return user
}

func (e *env) clientOf(user localcluster.User) client.Client {
	e.t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", user.Kubeconfig)
	e.ok(err)
	config.QPS = -1
	c, err := client.New(config, client.Options{Scheme: e.Client.Scheme()})
	e.ok(err)
	return c
}

// file writes a file, and returns its path as a shell word.
func (e *env) file(content []byte) string {
	e.t.Helper()
	path := filepath.Join(e.t.TempDir(), "file.yaml")
	e.ok(os.WriteFile(path, content, 0o600))
	return text.Quote(path)
}

// request returns the merge patch that asks for a version.
func request(version string) string {
	return `{"spec":{"desiredUpdate":{"version":"` + version + `","image":""}}}`
}

// patching returns the command that sends a merge patch of the ClusterVersion.
func patching(patch string, flags ...string) string {
	return text.Command(append([]string{"oc", "patch", "clusterversion", "version", "--type=merge", "-p", patch}, flags...)...)
}

// overriding returns the merge patch that asks for a version under an override.
func overriding(version, target, rules, reason string) string {
	return `{"metadata":{"annotations":` + string(JSON(Override(target, rules, reason))) + `},` + request(version)[1:]
}
