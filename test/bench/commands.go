package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

func (s *subject) measureCommands(ctx context.Context) error {
	dumps, err := filepath.Glob(filepath.Join(s.Dir, "dumps", "fleet", "*"))
	if err != nil {
		return err
	}
	for _, c := range []struct {
		name      string
		arguments []string
		// rival is a command that has to do much the same work.
		rivalName string
		rival     []string
	}{
		{name: "`check` on the live cluster", arguments: []string{"check", "--kubeconfig=" + s.Admin.Kubeconfig}},
		{name: "`check` on a JSON list of its nodes", arguments: []string{"check", "-f", "nodes.json"}},
		{"`check` on a YAML list of 200 or 2,000 nodes", []string{"check", "-f", "nodes.yaml"}, "`oc label --local`", []string{s.CLI, "label", "--local", "-f", "nodes.yaml", "a=b", "-o", "name"}},
		{"`check` on a must-gather `.tar.gz`", []string{"check", "-f", "must-gather.tar.gz"}, "`gzip -t`", []string{"gzip", "-t", "must-gather.tar.gz"}},
		{name: "`fleet` on 4 or 40 small dumps", arguments: append([]string{"fleet"}, dumps...)},
	} {
		seconds, peak, err := s.time(ctx, 1, slices.Concat([]string{s.Binary}, c.arguments, []string{"--to", blocked}))
		if err != nil {
			return err
		}
		s.add(c.name+", s", seconds)
		s.add(c.name+", peak MiB", peak)
		if c.rival != nil {
			rivalSeconds, _, err := s.time(ctx, 0, c.rival)
			if err != nil {
				return err
			}
			s.add(c.name+", over "+c.rivalName, seconds/rivalSeconds)
		}
	}
	return nil
}

// time runs a command in the folder of dumps. It must end with that exit code.
func (s *subject) time(ctx context.Context, code int, words []string) (seconds, peakMiB float64, err error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Stdout, command.Stderr = filepath.Join(s.Dir, "dumps"), io.Discard, &stderr
	start := time.Now()
	if err := command.Start(); err != nil {
		return 0, 0, err
	}
	// The peak that wait4 reports would include this process's own, from before the exec.
	for mebibytes, err := 0.0, error(nil); err == nil; time.Sleep(5 * time.Millisecond) {
		mebibytes, err = residentMiB(command.Process, "VmHWM")
		peakMiB = max(peakMiB, mebibytes)
	}
	if err := command.Wait(); command.ProcessState.ExitCode() != code {
		return 0, 0, errors.Join(err, fmt.Errorf("%s did not exit %d: %s", command, code, &stderr))
	}
	return time.Since(start).Seconds(), peakMiB, nil
}
