package page

import (
	"maps"
	"slices"
	"time"

	"github.com/zkchaos/zkchaos/reports/internal/charts"
	"github.com/zkchaos/zkchaos/reports/internal/trace"
)

type chartView struct {
	Title  string
	Legend []string
	charts.Plot
}

// drawCharts draws what the clients measured, and what the servers say of themselves.
func drawCharts(tr *trace.Trace) (load, figures []chartView) {
	if tr.End <= 0 {
		return nil, nil
	}
	var bands []charts.Band
	for _, fault := range tr.Faults {
		if !fault.Landed {
			continue
		}
		// Faults closer than a pixel share a band, so that their number is bounded.
		if n := len(bands); n > 0 && fault.From.Seconds()-bands[n-1].To < tr.End.Seconds()/500 {
			bands[n-1].To = max(bands[n-1].To, fault.To.Seconds())
		} else {
			bands = append(bands, charts.Band{From: fault.From.Seconds(), To: fault.To.Seconds()})
		}
	}
	draw := func(title string, legend []string, logarithmic bool, lines ...charts.Line) chartView {
		return chartView{title, legend, charts.Chart{End: tr.End.Seconds(), Bands: bands, Lines: lines, Logarithmic: logarithmic}.Plot()}
	}

	if len(tr.Load.Slots) > 0 {
		latency := func(q float64) charts.Line {
			return line(tr.Load, func(h *trace.Histogram) (float64, bool) { return h.Quantile(q).Seconds() * 1e3, h.Count > 0 })
		}
		throughput := line(tr.Load, func(h *trace.Histogram) (float64, bool) { return float64(h.Count) / tr.Load.Width.Seconds(), true })
		load = []chartView{
			draw("Replies per second", nil, false, throughput),
			draw("Latency in ms", []string{"median", "99th percentile"}, true, latency(0.5), latency(0.99)),
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tr.Figures)) {
		servers := slices.Sorted(maps.Keys(tr.Figures[name]))
		var lines []charts.Line
		for _, server := range servers {
			lines = append(lines, line(tr.Figures[name][server], func(s *trace.Sample) (float64, bool) { return s.Value, s.Taken }))
		}
		figures = append(figures, draw(name, servers, false, lines...))
	}
	return load, figures
}

func line[T any](series *trace.Series[T], value func(*T) (float64, bool)) charts.Line {
	var line charts.Line
	for i := range series.Slots {
		if y, ok := value(&series.Slots[i]); ok {
			line.X, line.Y = append(line.X, (float64(i)+0.5)*series.Width.Seconds()), append(line.Y, y)
		}
	}
	return line
}

type waitRow struct {
	Client              string
	Grants              int
	Median, Tail, Worst time.Duration
}

func waitRows(tr *trace.Trace) []waitRow {
	var rows []waitRow
	for _, client := range tr.Header.Clients {
		if waits := tr.Waits[client.Name]; waits != nil {
			rows = append(rows, waitRow{client.Name, waits.Count, waits.Quantile(0.5), waits.Quantile(0.99), waits.Max})
		}
	}
	return rows
}
