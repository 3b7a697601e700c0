// Command generate writes the parts of the manifests that are derived from the rules, from the kinds that the rules
// read, and from the repair condition. It then writes the objects of the Helm chart. Run it from the root of the
// repository after controller-gen, as make generate does.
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
	oc := flag.String("oc", "oc", "path to the oc or kubectl binary that renders the kustomizations")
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
	return errors.Join(writeChartObjects(oc), writePolicySchema(), writeChartVersion())
}

// fillInRuleNames replaces the placeholders in the CRD's enums and CEL rules with rule names. The API package cannot
// list the names itself, because importing the rules would create an import cycle.
func fillInRuleNames() error {
	crd, err := os.ReadFile(crdFile)
	if err != nil {
		return err
	}
	// In an enum, the placeholder is one item of a YAML list. It becomes an item for each rule.
	enums := map[string][]string{
		"ALL_RULES":        rules.CommandNames(),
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
