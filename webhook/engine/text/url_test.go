package text_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

func TestRedactHidesTheUserThePasswordAndTheQuery(t *testing.T) {
	for given, want := range map[string]string{
		`Get "https://ann:secret@host:6443/a?token=secret": EOF`: `Get "https://***@host:6443/a?***": EOF`,
		`{\"url\":\"https://host?token=secret\"}`:                `{\"url\":\"https://host?***\"}`,
		"(see https://host/a?b=c&mail=ann@secret).":              "(see https://host/a?***).",
		"POST /hook?token=secret failed":                         "POST /hook?*** failed",
		"(host/a?b=c&token=secret).":                             "(host/a?***).",
		"https://host/back#access_token=secret":                  "https://host/back#***",
		"https://secret@host":                                    "https://***@host",
		"https://ann:se@cr'et@[::1]:80/":                         "https://***@[::1]:80/",
		"https://a:1,https://ann:secret@b\nnext?":                "https://a:1,https://***@b\nnext?",
		"https://ann:sec/ret@host":                               "https://***",
		"cut at https://ann:secr...":                             "cut at https://***...",
	} {
		t.Run(given, func(t *testing.T) {
			assert.Equal(t, want, text.Redact(given))
			assert.Equal(t, want, text.Redact(want))
		})
	}
}

func TestRedactKeepsOtherText(t *testing.T) {
	for _, given := range []string{
		"Is ann@example.com there?", "://", "://.", "Is it https://host?", "https://host:6443: EOF", "https://[fd00::a]:6443/a#b",
		"docker://mirror:5000/ocp@sha256:abc", "https://a:2379,https://b:2379", "unix:///run/crio.sock", `{.a[?(@.b=="c")]}`, "Why? a=b", "ticket #12",
	} {
		t.Run(given, func(t *testing.T) { assert.Equal(t, given, text.Redact(given)) })
	}
}

func TestNoWayToShowAURLShowsItsSecrets(t *testing.T) {
	const message = "see https://XX:99@host/path?YY now"
	assert.NotRegexp(t, "[XY9]", text.Line(message)+text.Line(message+"\n")+text.Quote(message)+text.Quote(message+"\n"))
	for limit := len("..."); limit <= len(message); limit++ {
		shown := text.Line(text.Clip(message, limit))
		assert.NotRegexp(t, "[XY9]", shown)
		assert.LessOrEqual(t, len(shown), limit)
	}
}
