// Package charts draws line charts over a trial's time as SVG. The drawings hold
// only numbers and class names: titles, legends and colours are the page's.
package charts

import (
	"bytes"
	"fmt"
	"html/template"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
	chart "github.com/wcharczuk/go-chart/v2"
)

// Line is one series. It has the class "line-N", by its place in the chart.
type Line struct{ X, Y []float64 }

// Band is a stretch of X that is shaded.
type Band struct{ From, To float64 }

// Chart is a chart whose X runs from 0 to End seconds.
type Chart struct {
	End   float64
	Lines []Line
	Bands []Band
	// Logarithmic spaces Y by powers of ten.
	Logarithmic bool
}

const width, height = 540, 170

// SVG draws the chart.
func (c Chart) SVG() (template.HTML, error) {
	scale, yTicks := c.yAxis()
	bottom, top := 0.0, yTicks[len(yTicks)-1].Value
	axis := chart.Style{ClassName: "axis", StrokeWidth: 1}
	drawing := chart.Chart{
		Width: width, Height: height,
		Background: chart.Style{ClassName: "blank", Padding: chart.Box{Top: 10, Left: 12, Right: 10, Bottom: 4}},
		Canvas:     chart.Style{ClassName: "blank"},
		XAxis:      chart.XAxis{Style: axis, Ticks: timeTicks(c.End)},
		YAxis:      chart.YAxis{Style: axis, Ticks: yTicks, GridMajorStyle: chart.Hidden(), GridMinorStyle: chart.Hidden()},

		YAxisSecondary: chart.HideYAxis(),
	}
	// One outline that rises over each band and runs along the bottom between them.
	shade := chart.ContinuousSeries{
		Style:   chart.Style{ClassName: "shade", StrokeWidth: 1, StrokeColor: chart.ColorBlack, FillColor: chart.ColorBlack},
		XValues: []float64{0}, YValues: []float64{bottom},
	}
	for _, band := range c.Bands {
		from, to := min(max(band.From, 0), c.End), min(band.To, c.End)
		shade.XValues = append(shade.XValues, from, from, to, to)
		shade.YValues = append(shade.YValues, bottom, top, top, bottom)
	}
	drawing.Series = append(drawing.Series, shade)
	for i, line := range c.Lines {
		series := chart.ContinuousSeries{Style: chart.Style{ClassName: fmt.Sprint("line line-", i), StrokeWidth: 1}}
		for j, x := range line.X {
			series.XValues = append(series.XValues, min(x, c.End))
			series.YValues = append(series.YValues, max(bottom, scale(line.Y[j])))
		}
		drawing.Series = append(drawing.Series, series)
	}
	var svg bytes.Buffer
	err := drawing.Render(chart.SVG, &svg)
	return template.HTML(svg.String()), err
}

// yAxis gives the function that places a value, and ticks that enclose every value.
// They begin at 0, since the library fills a shape as far as that.
func (c Chart) yAxis() (func(float64) float64, []chart.Tick) {
	least, most := math.Inf(1), 0.0
	for _, line := range c.Lines {
		for _, y := range line.Y {
			least, most = min(least, y), max(most, y)
		}
	}
	var ticks []chart.Tick
	if c.Logarithmic && most > 0 {
		low := math.Floor(math.Log10(max(least, 0.01)))
		for power := low; power <= max(low+1, math.Ceil(math.Log10(most))); power++ {
			ticks = append(ticks, chart.Tick{Value: power - low, Label: label(math.Pow(10, power))})
		}
		return func(y float64) float64 { return math.Log10(y) - low }, ticks
	}
	step := roundStep(max(most, 3) / 3)
	for y := 0.0; y < max(most, 1)+step; y += step {
		ticks = append(ticks, chart.Tick{Value: y, Label: label(y)})
	}
	return func(y float64) float64 { return y }, ticks
}

// timeTicks ends with a bare tick, since the last one sets the axis's range.
func timeTicks(end float64) []chart.Tick {
	var ticks []chart.Tick
	for x, step := 0.0, roundStep(end/7); x < end; x += step {
		ticks = append(ticks, chart.Tick{Value: x, Label: strconv.FormatFloat(x, 'f', -1, 32) + " s"})
	}
	return append(ticks, chart.Tick{Value: end})
}

// roundStep gives the least of 1, 2, 5, 10, 20 and so on that is not below rough.
func roundStep(rough float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= rough {
			return factor * power
		}
	}
	return 10 * power
}

func label(y float64) string {
	if y >= 1e5 {
		return humanize.SIWithDigits(y, 1, "")
	}
	return humanize.Commaf(math.Round(y*100) / 100)
}
