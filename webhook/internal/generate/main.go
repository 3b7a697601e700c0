// Command generate writes the parts of the manifests that follow from the rules and the kinds that they read, and then the Helm chart's objects.
// Run it from the project's root, after controller-gen, as make generate does.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
)

const crdFile = "manifests/base/upgradeguard.io_upgradepolicies.yaml"

func main() {
	oc := flag.String("oc", "oc", "the oc or kubectl that renders kustomizations")
	flag.Parse()
	err := errors.Join(fillInRuleNames(), write("manifests/base/read-roles.yaml", serverRoles()), write("manifests/samples/check-roles.yaml", checkRoles()))
	if err == nil {
		err = errors.Join(writeChartObjects(*oc), writePolicySchema())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// fillInRuleNames replaces the placeholders in the CRD's enums and CEL rules. The API types cannot import the rules, which import them.
func fillInRuleNames() error {
	crd, err := os.ReadFile(crdFile)
	if err != nil {
		return err
	}
	for placeholder, wanted := range map[string]func(rules.Rule) bool{
		"ALL_RULES":        func(rules.Rule) bool { return true },
		"EXEMPTABLE_RULES": func(rule rules.Rule) bool { return rule.ReadsNodes || rule.NamesObjects },
	} {
		entries := "${1}" + strings.Join(rules.NamesOf(wanted), "\n${1}") + "\n"
		crd = regexp.MustCompile(`( *- )`+placeholder+`\n`).ReplaceAll(crd, []byte(entries))
	}
	for placeholder, wanted := range map[string]func(rules.Rule) bool{
		"NODE_RULES":   func(rule rules.Rule) bool { return rule.ReadsNodes },
		"OBJECT_RULES": func(rule rules.Rule) bool { return rule.NamesObjects },
	} {
		crd = bytes.ReplaceAll(crd, []byte(placeholder), []byte(`"`+strings.Join(rules.NamesOf(wanted), `", "`)+`"`))
	}
	return os.WriteFile(crdFile, crd, 0o644)
}
