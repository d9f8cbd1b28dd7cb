// Package page renders the HTML pages. Each is one file that loads nothing: the
// templates, styles and scripts under assets are put into it as they are.
package page

import (
	"bytes"
	"embed"
	"html/template"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/reports/internal/format"
	"github.com/zkchaos/zkchaos/reports/internal/overview"
)

// MaxBytes is the size that a page stays under.
const MaxBytes = 2_000_000

//go:embed assets
var assets embed.FS

// templates are parsed on first use, since every agent is this binary too and writes no page.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"css":           asset[template.CSS],
		"js":            asset[template.JS],
		"number":        format.Number,
		"count":         format.Count,
		"list":          format.List,
		"moment":        format.Moment,
		"length":        format.Length,
		"clip":          func(text string) string { return format.Clip(text, maxProse) },
		"join":          strings.Join,
		"seconds":       seconds,
		"sign":          func(v history.Verdict) string { return signs[v] },
		"toneOf":        toneOf,
		"link":          link,
		"notes":         overview.Notes,
		"overlap":       overview.Overlap,
		"overlapLength": overview.OverlapLength,
		"label":         overview.Label,
		"page":          overview.Page,
		"term":          lookUp,
		"glossary":      func() []term { return glossary },
	}).ParseFS(assets, "assets/*.html"))
})

// maxProse bounds a summary or a reason, which may quote a user's program.
const maxProse = 8000

// signs tell the verdicts apart without colour.
var signs = map[history.Verdict]string{history.Pass: "✓", history.Violation: "✕", history.Inconclusive: "?", history.Error: "!", overview.Known: "○"}

func asset[T ~string](name string) (T, error) {
	text, err := assets.ReadFile("assets/" + name)
	return T(text), err
}

// link makes a URL of a relative path, whatever characters that has.
func link(path string) string { return (&url.URL{Path: path}).String() }

// seconds is a time as the scripts and links have it.
func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

// fit renders the template with the data for so much detail, and with less and less
// until the page is small enough.
func fit(name string, detail int, data func(detail int) (any, error)) ([]byte, error) {
	for ; ; detail /= 4 {
		view, err := data(detail)
		if err != nil {
			return nil, err
		}
		var out bytes.Buffer
		if err := templates().ExecuteTemplate(&out, name, view); err != nil {
			return nil, err
		}
		if out.Len() < MaxBytes || detail < 16 {
			return out.Bytes(), nil
		}
	}
}

// Part is the first Items of a longer list.
type Part[T any] struct {
	Items   []T
	Omitted int
}

func first[T any](items []T, n int) Part[T] {
	n = min(n, len(items))
	return Part[T]{items[:n], len(items) - n}
}
