package terminal

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/safetext"
	"github.com/zkchaos/zkchaos/reports/internal/advice"
	"github.com/zkchaos/zkchaos/reports/internal/format"
	"github.com/zkchaos/zkchaos/reports/internal/overview"
	"github.com/zkchaos/zkchaos/reports/internal/story"
)

// The first few failures are told in full, and the next few in short. The index has all.
const (
	failuresInFull = 3
	mostFailures   = 12
)

// told remembers what has been said of a trial, since its failures often share a story and advice.
type told map[[2]string]bool

func (t told) isNew(trial history.Trial, text string) bool {
	key := [2]string{trial.Dir, text}
	wasTold := t[key]
	t[key] = true
	return !wasTold
}

func (s Screen) failures(o overview.Overview, dir string) {
	failures, said := o.Failures, told{}
	wantsOnlyOne := o.Exploration != nil && o.Exploration.StoppedAtFinding && !s.verbose
	for i, f := range failures {
		if i == mostFailures {
			fmt.Fprintf(s, "\nThe report has %s.\n", format.Count(len(failures)-i, "more finding"))
			return
		}
		if i > 0 && wantsOnlyOne {
			s.paragraph("Also seen: ", f.Title())
			continue
		}
		a := f.Advice(dir)
		s.introduce(f, a)
		if i < failuresInFull || s.verbose {
			s.account(f, a, dir, said)
		}
		if dir != "" {
			s.waysToSee(f, dir, said)
		}
	}
}

// introduce says what happened, and who is to blame.
func (s Screen) introduce(f overview.Failure, a advice.Advice) {
	about := []string{f.ID(), f.Fault()}
	if !f.Searched {
		about = slices.Insert(about, 0, overview.Label(f.Proof()))
	}
	if f.Of > 1 {
		about = append(about, f.Seen())
	}
	fmt.Fprintln(s)
	s.heading(string(f.Verdict()), f.Verdict(), f.Title(), color.Bold)
	s.paragraph("  ", strings.Join(about, "; "))
	sentences := []string{f.Violation.Summary}
	if a.Headline != "" {
		sentences = slices.Insert(sentences, 0, a.Headline+".")
	}
	s.paragraph("  ", strings.Join(append(sentences, f.Caveats()...), " "))
}

// account tells the story, the reason and the remedy.
func (s Screen) account(f overview.Failure, a advice.Advice, dir string, said told) {
	trial := f.Proof()
	s.beforeAndAfter(f.Violation.State)
	s.output(f.Violation.Output)
	if said.isNew(trial, "story") {
		for _, beat := range story.Recall(filepath.Join(dir, trial.Dir), trial, f.Property, f.Violation) {
			s.paragraph(fmt.Sprintf("  %10s  ", format.Moment(beat.Time)), beat.Text+".")
		}
	}
	// That a client is to blame needs no more words, but a server's blame comes with a caveat.
	if (s.verbose || f.Blame == history.BlameServer) && said.isNew(trial, a.Whose) {
		s.paragraph("  Blame:  ", a.Whose)
	}
	if said.isNew(trial, a.Why) {
		s.explain(a)
	}
	for _, command := range a.Next {
		if said.isNew(trial, command.Line) {
			s.suggest(command)
		}
	}
}

func (s Screen) waysToSee(f overview.Failure, dir string, said told) {
	trial := f.Proof()
	if shrunk := f.Shrunk; shrunk != nil {
		purpose := fmt.Sprintf("Shrunk to %s, which showed it in %d of %s", format.Count(shrunk.Steps, "step"), shrunk.Seen, format.Count(shrunk.Trials, "trial"))
		s.suggest(advice.Command{Purpose: purpose, Line: format.Run(trial, dir, shrunk.File)})
	}
	if (f.Shrunk == nil || s.verbose) && said.isNew(trial, "replay") {
		s.suggest(advice.Command{Purpose: "Run again", Line: format.Replay(trial, dir, trial.Dir)})
	}
	if page := overview.Page(trial); page != "" && said.isNew(trial, "page") {
		fmt.Fprintf(s, "  Timeline:  %s\n", safetext.Lines(filepath.Join(dir, page)))
	}
}
