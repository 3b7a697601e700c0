package main

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/version"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	// testdata is absolute, since some tests change the working directory.
	testdata, _ = filepath.Abs("testdata")
)

// invoke runs a command line, with the cluster's dump on standard input and no live cluster to fall back on.
func invoke(t *testing.T, c *Cluster, line string) (stdout, stderr string, code int) {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var out, errs bytes.Buffer
	code = run(strings.Fields(line), bytes.NewReader(YAML(c.List())), &out, &errs)
	return out.String(), errs.String(), code
}

func troubled(options ...Option) *Cluster {
	return New("4.18.20", append(options, Platform, Offer("4.18.22", "4.19.7"),
		Pool("worker", Paused), Nodes("worker", 6, Kubelet("v1.29.7")), Nodes("infra", 2, Roles("infra")))...)
}

func TestGoldenOutput(t *testing.T) {
	noWorkers := New("4.18.20", Channel(""), Nodes("worker", 0))
	noWorkers.Pools[0].Status.MachineCount, noWorkers.Pools[1].Status.MachineCount = 3, 20
	const longName = "worker-for-radio-in-region-"
	exempt := New("4.18.20", Platform, Pool(longName+"east"), Nodes("east", 2, Roles(longName+"east"), Kubelet("v1.29.7")), Pool(longName+"west"),
		Policy(v1alpha1.UpgradePolicySpec{Exemptions: []v1alpha1.Exemption{Exempt(longName+"east", "kubelet-skew")}}))
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("graphs", 0o700))
	Train().SaveIn("graphs")
	onEUS := New("4.16.9", Platform, Channel("eus-4.16"), Train().Publish, Nodes("worker", 24))
	withLaterProblems := New("4.16.9", Platform, Channel("stable-4.17"), Train().Publish, Nodes("win", 2, Windows), Pool("gpu", Paused), Nodes("gpu", 2, Roles("gpu")),
		Workload("ml/trainer", "min=1", On("gpu-1")), Addon("storage/array-csi.v1.6.0", "4.17"),
		Calls("flowschemas.v1beta3.flowcontrol.apiserver.k8s.io", "1.32", "system:serviceaccount:batch:job-operator"))
	old := Kubelet("v1.31.6")
	stuck := New("4.19.7", Platform, Nodes("worker", 8), Nodes("next", 1, old, Draining(47*time.Minute)), Nodes("last", 15, old, Waiting),
		Workload("shop/ledger", "min=1", On("next-0"), OwnedBy("apps/v1", "StatefulSet")), VirtualMachine("vms/billing", "last-3", "LiveMigrate", "DisksNotLiveMigratable"))
	stuck.Version.Status.History[0].StartedTime.Time = stuck.Now.Add(-3 * time.Hour)
	stuck.Version.Status.History = append(stuck.Version.Status.History, configv1.UpdateHistory{Version: "4.18.20", State: configv1.CompletedUpdate})
	rollout := New("4.18.20", Platform, Nodes("worker", 3, Waiting), PoolReports("worker", mcfgv1.MachineConfigPoolUpdated, corev1.ConditionFalse, 5*time.Hour))
	rollout.Version.Status.History[0].CompletionTime = new(metav1.NewTime(rollout.Now.Add(-20 * time.Hour)))
	unmanaged := func(c *Cluster) {
		c.Version.Spec.Overrides = []configv1.ComponentOverride{{Kind: "Deployment", Namespace: "openshift-console", Name: "console", Unmanaged: true}}
	}
	for name, c := range map[string]struct {
		cluster   *Cluster
		arguments string
		code      int
	}{
		"check-blocked":               {troubled(), "check --to 4.19", 1},
		"check-likely-updates":        {New("4.18.20", Platform, Offer("4.18.22"), Stored(To("4.20.2"))), "check", 1},
		"check-audit":                 {troubled(Policy(v1alpha1.UpgradePolicySpec{Mode: v1alpha1.Audit})), "check --to 4.19.7", 1},
		"check-signed":                {New("4.18.20", Platform, Signed("4.19.7")), "check --to-image " + Mirrored("4.19.7"), 0},
		"check-no-pools":              {New("4.18.20", Platform, NoPool("master"), NoPool("worker")), "check --to 4.19.7", 2},
		"check-some-nodes":            {noWorkers, "check --to 4.19.7", 2},
		"check-exempt":                {exempt, "check --to 4.19.7", 0},
		"check-hosted":                {New("4.18.20", Topology(configv1.ExternalTopologyMode)), "check", 2},
		"check-no-override":           {New("4.18.20", Platform, Overridden("4.18.9", "downgrade", "support asked for a rollback")), "check --to 4.18.9", 1},
		"check-config-rollout":        {rollout, "check", 0},
		"status-config-rollout":       {rollout, "status", 3},
		"check-in-progress":           {New("4.18.20", Platform, Partial("4.19.7"), Pool("master", Paused), Workload("shop/ledger", "min=1", On("worker-1"))), "check", 1},
		"check-patch-not-upgradeable": {New("4.18.20", Platform, unmanaged, NotUpgradeable("ClusterVersionOverridesSet", "")), "check --to 4.18.22", 0},
		"check-json":                  {troubled(), "check --to 4.19.7 -o json", 1},
		"check-markdown":              {troubled(), "check --to 4.19.7 -o markdown", 1},
		"status-stuck":                {stuck, "status", 1},
		"status-json":                 {stuck, "status -o json", 1},
		"status-early":                {New("4.18.20", Platform, Operator("dns", "4.18.20"), Partial("4.18.22"), Pool("worker", Paused)), "status -o markdown", 3},
		"status-paused":               {New("4.19.7", Platform, Pool("worker", Paused), Nodes("worker", 3, Waiting)), "status --allow-paused", 0},
		"plan-simple":                 {onEUS, "plan --to 4.20 --graph graphs", 0},
		"plan-available-updates":      {withLaterProblems, "plan --to 4.20", 0},
		"plan-no-route":               {onEUS, "plan --to 4.21 --graph graphs -o markdown", 1},
		"plan-finish":                 {New("4.19.7", Platform, Pool("worker", Paused), Nodes("worker", 3, Waiting), Subscribed("storage/odf", "odf-operator.v4.18.1", "stable-4.18")), "plan --to 4.19", 0},
		"plan-outline":                {noWorkers, "plan --to 4.19", 2},
		"plan-json":                   {New("4.16.9", Platform, Channel(""), Nodes("win", 1, Windows), Addon("storage/array-csi.v1.6.0", "4.17")), "plan --to 4.18 --graph graphs -o json", 0},
	} {
		t.Run(name, func(t *testing.T) {
			stdout, stderr, code := invoke(t, c.cluster, "upgrade-guard "+c.arguments+" -f -")
			assert.Empty(t, stderr)
			assert.Equal(t, c.code, code)
			assertGolden(t, name, stdout)
		})
	}
}

