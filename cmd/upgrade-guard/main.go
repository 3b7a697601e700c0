// Command upgrade-guard stops harmful OpenShift updates before they are stored.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/version"

	"github.com/spf13/cobra"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// exitCode ends a command that has already written its report.
type exitCode int

const (
	passed     exitCode = 0
	blocked    exitCode = 1
	incomplete exitCode = 2
	unfinished exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() { os.Exit(run(os.Args, os.Stdin, os.Stdout, os.Stderr)) }

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "upgrade-guard",
		Short:         "Stop harmful OpenShift updates before they are stored",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		readOnly(newCheckCommand()),
		readOnly(newPlanCommand()),
		readOnly(newStatusCommand()),
		readOnly(newFleetCommand()),
		readOnly(newCollectCommand()),
		newServeCommand(),
	)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
	})

	// oc and kubectl find plugins, and their completion, by these file names.
	program := filepath.Base(args[0])
	args = args[1:]
	host, _, _ := strings.Cut(program, "-")
	if host == "oc" || host == "kubectl" {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: host + " upgrade-guard"}
	} else if strings.HasSuffix(host, "_complete") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)

	err := root.Execute()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	_, _ = fmt.Fprintln(stderr, "error:", text.Line(err.Error()))
	return int(incomplete) // An error must not exit 1, which a pipeline reads as "blocked".
}
