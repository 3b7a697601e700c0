package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/graphs"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/report"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
)

// The values of --fail-on.
const (
	failOnBlock   = "block"
	failOnRisk    = "risk"
	failOnWarning = "warning"
)

// checkFlags are the flags that only check has.
type checkFlags struct {
	question  check.Question
	request   string
	at        string
	namespace string
	failOn    string
	graph     string
}

func newCheckCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check [--to VERSION | --to-image IMAGE | --request FILE | -n NAMESPACE] [-f PATH]...",
		Short: "Check whether an update would be blocked, without changing anything",
		Long: `Check whether the webhook would block an update. The command reads a live cluster
or a dump, and changes nothing. It applies the policy, but never an override.

Without a target, it checks these updates:
  - a stored request that the cluster has not accepted
  - the newest available patch (z-stream) update
  - the next minor update
  - the update in progress

Exit codes:
  1  An update is blocked or stuck, or would be blocked without the global audit mode.
  2  Otherwise, if there was an error, or a rule that can block lacked data.
  0  Otherwise.`,
		Example: `  # Is this cluster ready for its next update?
  upgrade-guard check

  # Will the workloads in one namespace stop the next minor update?
  upgrade-guard check -n shop

  # Would the manifest in this pull request be admitted without a warning?
  upgrade-guard check --request clusterversion.yaml --fail-on warning

  # Check the newest available 4.19 release, using a must-gather
  upgrade-guard check --to 4.19 -f must-gather.tar.gz --allow-missing blocked-drain

  # Would the update be admitted at this time?
  upgrade-guard check --to 4.19.7 --at 2027-01-09T22:30:00+01:00

  # Try a policy on the live cluster before you apply it
  upgrade-guard check -f policy.yaml -o json`,
	}
	flags := newCheckFlags(command)
	out := newOutput(command)
	query := newQuery(command)
	query.addPrometheusFlag(command)
	command.MarkFlagsMutuallyExclusive("prometheus", "namespace")

	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := flags.validate(command); err != nil {
			return err
		}
		if err := flags.complete(command, query); err != nil {
			return err
		}
		if err := query.parsePrometheus(command); err != nil {
			return err
		}
		from := query.source(command)
		from.Namespace = flags.namespace
		result, err := check.Run(command.Context(), from, flags.question)
		if err != nil {
			return err
		}
		code := exitCodeOf(result.Outcome())
		if (flags.failOn == failOnWarning && result.HasRemarks()) || (flags.failOn == failOnRisk && check.HasRisks(result.Assessment)) {
			code = blocked
		}
		return out.write(command, (*report.Check)(result), query.printed(), code)
	}
	return command
}

func newCheckFlags(command *cobra.Command) *checkFlags {
	f := &checkFlags{}
	flags := command.Flags()
	flags.StringVar(&f.question.Request.Version, "to", "", "a release such as 4.19.7, or a minor version such as 4.19")
	flags.StringVar(&f.question.Request.Image, "to-image", "", "a release image")
	flags.StringVar(&f.request, "request", "", "a `file` with a ClusterVersion manifest, or an ACM policy that contains one, to check as if it were applied, or - for standard input")
	flags.BoolVar(&f.question.Request.Force, "force", false, "check the update as if it were requested with --force")
	flags.StringVar(&f.at, "at", "", "the time of the request in RFC 3339 format, for the windows, freezes and exemptions of the policy (default now)")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "check only whether this namespace would stop a node drain; needs no permission outside the namespace")
	flags.StringVar(&f.failOn, "fail-on", failOnBlock, "the lowest severity that gives exit code 1: block, risk (a known risk; needs --graph) or warning")
	flags.StringVar(&f.graph, "graph", "", "a folder of update graphs, or the URL of an update service, in which to look up the known risks of the update")
	flags.StringArrayVar(&f.question.AcceptedRisks, "accept-risk", nil, "the `name` of a known risk in --graph that you accept (can be repeated)")
	command.MarkFlagsMutuallyExclusive("graph", "namespace")
	command.MarkFlagsMutuallyExclusive("to", "to-image", "request", "namespace")
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions([]string{failOnBlock, failOnRisk, failOnWarning}, cobra.ShellCompDirectiveNoFileComp))
	return f
}

// validate also refuses an empty value. An unset shell variable gives an empty value, which would check something that the user did not mean.
func (f *checkFlags) validate(command *cobra.Command) error {
	given := command.Flags().Changed
	request := f.question.Request
	named := given("to") || given("to-image") || given("request")
	switch {
	case named && request.Version == "" && request.Image == "" && f.request == "":
		return errors.New("the target is empty. To check the likely updates, leave out --to, --to-image and --request")
	case given("namespace") && len(validation.IsDNS1123Label(f.namespace)) > 0:
		return fmt.Errorf("--namespace: %q is not the name of a namespace", f.namespace)
	case request.Force && !named:
		return errors.New("--force needs --to, --to-image or --request")
	case given("at") && !named && !given("namespace"):
		return errors.New("--at needs --to, --to-image or --request, because windows and freezes apply only to a named target")
	case f.failOn == failOnRisk && (!given("graph") || !named):
		return errors.New("--fail-on risk needs --graph, and --to, --to-image or --request")
	case given("accept-risk") && !given("graph"):
		return errors.New("--accept-risk needs --graph")
	case !slices.Contains([]string{failOnBlock, failOnRisk, failOnWarning}, f.failOn):
		return fmt.Errorf("--fail-on must be block, risk or warning, not %q", f.failOn)
	default:
		return nil
	}
}

// complete parses the time, finds the graphs, and reads the manifest.
func (f *checkFlags) complete(command *cobra.Command, query *query) error {
	var err error
	if command.Flags().Changed("at") {
		if query.policyOptions.At, err = calendar.ParseTime(f.at); err != nil {
			return fmt.Errorf("--at: %w", err)
		}
	}
	if command.Flags().Changed("graph") {
		if f.question.Graphs, err = graphs.NewSource(f.graph); err != nil {
			return fmt.Errorf("--graph: %w", err)
		}
		f.question.RequiresRisks = f.failOn == failOnRisk
	}
	if f.request == "-" && slices.Contains(query.files, "-") {
		return errors.New("--request and -f cannot both read standard input")
	}
	if f.request != "" {
		if f.question.Manifest, err = readManifest(f.request, command.InOrStdin()); err != nil {
			return fmt.Errorf("--request: %w", err)
		}
	}
	return nil
}

func readManifest(path string, stdin io.Reader) (*check.Manifest, error) {
	name := archive.StdinName
	content := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }() // The file is only read.
		name = path
		content = file
	}
	manifest, err := check.ReadManifest(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return manifest, nil
}
