package report

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/monitoring"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Connection holds the flags with which the user chose a cluster. Every command in a report repeats them,
// because a pasted command would otherwise act on the current context. It has no credentials, since reports go into tickets.
type Connection struct{ Kubeconfig, Context, Cluster, Server string }

// flags returns the flags as shell words.
func (c Connection) flags() []string {
	var words []string
	add := func(flag, value string) {
		if value != "" {
			words = append(words, flag, text.Quote(value))
		}
	}
	add("--kubeconfig", c.Kubeconfig)
	add("--context", c.Context)
	add("--cluster", c.Cluster)
	add("--server", withoutCredentials(c.Server))
	return words
}

// withoutCredentials removes the user, the password and the query of a server's address. The scheme is optional, as in oc.
func withoutCredentials(server string) string {
	address := strings.TrimPrefix(strings.TrimPrefix(server, "https://"), "http://")
	scheme := strings.TrimSuffix(server, address)
	address, _, _ = strings.Cut(address[strings.LastIndex(address, "@")+1:], "?")
	return scheme + address
}

// command adds the flags to each call of oc and upgrade-guard in a command line.
func (c Connection) command(line string) string {
	if c == (Connection{}) {
		return line
	}
	return addFlags(line, c.flags())
}

func (c Connection) commands(lines []string) []string {
	connected := make([]string, len(lines))
	for i, line := range lines {
		connected[i] = c.command(line)
	}
	return connected
}

// prose adds the flags to the one command that a note, or the reason for skipping a rule, can contain.
func (c Connection) prose(s string) string {
	return strings.Replace(s, monitoring.PortForward, c.command(monitoring.PortForward), 1)
}

func (c Connection) allProse(items []string) []string {
	connected := make([]string, len(items))
	for i, item := range items {
		connected[i] = c.prose(item)
	}
	return connected
}

func (c Connection) step(step rules.Step) rules.Step {
	step.Command = c.command(step.Command)
	return step
}

func (c Connection) finding(f policy.Finding) policy.Finding {
	f.Fix = slices.Clone(f.Fix)
	for i, step := range f.Fix {
		f.Fix[i] = c.step(step)
	}
	if f.Reason == policy.MoreFindings {
		f.Message = strings.Replace(f.Message, listStatus, c.command(listStatus), 1)
	}
	return f
}

// connectedPage adds the flags of a connection to every command on a page.
type connectedPage struct {
	page
	connection Connection
}

func (p connectedPage) finding(prefix string, f policy.Finding) {
	p.page.finding(prefix, p.connection.finding(f))
}

func (p connectedPage) paragraph(prose string) { p.page.paragraph(p.connection.prose(prose)) }

func (p connectedPage) list(items []string) { p.page.list(p.connection.allProse(items)) }

func (p connectedPage) instruction(step rules.Step) { p.page.instruction(p.connection.step(step)) }

func (p connectedPage) step(number int, instruction string, commands []string) {
	p.page.step(number, instruction, p.connection.commands(commands))
}

// edit replaces the bytes from start to end of a command line.
type edit struct {
	start, end uint
	text       string
}

// addFlags parses the line as a shell does, so that it never takes the text of an argument for a command.
func addFlags(line string, flags []string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return line // A shell would not run this line either.
	}
	var edits []edit
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, isCall := node.(*syntax.CallExpr); isCall {
			edits = append(edits, editsOfCall(call.Args, flags)...)
		}
		return true
	})
	// The last edit is applied first, so that the offsets of the others stay valid.
	slices.SortFunc(edits, func(a, b edit) int { return int(b.start) - int(a.start) })
	for _, e := range edits {
		line = line[:e.start] + e.text + line[e.end:]
	}
	return line
}

func editsOfCall(words []*syntax.Word, flags []string) []edit {
	if len(words) < 2 {
		return nil
	}
	switch program := words[0].Lit(); {
	case program == "oc" || program == "upgrade-guard":
		// The words after -- belong to a command that runs in a pod or on a node.
		if i := slices.IndexFunc(words, func(word *syntax.Word) bool { return word.Lit() == "--" }); i >= 0 {
			words = words[:i]
		}
		end := words[len(words)-1].End().Offset()
		return []edit{{end, end, " " + strings.Join(flags, " ")}}
	case program == "timeout":
		return editsOfCall(words[2:], flags)
	case program == "sh" && len(words) >= 3 && words[1].Lit() == "-c":
		return editsOfScript(words[2], words[3:], flags)
	default:
		return nil
	}
}

// editsOfScript passes the flags to the script of sh -c as further arguments, so that they need no second level of quotes.
func editsOfScript(word *syntax.Word, arguments []*syntax.Word, flags []string) []edit {
	fields, err := expand.Fields(&expand.Config{NoUnset: true}, word)
	if err != nil || len(fields) != 1 {
		return nil
	}
	parameters := make([]string, len(flags))
	for i := range flags {
		parameters[i] = fmt.Sprintf(`"${%d}"`, max(len(arguments), 1)+i) // The first argument is $0.
	}
	script := addFlags(fields[0], parameters)
	if script == fields[0] {
		return nil
	}
	quoted := "'" + strings.ReplaceAll(script, "'", `'\''`) + "'"
	end, added := word.End().Offset(), " sh "
	if len(arguments) > 0 {
		end, added = arguments[len(arguments)-1].End().Offset(), " "
	}
	return []edit{{word.Pos().Offset(), word.End().Offset(), quoted}, {end, end, added + strings.Join(flags, " ")}}
}
