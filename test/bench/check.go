package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
)

// writeDumps writes the cluster as oc get would, and a small cluster's must-gather with 100 MB in 10,000 other files.
func (s *subject) writeDumps() error {
	files := map[string][]byte{"all.json": fixture.JSON(s.objects.List()), "all.yaml": fixture.YAML(s.objects.List())}
	small := fleet(pools)
	for _, node := range small.Nodes {
		files["gathered/cluster-scoped-resources/core/nodes/"+node.Name+".yaml"] = fixture.YAML(node)
	}
	small.Nodes = nil
	files["gathered/cluster-scoped-resources/config.openshift.io/clusterversions.yaml"] = fixture.YAML(small.List())
	pod := bytes.Repeat([]byte("kind: Pod\n"), 1000)
	for i := range 10_000 {
		files[fmt.Sprintf("gathered/namespaces/team-%d/pods/pod-%d/%s", i%100, i/2, []string{"pod.yaml", "current.log"}[i%2])] = pod
	}
	for name, content := range files {
		path := filepath.Join(s.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func (s *subject) measureCheck(ctx context.Context) error {
	for _, input := range []struct{ name, flag string }{
		{"the live cluster", "--kubeconfig=" + s.Admin.Kubeconfig},
		{"a JSON list", "--filename=all.json"},
		{"a YAML list", "--filename=all.yaml"},
		{"a 100 MB must-gather of 20 nodes", "--filename=gathered"},
	} {
		var output bytes.Buffer
		command := exec.CommandContext(ctx, s.Binary, "check", "--to", blocked, input.flag)
		command.Dir, command.Stdout, command.Stderr = s.Dir, &output, &output
		start := time.Now()
		if err := command.Start(); err != nil {
			return err
		}
		// The peak that wait4 reports would include this process's own, from before the exec.
		var peak float64
		for mebibytes, err := 0.0, error(nil); err == nil; time.Sleep(2 * time.Millisecond) {
			mebibytes, err = residentMiB(command.Process, "VmHWM")
			peak = max(peak, mebibytes)
		}
		if err := command.Wait(); command.ProcessState.ExitCode() != 1 {
			return errors.Join(err, fmt.Errorf("check on %s did not block: %s", input.name, &output))
		}
		s.add("`check` on "+input.name+", s", time.Since(start).Seconds())
		s.add("its peak memory on "+input.name+", MiB", peak)
	}
	return nil
}
