// Package charts lays out line charts over a trial's time. The page draws them, as it
// does the timeline: the plot stretches to the reader's screen, and the text does not.
package charts

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Line is one series.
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

// Plot is a chart in percent of its width and height, from the top left.
type Plot struct {
	XTicks, YTicks []Tick
	// Shade and each of Lines are the data of an SVG path.
	Shade string
	Lines []string
}

// Tick is a labelled place on an axis.
type Tick struct {
	At    float64
	Label string
}

// Plot lays the chart out.
func (c Chart) Plot() Plot {
	scale, ticks := c.yAxis()
	top := ticks[len(ticks)-1].At
	x := func(seconds float64) float64 { return percent(seconds / c.End) }
	var plot Plot
	for _, tick := range ticks {
		plot.YTicks = append(plot.YTicks, Tick{percent(1 - tick.At/top), tick.Label})
	}
	for at, step := 0.0, roundStep(c.End/6); at < c.End; at += step {
		plot.XTicks = append(plot.XTicks, Tick{x(at), strconv.FormatFloat(at, 'f', -1, 32) + " s"})
	}
	var shade strings.Builder
	for _, band := range c.Bands {
		fmt.Fprintf(&shade, "M%v 0H%vV100H%[1]vz", x(band.From), max(x(band.To), x(band.From+c.End/500)))
	}
	plot.Shade = shade.String()
	for _, line := range c.Lines {
		var path strings.Builder
		for i, command := 0, 'M'; i < len(line.X); i, command = i+1, 'L' {
			fmt.Fprintf(&path, "%c%v %v", command, x(line.X[i]), percent(1-scale(line.Y[i])/top))
		}
		plot.Lines = append(plot.Lines, path.String())
	}
	return plot
}

// percent keeps a share within the plot.
func percent(share float64) float64 { return math.Round(min(max(share, 0), 1)*1e4) / 100 }

// yAxis gives the function that scales a value, and ticks on that scale, from 0, that enclose every value.
func (c Chart) yAxis() (func(float64) float64, []Tick) {
	least, most := math.Inf(1), 0.0
	for _, line := range c.Lines {
		for _, y := range line.Y {
			least, most = min(least, y), max(most, y)
		}
	}
	var ticks []Tick
	if c.Logarithmic && most > 0 {
		low := math.Floor(math.Log10(max(least, 0.01)))
		for power := low; power <= max(low+1, math.Ceil(math.Log10(most))); power++ {
			ticks = append(ticks, Tick{power - low, label(math.Pow(10, power))})
		}
		return func(y float64) float64 { return math.Log10(y) - low }, ticks
	}
	step := roundStep(max(most, 3) / 3)
	for y := 0.0; y < max(most, 1)+step; y += step {
		ticks = append(ticks, Tick{y, label(y)})
	}
	return func(y float64) float64 { return y }, ticks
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
