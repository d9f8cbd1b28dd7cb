package ci

import (
	"bytes"
	_ "embed" // for the template
	"regexp"
	"strings"
	"sync"
	"text/template"

	"github.com/zkchaos/zkchaos/reports/internal/format"
	"github.com/zkchaos/zkchaos/reports/internal/overview"
)

//go:embed summary.md.tmpl
var summaryTemplate string

// summary is parsed on first use, since every agent is this binary too and writes no report.
var summary = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("summary").Funcs(template.FuncMap{
		"text":   plain,
		"line":   format.Line,
		"upper":  strings.ToUpper,
		"label":  overview.Label,
		"caveat": overview.ServerCaveat,
		"replay": format.Replay,
		"run":    format.Run,
		"count":  format.Count,
	}).Parse(summaryTemplate))
})

// markup is each character that can begin Markdown, HTML or a mention inside a line.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#$@]")

// plain keeps a user's text from being read as markup.
func plain(text string) string {
	return markup.ReplaceAllString(format.Clip(format.Line(text), 2000), `\$0`)
}

// Markdown summarises the result that is saved in dir, for a CI job's page. It has
// no links, since the files are not beside it there.
func Markdown(o overview.Overview, dir string) ([]byte, error) {
	// Job summaries are limited in size, and nobody reads further.
	const most = 25
	view := struct {
		overview.Overview
		Changes *overview.Changes
		Dir     string
		More    int
	}{o, o.Changes(), dir, max(0, len(o.Failures)-most) + max(0, len(o.Undecided)-most)}
	view.Failures, view.Undecided = o.Failures[:min(most, len(o.Failures))], o.Undecided[:min(most, len(o.Undecided))]
	if c := view.Changes; c != nil && len(c.Findings) > 2*most {
		c.Findings, view.More = c.Findings[:2*most], view.More+len(c.Findings)-2*most
	}
	var out bytes.Buffer
	err := summary().Execute(&out, view)
	return out.Bytes(), err
}