func assertGolden(t *testing.T, name, output string) {
	t.Helper()
	output = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}Z`).ReplaceAllString(output, "2027-01-09T21:30:00Z")
	golden := filepath.Join(testdata, name+".txt")
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(output), 0o600))
	}
	assert.Equal(t, content(t, golden), output)
}

// The manual's examples rely on this, so that a new kind does not change them.
func TestADumpOfThePlatformCoversKindsWithNoObject(t *testing.T) {
	c := New("4.18.20", Platform)
	c.Others = nil
	stdout, _, _ := invoke(t, c, "upgrade-guard check --to 4.19.7 -f -")
	assert.Contains(t, stdout, "to 4.19.7: no problems found\n")
}

func TestMistakesExitTwoWithOneLine(t *testing.T) {
	noVersion := troubled()
	noVersion.Version.Kind = "Other"
	for line, want := range map[string]string{
		"check --to 4.19 --to-image x":           "[to to-image] were all set",
		"check --to= -f -":                       "the target is empty",
		"check 4.19":                             `unexpected argument "4.19": give the target with --to`,
		"check --to 4.19 --at tonight":           `--at: "tonight" is not a time such as`,
		"check --at 2027-01-09T22:00:00Z":        "--at needs --to, --to-image or --request",
		"check --prometheus=":                    "--prometheus: the value must be an http or https URL",
		"plan --to 4.20 --prometheus host:9090":  "--prometheus: the value must be an http or https URL",
		"check --request=":                       "the target is empty",
		"check --request - -f -":                 "cannot both read standard input",
		"check --request -":                      "--request: standard input: the file contains no object whose kind is exactly ClusterVersion",
		"check --namespace=":                     `"" is not the name of a namespace`,
		"check --force":                          "--force needs --to",
		"check --fail-on warnings":               "--fail-on must be block, risk or warning",
		"check -o yaml":                          `--output must be text, json or markdown, not "yaml"`,
		"check --allow-missing drains":           `"drains" is not the name of a rule`,
		"collect":                                "no cluster is configured",
		"check --too":                            "unknown flag: --too; see 'upgrade-guard check --help'",
		"check -f absent.yaml":                   "absent.yaml: no such file or directory",
		"check -f -":                             "no ClusterVersion in standard input. To create a dump, run: upgrade-guard collect > cluster.json",
		"check":                                  "no cluster is configured: log in with oc",
		"fleet":                                  "there are no clusters to check: the kubeconfig has no context",
		"fleet --policy - a.yaml":                "--policy: - does not contain an UpgradePolicy named cluster",
		"fleet --timeout 0s":                     "--timeout must be positive",
		"fleet --to=4.2O":                        `--to: "4.2O" is not a minor version such as 4.19, nor a release`,
		"plan":                                   `required flag(s) "to" not set`,
		"plan --to 4.20 --graph absent":          "--graph: stat absent: no such file or directory",
		"plan --to 4.20 --graph ftp://localhost": "must be an https or http URL",
		"status cluster.json":                    `unexpected argument "cluster.json": give each path with its own -f`,
		"status --wait=-1s":                      "--wait must not be negative",
		"plan --to next":                         `--to: "next" is not a minor version such as 4.19`,
		"serve --mode audit":                     `--mode must be Enforce or Audit, not "audit"`,
	} {
		t.Run(line, func(t *testing.T) {
			stdout, stderr, code := invoke(t, noVersion, "upgrade-guard "+line)
			assert.Empty(t, stdout)
			assert.Regexp(t, "^error: .*\n$", stderr)
			assert.Contains(t, stderr, want)
			assert.Equal(t, 2, code)
		})
	}
}

func TestAsAPlugin(t *testing.T) {
	for line, want := range map[string]string{
		"/bin/oc-upgrade_guard check --help":       "Usage:\n  oc upgrade-guard check",
		"kubectl-upgrade_guard plan --help":        "Usage:\n  kubectl upgrade-guard plan",
		"kubectl_complete-upgrade_guard plan -o j": "json\n",
		"upgrade-guard completion bash":            "__start_upgrade-guard",
		"upgrade-guard --version":                  "upgrade-guard version " + version.Release + " (commit ",
	} {
		t.Run(line, func(t *testing.T) {
			stdout, _, code := invoke(t, troubled(), line)
			assert.Contains(t, stdout, want)
			assert.Zero(t, code)
		})
	}
}

func TestAPolicyInAFileIsReadAsTheAPIServerWould(t *testing.T) {
	for spec, want := range map[string]string{
		`{mode: audit}`:                                           `spec.mode: Unsupported value: "audit"`,
		`{mode: ""}`:                                              "a mode field is empty",
		`{rules: [{name: downgrade, mode: ""}]}`:                  "a mode field is empty",
		`{windows: [{schedule: a, duration: 6}]}`:                 "spec.windows.duration",
		`{windows: [{schedule: a, duration: 6h, timezone: UTC}]}`: `unknown field "spec.windows[0].timezone"`,
		`{exemptions: [{nodeSelector: {matchExpressions: [{key: a}]}, rules: [kubelet-skew], reason: why}]}`: "needs a key and an operator",
		`{freezes: [{from: 2000-01-01T00:00:00Z, until: 2200-01-01T00:00:00+01:00}]}`:                        "2200-01-01T00:00:00+01:00",
		`{freezes: [{from: 2000-01-01, until: 2200-01-01}]}`:                                                 "spec.freezes[0].from",
	} {
		t.Run(spec, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "policy.yaml")
			metadata := "{name: cluster}"
			if spec == `{mode: audit}` { // This policy was exported, and then edited.
				metadata = "{name: cluster, resourceVersion: '7'}"
			}
			require.NoError(t, os.WriteFile(file, []byte("apiVersion: upgradeguard.io/v1alpha1\nkind: UpgradePolicy\nmetadata: "+metadata+"\nspec: "+spec), 0o600))
			stdout, stderr, code := invoke(t, New("4.18.20"), "upgrade-guard check --to 4.19.7 -f - -f "+file)
			assert.Contains(t, stdout+stderr, want)
			assert.NotZero(t, code)
		})
	}
}
