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
	p := &Project{Binary: os.Getenv("UPGRADE_GUARD")}
	var err error
	run := func(name string, args ...string) string {
		if err != nil {
			return ""
		}
		var stderr bytes.Buffer
		command := exec.CommandContext(context.Background(), name, args...)
		command.Dir, command.Stderr = p.Root, &stderr
		out, failure := command.Output()
		if failure != nil {
			err = fmt.Errorf("%s: %w\n%s", command, failure, &stderr)
		}
		return strings.TrimSpace(string(out))
	}
	p.Root = filepath.Dir(run("go", "env", "GOMOD"))
	run(filepath.Join(p.Root, "test", "tools.sh"), "cluster")
	p.openshiftAPI = run("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api")
	if p.Binary == "" {
		p.Binary = filepath.Join(p.Root, "bin", "upgrade-guard")
		run("go", "build", "-o", p.Binary, "./cmd/upgrade-guard")
	}
	p.CLI = p.tool("oc")
	if _, missing := os.Stat(p.CLI); missing != nil {
		p.CLI = p.tool("kubectl")
	}
	return p, err
})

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
		patterns = append(patterns, "machineconfiguration/v1/*/*_machineconfigpools-SelfManagedHA.crd.yaml")
	}
	files := []string{filepath.Join(p.Root, "test/localcluster/testdata/clusterserviceversions.yaml")}
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(p.openshiftAPI, pattern)) // The patterns are well formed.
		files = append(files, matches...)
	}
	return files
}
