package cluster_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
)

func TestProcessControl(t *testing.T) {
	inBothRuntimes(t, func(t *testing.T, runtime string) {
		f := start(t, config(runtime, 1, "a"))
		began := f.Now()
		f.ask("a", "echo first", "first")
		f.locked(func() {
			in, out := f.lines[0], f.lines[1]
			if !in.Input || in.Text != "echo first" || !slices.IsSorted([]int64{began, in.T, out.T, f.Now()}) {
				t.Errorf("after %d came %+v and %+v", began, in, out)
			}
		})

		for range 2 {
			f.must(f.Pause(f.ctx, "a"))
		}
		// More than any pipe holds: Send must not wait for the frozen program.
		long := strings.Repeat("x", 10_000)
		for range 50 {
			f.tell("a", "echo "+long)
		}
		f.must(f.AwaitWrite(f.ctx, "s1"))
		if lines := f.unheard("a"); len(lines) > 0 {
			t.Errorf("the frozen program printed %d lines", len(lines))
		}
		for range 2 {
			f.must(f.Resume(f.ctx, "a"))
		}
		for range 50 {
			f.expect("a", long)
		}

		f.must(f.Pause(f.ctx, "a"))
		for _, order := range []func() error{
			func() error { return f.Kill(f.ctx, "a") }, func() error { return f.Resume(f.ctx, "a") }, func() error { return f.Launch(f.ctx, "a") },
		} {
			f.must(order())
			f.must(order())
		}
		f.tell("a", "exit last words")
		want := []string{history.Started, history.Paused, history.Resumed, history.Paused, history.Killed, history.Started, history.Exited}
		eventually(t, "the exit", func() bool { return slices.Contains(f.states("a", history.Process), history.Exited) })
		if got := f.states("a", history.Process); !slices.Equal(got, want) {
			t.Fatalf("recorded %v, want %v", got, want)
		}
		if how := f.recorded("a", history.Process)[len(want)-1].Text; how != "exit status 2" {
			t.Errorf("it ended with %q", how)
		}
		log, _ := os.ReadFile(filepath.Join(f.logDir, "a.log"))
		if !regexp.MustCompile(`(?m)^\d+ last words$`).Match(log) || !strings.Contains(f.LogTail("a", 3), "last words") {
			t.Errorf("its log is %q", log)
		}

		f.must(f.Pause(f.ctx, "s1"))
		eventually(t, "the frozen server's silence", func() bool { return f.role("s1") == history.Silent })
	})
}

func TestPauseAndKillTakeTheWholeGroup(t *testing.T) {
	c := config(cluster.Local, 1)
	c.Clients = []cluster.Client{{Name: "a", Program: family}}
	f := start(t, c)
	group := ids(f.hear("a"))[1:]
	f.must(f.Pause(f.ctx, "a"))
	for _, pid := range group {
		eventually(t, "a stopped process", func() bool { return state(pid) == "T" })
	}
	f.must(f.Kill(f.ctx, "a"))
	eventually(t, "the end of the group", func() bool { return allEnded(group) })
}

func TestProgramsOfTheHost(t *testing.T) {
	inBothRuntimes(t, func(t *testing.T, runtime string) {
		work, elsewhere, tools := t.TempDir(), t.TempDir(), t.TempDir()
		write := func(path, text string) string {
			if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
				t.Fatal(err)
			}
			return path
		}
		write(filepath.Join(work, "near"), "in the working folder\n")
		named := write(filepath.Join(elsewhere, "a named file"), "named\n")
		write(filepath.Join(tools, "tool"), "#!/bin/sh\n/bin/cat near \"$1\" \"$OWN/given\"; echo $INHERITED $ASSIGNED\n"+
			"test -t 1 && echo terminal $2; echo warning >&2; command -p touch near 2>/dev/null || echo read-only\n")
		t.Chdir(work)
		t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
		t.Setenv("INHERITED", "@dir")

		program, err := cluster.ParseCommand("ASSIGNED='two words' OWN=@dir tool '" + named + "' @servers")
		if err != nil {
			t.Fatal(err)
		}
		program.Files, program.Terminal = map[string][]byte{"given": []byte("given\n")}, true
		c := config(runtime, 1)
		c.Clients = []cluster.Client{{Name: "app", Program: program}}
		f := start(t, c)
		for _, line := range []string{"in the working folder", "named", "given", "@dir two words", "terminal " + f.ConnectString("app"), "warning"} {
			f.expect("app", line)
		}
		if runtime == cluster.Docker {
			f.expect("app", "read-only")
		}
		eventually(t, "its output in its log", func() bool { return strings.Contains(f.LogTail("app", 10), "named\ngiven") })
	})
}
