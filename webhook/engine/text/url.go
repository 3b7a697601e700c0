package text

import (
	"regexp"
	"strings"
)

const (
	afterScheme = "://"
	hidden      = "***"
	// closing holds the characters that end a sentence or a quotation, when they come at the end of a URL. It includes
	// the character of hidden, so that Redact does not change its own result, even after Clip.
	closing = `.,;:)]}'\*`
)

var (
	// urlTail matches a URL without its scheme.
	urlTail = regexp.MustCompile(afterScheme + `[^\s"]+`)
	// badPort matches a name and a colon that are followed by something other than a port. This is how a user and a
	// password look if the URL was cut before the @, or if the password contains a slash.
	badPort = regexp.MustCompile(`^[^:\[]*:\d*[^\d,;:)\]']`)
	// parameters matches a query or a fragment that has the form NAME=VALUE, whatever comes before it.
	parameters = regexp.MustCompile(`[?#][\w.%-]+=[^\s"]*`)
)

// Redact hides the user, the password and the query of each URL in s. A URL starts with a scheme, and ends at white
// space or a double quote. Parameters are also hidden in a fragment, and after a bare host or path.
// Line, Clip and Quote call Redact.
func Redact(s string) string { return hideParameters(redactURLs(s)) }

// HowToUnredact returns a sentence and a space if Redact has hidden part of a command, and otherwise nothing.
func HowToUnredact(command string) string {
	if !strings.Contains(command, hidden) {
		return ""
	}
	return "In the command, replace " + hidden + " with the hidden part of your URL. "
}

func hideParameters(s string) string {
	if !strings.Contains(s, "?") && !strings.Contains(s, "#") {
		return s
	}
	return parameters.ReplaceAllStringFunc(s, func(match string) string {
		return match[:1] + hidden + match[len(strings.TrimRight(match, closing)):]
	})
}

func redactURLs(s string) string {
	if !strings.Contains(s, afterScheme) {
		return s
	}
	return urlTail.ReplaceAllStringFunc(s, func(match string) string {
		url := strings.TrimRight(match, closing)
		parts := strings.Split(url, afterScheme) // There may be several URLs with no space between them.
		for i, part := range parts[1:] {
			parts[i+1] = hideUser(part)
		}
		redacted := strings.Join(parts, afterScheme)
		if before, query, _ := strings.Cut(redacted, "?"); query != "" {
			redacted = before + "?" + hidden
		}
		return redacted + match[len(url):]
	})
}

// hideUser hides the user and the password in the part of a URL that follows afterScheme.
func hideUser(url string) string {
	authority := url
	if end := strings.IndexAny(url, "/?#"); end >= 0 {
		authority = url[:end]
	}
	if at := strings.LastIndex(authority, "@"); at >= 0 {
		return hidden + url[at:]
	}
	if badPort.MatchString(authority) {
		return hidden
	}
	return url
}
