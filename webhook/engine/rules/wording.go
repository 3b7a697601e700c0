package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

const (
	// maxCommandNames is the largest number of names in one command.
	maxCommandNames = 20
	// maxQuotedBytes limits an explanation that is quoted from the cluster.
	maxQuotedBytes = 300
	// maxValueBytes limits a value that should have been short, such as a version.
	maxValueBytes = 100

	editPolicy = "oc edit upgradepolicy cluster"
)

// agree picks the words that fit the number of nodes.
func agree(set nodes.Set, one, many string) string { return pick(set.Count(), one, many) }

// pick returns the singular or the plural form, according to the count.
func pick(count int, one, many string) string {
	if count == 1 {
		return one
	}
	return many
}

// inBrackets returns " (remark)", or nothing for an empty remark.
func inBrackets(remark string) string {
	if remark == "" {
		return ""
	}
	return " (" + text.Clip(remark, maxQuotedBytes) + ")"
}

// sentence ends text that comes from the cluster with a full stop.
func sentence(s string) string { return strings.TrimRight(s, ". \n") + "." }

// onNodes returns a step whose command is the verb, the names of the nodes and the arguments.
// The instruction is complete sentences without the final punctuation, as it is for the other steps in this file.
func onNodes(instruction string, set nodes.Set, verb string, arguments ...string) Step {
	names := set.Names(maxCommandNames)
	if len(names) == 0 {
		return Step{Text: instruction + "."}
	}
	if set.Count() > len(names) {
		instruction += ". The command names only the first " + strconv.Itoa(len(names)) + " nodes, so check again afterwards"
	}
	return Step{Text: instruction + ":", Command: verb + " " + text.Command(slices.Concat(names, arguments)...)}
}

func onObject(verb, resource, namespace, name string) string {
	return onObjects(verb, resource, namespace, []string{name})
}

// onObjects returns an oc command for some objects in a namespace.
// Any tenant can choose a name or an owner's kind that starts with a hyphen, so the command keeps oc from reading either as a flag.
func onObjects(verb, resource, namespace string, names []string) string {
	resource = strings.TrimLeft(resource, "-")
	names = names[:min(len(names), maxCommandNames)]
	objects := append([]string{resource}, names...)
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "-") }) {
		objects = nil
		for _, name := range names {
			objects = append(objects, resource+"/"+name)
		}
	}
	return text.Command(slices.Concat([]string{"oc", verb}, objects, []string{"-n", namespace})...)
}

func onPool(instruction, verb, pool string) Step {
	return Step{Text: instruction + ":", Command: "oc " + verb + " machineconfigpool " + text.Quote(pool)}
}

func patchPool(instruction, pool, spec string) Step {
	step := onPool(instruction, "patch", pool)
	step.Command += ` --type=merge -p '{"spec":{` + spec + `}}'`
	return step
}

func unpause(instruction, pool string) Step { return patchPool(instruction, pool, `"paused":false`) }
