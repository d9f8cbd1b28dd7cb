package reports

import (
	"io"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/reports/internal/overview"
	"github.com/zkchaos/zkchaos/reports/internal/terminal"
)

// Print writes the result that is saved in dir for a terminal or a log: the table
// of checks, the story of each failure with the command that runs it again, and
// the path of the report. It uses colour only on a terminal, and not under NO_COLOR.
// An empty dir stands for a result that was not saved, which has no paths to print.
func Print(w io.Writer, r history.Result, dir string) {
	terminal.Print(terminal.Open(w), overview.Of(r), dir)
}

// Progress shows running trials: a live line each on a terminal, and a plain line
// now and then in a log. It is safe for concurrent use.
type Progress struct{ shown *terminal.Progress }

// NewProgress returns a Progress that writes to w. On a terminal nothing else
// should write there until it is closed.
func NewProgress(w io.Writer) *Progress { return &Progress{terminal.NewProgress(terminal.Open(w))} }

// Update says what a trial is doing. The trial is named by its Dir, or else by its Name.
func (p *Progress) Update(trial, line string) { p.shown.Update(trial, line) }

// Follow keeps a line up to date with the status of a task, until stop is called. A task
// that is soon over shows nothing.
func (p *Progress) Follow(task string, status func() string) (stop func()) {
	return p.shown.Follow(task, status)
}

// Done replaces a trial's line with its verdict.
func (p *Progress) Done(t history.Trial) { p.shown.Done(t) }

// Close erases the live lines. Later calls show nothing.
func (p *Progress) Close() { p.shown.Close() }
