// Command generate writes the parts of the manifests that follow from the rules and the kinds that they read.
// Run it from the project's root, after controller-gen, as make generate does.
package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
)

const crdFile = "manifests/base/upgradeguard.io_upgradepolicies.yaml"

func main() {
	if err := errors.Join(fillInRuleNames(), write("manifests/base/read-roles.yaml", serverRoles())); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// fillInRuleNames replaces the placeholders in the CRD's enums. The API types cannot import the rules, which import them.
func fillInRuleNames() error {
	crd, err := os.ReadFile(crdFile)
	if err != nil {
		return err
	}
	for placeholder, wanted := range map[string]func(rules.Rule) bool{
		"ALL_RULES":        func(rules.Rule) bool { return true },
		"EXEMPTABLE_RULES": func(rule rules.Rule) bool { return rule.ReadsNodes },
	} {
		var entries strings.Builder
		for _, rule := range rules.All {
			if wanted(rule) {
				entries.WriteString("${1}" + rule.Name + "\n")
			}
		}
		crd = regexp.MustCompile(`( *- )`+placeholder+`\n`).ReplaceAll(crd, []byte(entries.String()))
	}
	return os.WriteFile(crdFile, crd, 0o644)
}
