package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/report"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/status"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

func newStatusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status [--wait DURATION] [--allow-paused] [-f PATH]...",
		Short: "Say how the running update stands, and what holds it",
		Long: `Say how the running update stands: how far the operators and each pool have got,
what holds it now and how to fix that, and what lies ahead. It changes nothing.

Exit status: 0 if it is complete, 1 if it is stuck, 2 if that is not known, and 3
if it is progressing, or waits only for paused pools.`,
		Example: `  # Why has it stopped?
  upgrade-guard status

  # In a pipeline: wait until every node has updated, or something holds the update
  upgrade-guard status --wait 12h`,
	}
	wait := command.Flags().Duration("wait", 0, "go on for up to this long while the update is progressing, such as 12h")
	allowPaused := command.Flags().Bool("allow-paused", false, "exit 0 if all that is left is in paused pools")
	out := newOutput(command)
	query := newQuery(command)

	command.RunE = func(command *cobra.Command, _ []string) error {
		if *wait < 0 {
			return errors.New("--wait must not be negative")
		}
		deadline := time.Now().Add(*wait)
		from := query.source(command)
		result, err := status.Read(command.Context(), from)
		if err != nil {
			return err
		}
		if *wait > 0 && !result.Cluster.Live {
			return errors.New("--wait needs a live cluster, since a dump never changes")
		}
		if *wait > 0 {
			ctx, cancel := context.WithDeadline(command.Context(), deadline)
			defer cancel()
			ticker := out.newTicker(command)
			result = status.Wait(ctx, from, result, ticker)
			ticker.Clear()
		}
		return out.write(command, (*report.Status)(result), exitCodeOfState(result.State, *allowPaused))
	}
	return command
}

func exitCodeOfState(state progress.State, allowPaused bool) exitCode {
	switch {
	case state == progress.Complete:
		return passed
	case state == progress.Paused && allowPaused:
		return passed
	case state == progress.Stuck:
		return blocked
	case state == progress.Unknown:
		return incomplete
	default:
		return unfinished
	}
}

// newTicker shows a wait's progress. It keeps that out of a report that a program or a ticket is to take.
func (o *output) newTicker(command *cobra.Command) *report.Ticker {
	if report.Format(*o) == report.Text {
		return report.NewTicker(command.OutOrStdout(), o.optionsFor(command.OutOrStdout()))
	}
	return report.NewTicker(command.ErrOrStderr(), o.optionsFor(command.ErrOrStderr()))
}
