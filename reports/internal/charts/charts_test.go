package charts

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestValuesLieWhereTheTicksSay(t *testing.T) {
	for name, test := range map[string]struct {
		chart Chart
		want  Plot
	}{
		"linear, with a fault that outlasts the trial": {
			Chart{End: 4, Lines: []Line{{X: []float64{0, 1, 5}, Y: []float64{0, 5, 20}}}, Bands: []Band{{3, 9}}},
			Plot{YTicks: []Tick{{100, "0"}, {50, "10"}, {0, "20"}}, Lines: []string{"M0 100L25 75L100 0"}, Shade: "M75 0H100V100H75z"},
		},
		"logarithmic, with a zero": {
			Chart{End: 4, Lines: []Line{{X: []float64{0, 1, 2}, Y: []float64{0, 0.1, 1}}}, Logarithmic: true},
			Plot{YTicks: []Tick{{100, "0.01"}, {50, "0.1"}, {0, "1"}}, Lines: []string{"M0 100L25 50L50 0"}},
		},
	} {
		test.want.XTicks = []Tick{{0, "0 s"}, {25, "1 s"}, {50, "2 s"}, {75, "3 s"}}
		if diff := cmp.Diff(test.want, test.chart.Plot()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
