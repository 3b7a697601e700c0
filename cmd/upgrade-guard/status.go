package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/report"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/status"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

func newStatusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status [--wait DURATION] [--allow-paused] [-f PATH]...",
		Short: "Show the progress of the update, and what is blocking it",
		Long: `Show the progress of the cluster operators and of each MachineConfigPool. The report
names what is blocking the update now, with the fix, and what may stop the update
later. The command changes nothing.

With --wait, the command watches the cluster until the update has been complete, stuck
or paused for ten seconds. It waits through restarts of the API servers.

Exit codes:
  0  The update is complete.
  1  The update is stuck.
  2  The state is not known, the request was withdrawn during --wait, or there was an error.
  3  The update is progressing, or only paused pools are left.`,
		Example: `  # Why has the update stopped?
  upgrade-guard status

  # In a pipeline, wait until every node has updated or the update is stuck
  upgrade-guard status --wait 12h`,
	}
	wait := command.Flags().Duration("wait", 0, "wait for up to this long while the update is progressing, such as 12h")
	allowPaused := command.Flags().Bool("allow-paused", false, "exit with status 0 if only paused pools are left to update")
	out := newOutput(command)
	query := newQuery(command)

	shortIntervals := command.Flags().Bool("short-intervals", false, "for tests only: end a wait soon after the state is final")
	command.Flags().Lookup("short-intervals").Hidden = true

	read := func() (*source.Result, error) {
		if *wait == 0 {
			return status.Read(command.Context(), query.source(command))
		}
		follower, err := status.Follow(query.source(command))
		if errors.Is(err, source.ErrNotLive) {
			return nil, fmt.Errorf("--wait needs a live cluster, because %w", err)
		}
		if err != nil {
			return nil, err
		}
		intervals := status.DefaultIntervals()
		if *shortIntervals {
			intervals = status.ShortIntervals()
		}
		ticker := out.newTicker(command)
		defer ticker.Clear()
		return status.Wait(command.Context(), follower, *wait, intervals, ticker)
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *wait < 0 {
			return errors.New("--wait must not be negative")
		}
		result, err := read()
		if err != nil {
			return err
		}
		return out.write(command, (*report.Status)(result), query.printed(), exitCodeOfState(result.Progress.State, *allowPaused))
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

// newTicker shows the progress during a wait. With JSON or Markdown, it writes to standard error, so that the report stays valid.
func (o *output) newTicker(command *cobra.Command) *report.Ticker {
	if report.Format(*o) == report.Text {
		return report.NewTicker(command.OutOrStdout(), o.optionsFor(command.OutOrStdout()))
	}
	return report.NewTicker(command.ErrOrStderr(), o.optionsFor(command.ErrOrStderr()))
}
