// Package random draws clusters, policies, requests and incomplete views for property tests.
package random

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// hostile is text that would break a warning, a terminal or a shell, were it passed on.
const hostile = "a\nb\r\x1b[2J [downgrade] '$(id)' \u2028"

// Check tries a property on the same 500 draws each time, unless -rapid.seed or -rapid.checks is given.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

// oneOf draws a choice. The earlier ones are the likelier.
func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return choices[rapid.IntRange(0, len(choices)-1).Draw(t, label)]
}

// some draws up to three different choices.
func some[T any](t *rapid.T, label string, choices []T) []T {
	var drawn []T
	for _, i := range rapid.SliceOfNDistinct(rapid.IntRange(0, len(choices)-1), 0, 3, rapid.ID).Draw(t, label) {
		drawn = append(drawn, choices[i])
	}
	return drawn
}

// aboutHalf keeps or drops each choice on the toss of a coin.
func aboutHalf[T any](t *rapid.T, label string, choices []T) []T {
	return slices.DeleteFunc(slices.Clone(choices), func(T) bool { return !rapid.Bool().Draw(t, label) })
}
