package main

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/report"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

var formats = []string{string(report.Text), string(report.JSON), string(report.Markdown)}

// output is the value of the flag --output.
type output string

func newOutput(command *cobra.Command) *output {
	o := output(report.Text)
	command.Flags().StringVarP((*string)(&o), "output", "o", string(o), "text, json or markdown")
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	command.PreRunE = func(*cobra.Command, []string) error {
		if !slices.Contains(formats, string(o)) {
			return fmt.Errorf("--output must be text, json or markdown, not %q", o)
		}
		return nil
	}
	return &o
}

// write writes a report, and ends the command with an exit code.
func (o *output) write(command *cobra.Command, answer report.Report, via report.Connection, code exitCode) error {
	options := o.optionsFor(command.OutOrStdout())
	options.Connection = via
	if err := report.Write(command.OutOrStdout(), answer, options); err != nil {
		return err
	}
	return code
}

func (o *output) optionsFor(out io.Writer) report.Options {
	options := report.Options{Format: report.Format(*o)}
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		options.Color = os.Getenv("NO_COLOR") == ""
		options.Width, _, _ = term.GetSize(int(file.Fd())) // If the width is not known, nothing is wrapped.
	}
	return options
}

func exitCodeOf(outcome policy.Outcome) exitCode {
	switch outcome {
	case policy.Stuck, policy.Blocked, policy.WouldBlock:
		return blocked
	case policy.Failed, policy.NotChecked, policy.Hosted:
		return incomplete
	default:
		return passed
	}
}
