package main

import (
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/report"
	"github.com/upgrade-guard/upgrade-guard/webhook/calendar"
)

func newCheckCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check [--to VERSION | --to-image IMAGE] [--at TIME] [-f PATH]...",
		Short: "Ask what the webhook would answer, changing nothing",
		Long: `Ask what the webhook would answer, of a live cluster or a dump, changing nothing.

With no target it judges a stored request that the cluster has not accepted, the
newest patch on offer, the next minor, and any update under way. It applies the
policy, never an override.

Exit status: 1 if something blocks, or would but for the global audit mode;
otherwise 2 if a rule that can block lacked data; and otherwise 0.`,
		Example: `  # Is this cluster ready for what comes next?
  upgrade-guard check

  # The newest 4.19 on offer, judged from a must-gather
  upgrade-guard check --to 4.19 -f must-gather.tar.gz --allow-missing blocked-drain

  # Would it be admitted on that Saturday night?
  upgrade-guard check --to 4.19.7 --at 2027-01-09T22:30:00+01:00

  # Try a policy on the live cluster before applying it
  upgrade-guard check -f policy.yaml -o json`,
	}
	var request configv1.Update
	command.Flags().StringVar(&request.Version, "to", "", "a release such as 4.19.7, or a minor such as 4.19")
	command.Flags().StringVar(&request.Image, "to-image", "", "a release image")
	atFlag := command.Flags().String("at", "", "the time to hold against the policy's windows, freezes and exemptions, in RFC 3339; by default, now")
	command.MarkFlagsMutuallyExclusive("to", "to-image")
	out := newOutput(command)
	query := newQuery(command)

	command.RunE = func(command *cobra.Command, _ []string) error {
		named := command.Flags().Changed("to") || command.Flags().Changed("to-image")
		if named && request.Version == "" && request.Image == "" {
			return errors.New("the target is empty; leave out --to and --to-image to judge the usual ones")
		}
		if command.Flags().Changed("at") {
			parsed, err := calendar.ParseTime(*atFlag)
			if err != nil {
				return fmt.Errorf("--at: %w", err)
			}
			if !named {
				return errors.New("--at needs --to or --to-image: windows and freezes apply only to a named target")
			}
			query.terms.At = parsed
		}
		result, err := check.Run(command.Context(), query.source(command), check.Question{Request: request})
		if err != nil {
			return err
		}
		return out.write(command, (*report.Check)(result), exitCodeOf(result.Worst().Outcome()))
	}
	return command
}
