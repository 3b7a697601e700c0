package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// exitBlocked is the exit code of check and fleet when a rule blocks, and of status when nodes were left behind.
const exitBlocked = 1

// measureLive measures each way to read a whole cluster over loopback.
func (s *subject) measureLive(ctx context.Context) error {
	kubeconfig := "--kubeconfig=" + s.Admin.Kubeconfig
	start := time.Now()
	r, err := s.startReplica(ctx)
	if err != nil {
		return err
	}
	toReady := time.Since(start).Seconds()
	r.guard.Stop()
	s.add("start to ready, s", toReady)

	collected := filepath.Join(s.Dir, "collected.json")
	costs := map[string]cost{}
	for _, c := range []struct {
		name  string
		words []string
		code  int
	}{
		{name: "check", words: []string{s.Binary, "check", kubeconfig, "--to", blocked}, code: exitBlocked},
		{name: "status", words: []string{s.Binary, "status", kubeconfig}, code: exitBlocked},
		{name: "fleet", words: []string{s.Binary, "fleet", kubeconfig, "--to", blocked}, code: exitBlocked},
		{name: "collect", words: []string{"sh", "-c", "exec " + text.Command(s.Binary, "collect", kubeconfig) + " >" + text.Quote(collected)}},
	} {
		own, err := costOf(ctx, s.Dir, c.words, c.code)
		if err != nil {
			return err
		}
		costs[c.name] = own
		s.add("a live `"+c.name+"`, s", own.seconds)
		s.add("a live `"+c.name+"`, peak MiB (limit 250)", own.peakMiB)
	}
	fromFile, err := costOf(ctx, s.Dir, []string{s.Binary, "check", "-f", collected, "--to", blocked}, exitBlocked)
	if err != nil {
		return err
	}
	s.add("`check` on the collected file, over the live one", fromFile.seconds/costs["check"].seconds)
	return nil
}

// measureDumps times the commands on the files that writeDumps wrote.
func (s *subject) measureDumps(ctx context.Context) error {
	dir := filepath.Join(s.Dir, "dumps")
	fleet, err := filepath.Glob(filepath.Join(dir, "fleet", "*"))
	if err != nil {
		return err
	}
	commands := []struct {
		name      string
		arguments []string
		// rival is a command that has to do much the same work.
		rival     []string
		rivalName string
	}{
		{
			name:      "`check` on a JSON list of its nodes",
			arguments: []string{"check", "-f", "nodes.json"},
		},
		{
			name:      "`check` on a YAML list of 200 or 2,000 nodes",
			arguments: []string{"check", "-f", "nodes.yaml"},
			rival:     []string{s.CLI, "label", "--local", "-f", "nodes.yaml", "a=b", "-o", "name"},
			rivalName: "`oc label --local` (limit 0.35)",
		},
		{
			name:      "`check` on a must-gather `.tar.gz`",
			arguments: []string{"check", "-f", "must-gather.tar.gz"},
			rival:     []string{"gzip", "-t", "must-gather.tar.gz"},
			rivalName: "`gzip -t` (limit 1.5)",
		},
		{
			name:      "`fleet` on 4 or 40 small dumps",
			arguments: append([]string{"fleet"}, fleet...),
		},
	}
	for _, c := range commands {
		own, err := costOf(ctx, dir, slices.Concat([]string{s.Binary}, c.arguments, []string{"--to", blocked}), exitBlocked)
		if err != nil {
			return err
		}
		s.add(c.name+", s", own.seconds)
		s.add(c.name+", peak MiB", own.peakMiB)
		if c.rival == nil {
			continue
		}
		rival, err := costOf(ctx, dir, c.rival, 0)
		if err != nil {
			return err
		}
		s.add(c.name+", over "+c.rivalName, own.seconds/rival.seconds)
	}
	return nil
}

// cost is what one run of a command took.
type cost struct {
	seconds    float64
	cpuSeconds float64
	peakMiB    float64
}

// costOf runs a command in a folder. It must end with that exit code.
func costOf(ctx context.Context, dir string, words []string, code int) (cost, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir = dir
	command.Stderr = &stderr
	start := time.Now()
	if err := command.Start(); err != nil {
		return cost{}, err
	}
	// Poll for the peak, since the one that wait4 reports includes this process's own from before the exec.
	var peakMiB float64
	for {
		mebibytes, err := residentMiB(command.Process, "VmHWM")
		if err != nil {
			break // A process that has ended reports no memory.
		}
		peakMiB = max(peakMiB, mebibytes)
		time.Sleep(5 * time.Millisecond)
	}
	err := command.Wait()
	state := command.ProcessState
	if state.ExitCode() != code {
		return cost{}, errors.Join(err, fmt.Errorf("%s did not exit %d: %s", command, code, &stderr))
	}
	return cost{
		seconds:    time.Since(start).Seconds(),
		cpuSeconds: (state.UserTime() + state.SystemTime()).Seconds(),
		peakMiB:    peakMiB,
	}, nil
}
