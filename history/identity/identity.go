// Package identity tells one bug from another. Violations have the same identity if they have
// the same cause, whatever their seed, time, path or node.
package identity

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/cause"
)

// Identity is what the violations of one bug have in common. Stored results and users' suites
// hold its ID, so to reword a Cause or a Pattern is to make every such finding new.
type Identity history.Identity

// Of returns the identity of one of a trial's violations of a property.
func Of(t history.Trial, property string, f history.Finding) Identity {
	program := t.Client
	if f.Blame == history.BlameServer {
		program = t.Server
	}
	return Identity{Property: property, Blame: f.Blame, Program: Program(cmp.Or(f.Program, program)), Cause: rootCause(f), Pattern: f.Pattern}
}

// rootCause joins the causes that differ only in what happened to come next.
func rootCause(f history.Finding) string {
	ofEarlierSession := f.Pattern == EarlierSession || f.Pattern == EarlierLease
	if ofEarlierSession && f.Cause == cause.ClaimOutOfTurn.Key {
		return cause.ClaimKept.Key
	}
	if c, _ := cause.Named(f.Cause); c.SameBugAs != nil {
		return c.SameBugAs.Key
	}
	return f.Cause
}

// Program leaves out of a server or a client the folders that differ between machines.
func Program(program string) string {
	kind, command, found := strings.Cut(program, ":")
	if !found {
		return program
	}
	if kind == "apache" {
		return program // its folder is all that tells one release from another
	}
	words := strings.Fields(command)
	for i, word := range words {
		if path.IsAbs(strings.TrimLeft(word, `'"`)) || strings.HasPrefix(word, ".") {
			words[i] = strings.Trim(path.Base(word), `'"`)
		}
	}
	return kind + ":" + strings.Join(words, " ")
}

// idBytes is how much of a digest an ID has.
const idBytes = 3

// ID is the identity in a word, such as progress-3fa9c1.
func (id Identity) ID() string {
	digest := sha256.Sum256([]byte(strings.Join([]string{id.Blame, id.Program, id.Cause, id.Pattern}, "\n")))
	return fmt.Sprintf("%s-%x", id.Property, digest[:idBytes])
}

// PropertyOf returns the property in an ID, and whether the word has the form of one.
func PropertyOf(word string) (string, bool) {
	at := strings.LastIndexByte(word, '-')
	digest := word[at+1:]
	return word[:max(at, 0)], at > 0 && len(digest) == 2*idBytes && strings.Trim(digest, "0123456789abcdef") == ""
}

// Sighting is the first violation in a trial that has some identity.
type Sighting struct {
	Identity
	Finding history.Finding
}

// In returns a sighting of each identity that a trial shows.
func In(t history.Trial) (all []Sighting) {
	for _, check := range t.Checks {
		all = append(all, InCheck(t, check)...)
	}
	return all
}

// InCheck is In for one of the trial's checks.
func InCheck(t history.Trial, check history.Check) (all []Sighting) {
	if check.Verdict != history.Violation {
		return nil
	}
	findings := check.Findings
	if len(findings) == 0 {
		findings = []history.Finding{{Blame: check.Blame}}
	}
	for i, f := range findings {
		if i == 0 {
			f.Summary = cmp.Or(check.Summary, f.Summary)
		}
		id := Of(t, check.Property, f)
		if !slices.ContainsFunc(all, func(s Sighting) bool { return s.Identity == id }) {
			all = append(all, Sighting{id, f})
		}
	}
	return all
}
