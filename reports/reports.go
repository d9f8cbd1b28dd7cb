// Package reports explains results to people and to CI: on the terminal, as offline
// HTML pages, as JUnit XML and as Markdown. It works from saved files alone.
package reports

import (
	"github.com/zkchaos/zkchaos/checker"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/reports/files"
)

// WriteTrial writes the page of the trial that is saved in dir. See [files.WriteTrial].
func WriteTrial(dir string, j *checker.Judgement, t history.Trial) error {
	return files.WriteTrial(dir, j, t)
}

// WriteIndex writes report.html, junit.xml and summary.md for a result. See [files.WriteIndex].
func WriteIndex(dir string, r history.Result) error { return files.WriteIndex(dir, r) }
