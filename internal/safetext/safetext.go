// Package safetext keeps text from clients, servers and files from acting on the terminal or
// the CI engine that shows it. Whatever prints such text passes it through here.
package safetext

import (
	"io"
	"regexp"
	"strings"
	"unicode"
)

var (
	// style matches the escape sequences that colour a log, whose tails would be left as litter.
	style = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	// workflowCommand matches GitHub's ::name::, after any space since wrapping may begin a line there.
	workflowCommand = regexp.MustCompile(`(^|\s):(:[A-Za-z])`)
	// loggingCommand matches ##[name], ##vso[ and ##teamcity[, which act anywhere in a line.
	loggingCommand = regexp.MustCompile(`(?i)##((?:vso|teamcity)?\[)`)
)

// Lines returns text with nothing unprintable but line breaks and tabs, and with a space
// put into each command to a CI engine.
func Lines(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsPrint(r) || r == '\n' || r == '\t':
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return -1
	}, style.ReplaceAllString(text, ""))
	text = workflowCommand.ReplaceAllString(text, "$1: $2")
	text = loggingCommand.ReplaceAllString(text, "## $1")
	// In a JUnit report, this has Jenkins or GitLab publish a file.
	return strings.ReplaceAll(text, "[[ATTACHMENT|", "[[ ATTACHMENT|")
}

// Line is Lines on one line.
func Line(text string) string { return strings.Join(strings.Fields(Lines(text)), " ") }

// Writer passes each write through Lines, so a write must hold whole lines.
type Writer struct{ To io.Writer }

func (w Writer) Write(text []byte) (int, error) {
	if _, err := io.WriteString(w.To, Lines(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}
