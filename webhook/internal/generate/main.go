// Command generate writes the parts of the manifests that follow from the rules, the kinds that they read
// and the repair condition, and then the Helm chart's objects.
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

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

const crdFile = "manifests/base/upgradeguard.io_upgradepolicies.yaml"

func main() {
	oc := flag.String("oc", "oc", "the oc or kubectl that renders kustomizations")
	flag.Parse()
	if err := generate(*oc); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func generate(oc string) error {
	err := errors.Join(
		fillInRuleNames(),
		writeRoles("manifests/base/read-roles.yaml", serverRoles()),
		writeRoles("manifests/samples/check-roles.yaml", checkRoles()),
		writeEntries(),
	)
	if err != nil {
		return err
	}
	// The chart comes last, because it is rendered from the files above.
	return errors.Join(writeChartObjects(oc), writePolicySchema())
}

// fillInRuleNames replaces the placeholders in the CRD's enums and CEL rules. The API types cannot import the rules, which import them.
func fillInRuleNames() error {
	crd, err := os.ReadFile(crdFile)
	if err != nil {
		return err
	}
	// In an enum, the placeholder is one item of a YAML list. It becomes an item for each rule.
	enums := map[string][]string{
		"ALL_RULES":        rules.Names(),
		"EXEMPTABLE_RULES": rules.NamesExempting(rules.Nodes | rules.Objects),
	}
	for placeholder, wanted := range enums {
		entries := "${1}" + strings.Join(wanted, "\n${1}") + "\n"
		crd = regexp.MustCompile(`( *- )`+placeholder+`\n`).ReplaceAll(crd, []byte(entries))
	}
	// In a CEL rule or its message, the placeholder becomes the quoted names, with commas between them.
	lists := map[string][]string{
		"NODE_RULES":   rules.NamesExempting(rules.Nodes),
		"OBJECT_RULES": rules.NamesExempting(rules.Objects),
	}
	for placeholder, wanted := range lists {
		names := `"` + strings.Join(wanted, `", "`) + `"`
		crd = bytes.ReplaceAll(crd, []byte(placeholder), []byte(names))
	}
	return os.WriteFile(crdFile, crd, 0o644)
}
