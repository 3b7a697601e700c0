package localcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// User is someone at a shell that has oc and upgrade-guard.
type User struct {
	Kubeconfig string
	cluster    *Cluster
}

// Result is what a command did.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Output returns all that the command printed.
func (r Result) Output() string { return r.Stderr + r.Stdout }

// Err is nil if the command succeeded.
func (r Result) Err() error {
	if r.Code != 0 {
		return fmt.Errorf("exit status %d: %s", r.Code, r.Output())
	}
	return nil
}

// AddUser adds a user, with no rights but those of the groups.
func (c *Cluster) AddUser(name string, groups ...string) (User, error) {
	user, err := c.env.AddUser(envtest.User{Name: name, Groups: groups}, nil)
	if err != nil {
		return User{}, err
	}
	kubeconfig, err := user.KubeConfig()
	if err != nil {
		return User{}, err
	}
	u := User{Kubeconfig: c.path(name + ".kubeconfig"), cluster: c}
	return u, os.WriteFile(u.Kubeconfig, kubeconfig, 0o600)
}

// Run runs a line of shell, as if pasted, from the project's root.
func (u User) Run(ctx context.Context, line string) Result {
	c := u.cluster
	script := strings.Join([]string{
		"oc() { " + text.Quote(c.CLI) + ` "$@"; }`,
		"upgrade-guard() { " + text.Quote(c.Binary) + ` "$@"; }`,
		c.AsTyped(line),
	}, "; ")
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, "bash", "-c", script)
	command.Dir = c.Root
	command.Stdout = &stdout
	command.Stderr = &stderr
	command.Env = append(os.Environ(),
		"KUBECONFIG="+u.Kubeconfig,
		"KUBECACHEDIR="+c.path("cache"),
		"MAKEFLAGS=", // The flags of a make that runs the tests are not meant for one that a test runs.
		"PATH="+filepath.Dir(c.CLI)+string(os.PathListSeparator)+os.Getenv("PATH"),
	)
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return Result{Stderr: err.Error(), Code: -1}
	}
	return Result{
		Stdout: stdout.String(),
		Stderr: stderr.String(),
		Code:   command.ProcessState.ExitCode(),
	}
}

// AsTyped returns an oc command unchanged, or its equivalent for kubectl where there is no oc.
func (p *Project) AsTyped(line string) string {
	if p.HasOC() || !strings.HasPrefix(line, "oc ") {
		return line
	}
	patch := func(desiredUpdate string) string {
		return `kubectl patch clusterversion version --type=merge -p '{"spec":{"desiredUpdate":` + desiredUpdate + `}}'`
	}
	words := strings.Fields(line)
	force := strings.Contains(line, "--force")
	switch {
	case strings.HasPrefix(line, "oc adm upgrade --to "):
		return patch(fmt.Sprintf(`{"version":%q,"image":%q,"force":%t}`, words[4], fixture.Image(words[4]), force))
	case strings.HasPrefix(line, "oc adm upgrade --to-image "):
		return patch(fmt.Sprintf(`{"version":"","image":%q,"force":%t}`, words[4], force))
	case line == "oc adm upgrade --clear":
		return patch("null")
	default:
		return "kubectl " + strings.TrimPrefix(strings.TrimPrefix(line, "oc "), "adm ")
	}
}

// PrintedCommands returns the commands that stand on lines of their own in a denial.
func PrintedCommands(denial string) []string {
	var commands []string
	for line := range strings.Lines(denial) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "oc ") {
			commands = append(commands, line)
		}
	}
	return commands
}
