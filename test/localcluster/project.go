package localcluster

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Project is the checkout, with the tools that a local cluster needs.
type Project struct {
	Root string
	// Binary is the guard: $UPGRADE_GUARD, or else a fresh build.
	Binary string
	// CLI is oc, or kubectl where there is no oc.
	CLI string

	openshiftAPI string
}

// prepare fetches the tools and builds the guard, once.
var prepare = sync.OnceValues(func() (*Project, error) {
	goMod, err := outputOf("", "go", "env", "GOMOD")
	if err != nil {
		return nil, err
	}
	p := &Project{
		Root:   filepath.Dir(goMod),
		Binary: os.Getenv("UPGRADE_GUARD"),
	}
	if _, err := outputOf(p.Root, filepath.Join(p.Root, "test", "tools.sh"), "cluster"); err != nil {
		return nil, err
	}
	p.openshiftAPI, err = outputOf(p.Root, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api")
	if err != nil {
		return nil, err
	}
	if p.Binary == "" {
		p.Binary = filepath.Join(p.Root, "bin", "upgrade-guard")
		if _, err := outputOf(p.Root, "go", "build", "-o", p.Binary, "./cmd/upgrade-guard"); err != nil {
			return nil, err
		}
	}
	p.CLI = p.tool("kubectl")
	if _, err := os.Stat(p.tool("oc")); err == nil {
		p.CLI = p.tool("oc")
	}
	return p, nil
})

// outputOf runs a program in a folder, and returns what it printed.
func outputOf(dir, program string, arguments ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(context.Background(), program, arguments...)
	command.Dir = dir
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}

// HasOC reports whether the CLI is the real oc.
func (p *Project) HasOC() bool { return filepath.Base(p.CLI) == "oc" }

func (p *Project) tool(name string) string {
	if dir := os.Getenv(controlPlaneVariable); dir != "" && strings.HasPrefix(name, "kube-") {
		return filepath.Join(dir, name)
	}
	return filepath.Join(p.Root, ".tools", "bin", name)
}

// crds returns OpenShift's own CRDs. The ClusterVersion's is the variant with every field.
func (p *Project) crds(pools bool) []string {
	patterns := []string{
		"config/v1/*/*_clusterversions-DevPreviewNoUpgrade.crd.yaml",
		"config/v1/*/*_clusteroperators.crd.yaml",
		"config/v1/*/*_infrastructures-Default.crd.yaml",
		"config/v1/*/*_apiservers-Default.crd.yaml",
		"apiserver/v1/*/*_apirequestcounts.crd.yaml",
	}
	if pools {
		patterns = append(patterns,
			"machineconfiguration/v1/*/*_machineconfigpools-SelfManagedHA.crd.yaml",
			"machineconfiguration/v1/*/*_kubeletconfigs-Default.crd.yaml",
			"machineconfiguration/v1/*/*_containerruntimeconfigs-Default.crd.yaml",
			"machineconfiguration/v1/*/*_machineosbuilds.crd.yaml",
		)
	}
	return append([]string{filepath.Join(p.Root, "test/localcluster/testdata/clusterserviceversions.yaml")}, p.CRDFiles(patterns...)...)
}

// CRDFiles returns the files of the module github.com/openshift/api that match the patterns.
func (p *Project) CRDFiles(patterns ...string) []string {
	var files []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(p.openshiftAPI, pattern)) // The patterns are well formed.
		files = append(files, matches...)
	}
	return files
}
