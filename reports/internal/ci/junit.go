// Package ci writes a result in the formats that CI engines display: JUnit XML and Markdown.
package ci

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/identity"
	"github.com/zkchaos/zkchaos/internal/safetext"
	"github.com/zkchaos/zkchaos/reports/internal/format"
	"github.com/zkchaos/zkchaos/reports/internal/overview"
)

type counts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type testSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suite testSuite `xml:"testsuite"`
}

type testSuite struct {
	counts
	Skipped int        `xml:"skipped,attr"`
	Cases   []testCase `xml:"testcase"`
}

type testCase struct {
	Class   string   `xml:"classname,attr"`
	Name    string   `xml:"name,attr"`
	Time    seconds  `xml:"time,attr"`
	Failure *problem `xml:"failure"`
	Error   *problem `xml:"error"`
	Skipped *problem `xml:"skipped"`
	Output  string   `xml:"system-out,omitempty"`
}

// makeSafe is for the engines that print a case in their log.
func (c *testCase) makeSafe() {
	texts := []*string{&c.Class, &c.Name, &c.Output}
	if p := cmp.Or(c.Failure, c.Error, c.Skipped); p != nil {
		texts = append(texts, &p.Message, &p.Type, &p.Text)
	}
	for _, text := range texts {
		*text = safetext.Lines(*text)
	}
}

type problem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// seconds is written with the three decimals that JUnit's schema allows.
type seconds float64

func (s seconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", float64(s)), nil }

// JUnit has a test case for each trial of the result that is saved in dir. An
// inconclusive trial is an error, since CI engines show a skipped case as harmless.
func JUnit(r history.Result, dir string) ([]byte, error) {
	suite := testSuite{counts: counts{Name: "zkchaos"}}
	for _, t := range r.Trials {
		suite.Cases = append(suite.Cases, trialCase(r, t, dir))
	}
	suite.Cases = append(suite.Cases, otherCases(r)...)
	for i := range suite.Cases {
		c := &suite.Cases[i]
		c.makeSafe()
		suite.Tests++
		suite.Time += c.Time
		switch {
		case c.Failure != nil:
			suite.Failures++
		case c.Error != nil:
			suite.Errors++
		case c.Skipped != nil:
			suite.Skipped++
		}
	}
	body, err := xml.MarshalIndent(testSuites{counts: suite.counts, Suite: suite}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, body), err
}

func trialCase(r history.Result, t history.Trial, dir string) testCase {
	c := testCase{Class: "zkchaos." + cmp.Or(t.Workload, t.Name), Name: overview.Label(t), Time: seconds(t.Seconds), Output: output(t)}
	again := "Run again: " + format.Replay(dir, t.Dir)
	var found []string
	for _, s := range identity.In(t) {
		line := fmt.Sprintf("%s (%s): %s", s.Property, overview.CulpritOf(t, s.Finding), s.Finding.Summary)
		if !identity.Counts(r, t, s.Identity) {
			c.Output += "\nAs expected, " + line
			continue
		}
		found = append(found, line)
		c.Failure = cmp.Or(c.Failure, &problem{Message: s.Finding.Summary, Type: s.Property})
	}
	switch {
	case c.Failure != nil:
		c.Failure.Text = strings.Join(append(found, again), "\n")
	case t.Verdict == history.Error || t.Verdict == history.Inconclusive:
		undecided := &problem{string(t.Verdict) + ": " + overview.Why(t), string(t.Verdict), strings.Join(t.Reasons, "\n") + "\n" + again}
		if r.Selftest != nil && t.Bug != "" {
			c.Skipped = undecided // one attempt of a hunt, which is judged as a whole
		} else {
			c.Error = undecided
		}
	}
	return c
}

// output says what happened in a trial, whatever its verdict.
func output(t history.Trial) string {
	lines := slices.Concat([]string{overview.Overlap(t), overview.Tried(t), overview.Excused(t.Checks...)}, overview.Notes(t))
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// otherCases are the outcomes that belong to no one trial.
func otherCases(r history.Result) []testCase {
	var cases []testCase
	if r.Interrupted {
		cases = append(cases, testCase{Class: "zkchaos", Name: "run", Error: &problem{Message: "the run was interrupted"}})
	}
	if r.Suite != nil {
		for _, shard := range r.Suite.Missing {
			cases = append(cases, testCase{Class: "zkchaos.suite", Name: fmt.Sprintf("shard %d/%d", shard, r.Suite.Of), Error: &problem{Message: "the shard is missing"}})
		}
		for _, cell := range r.Suite.NotRun {
			cases = append(cases, testCase{Class: "zkchaos.suite", Name: cell.Cell, Skipped: &problem{Message: cell.Reason}})
		}
	}
	if r.Selftest != nil {
		for i, sentence := range r.Selftest.Problems {
			cases = append(cases, testCase{Class: "zkchaos.selftest", Name: fmt.Sprint("problem ", i+1), Failure: &problem{Message: sentence}})
		}
	}
	return cases
}
