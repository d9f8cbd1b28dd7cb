package trace

import (
	"bufio"
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/reports/internal/format"
)

const (
	// logReach is how far from a proof a line may be and still count as around it.
	logReach     = time.Second
	linesPerNode = 8
	tailLines    = 15
	maxLogLine   = 400
)

// LogLine is a line of a node's log.
type LogLine struct {
	Node string
	Time time.Duration
	Text string
}

// Logs is the parts of a trial's logs that a page shows.
type Logs struct {
	// Around has, for each case, each node's lines nearest to its proof, in order of time.
	Around [][]LogLine
	// Tails has the last lines of each log that is not empty.
	Tails [][]LogLine
}

// ReadLogs reads dir/logs/NODE.log. Logs that are missing or unreadable are left out.
func (tr *Trace) ReadLogs(dir string) Logs {
	logs := Logs{Around: make([][]LogLine, len(tr.Cases))}
	entries, _ := os.ReadDir(filepath.Join(dir, "logs"))
	for _, entry := range entries {
		node, isLog := strings.CutSuffix(entry.Name(), ".log")
		if !isLog {
			continue
		}
		var tail []LogLine
		around := make([]*nearest[LogLine], len(tr.Cases))
		for i := range around {
			around[i] = newNearest[LogLine](linesPerNode)
		}
		tr.scanLog(filepath.Join(dir, "logs", entry.Name()), node, func(line LogLine) {
			tail = append(tail[max(0, len(tail)+1-tailLines):], line)
			for i, c := range tr.Cases {
				if distance := c.distance(line.Time, line.Time); distance <= logReach {
					around[i].offer(distance, &line)
				}
			}
		})
		for i := range around {
			logs.Around[i] = append(logs.Around[i], around[i].kept()...)
		}
		if len(tail) > 0 {
			logs.Tails = append(logs.Tails, tail)
		}
	}
	for _, lines := range logs.Around {
		slices.SortStableFunc(lines, func(a, b LogLine) int { return cmp.Compare(a.Time, b.Time) })
	}
	return logs
}

// scanLog gives a line without a stamp the time of the one before it.
func (tr *Trace) scanLog(path, node string, visit func(LogLine)) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, math.MaxInt32)
	for at := tr.Start; lines.Scan(); {
		text := lines.Text()
		stamp, rest, _ := strings.Cut(text, " ")
		if t, err := strconv.ParseInt(stamp, 10, 64); err == nil {
			text = rest
			if tr.Origin == 0 {
				tr.Origin = t // there is no history to count from
			}
			at = tr.Since(t)
		}
		visit(LogLine{node, at, format.Clip(text, maxLogLine)})
	}
}
