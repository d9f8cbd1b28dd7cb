package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// abandoned is a folder as a killed owner leaves it.
func abandoned(t *testing.T, parent string) string {
	f := must(New(parent, "dead"))
	if err := errors.Join(os.WriteFile(filepath.Join(f.Path, "data"), nil, 0o600), f.lock.Close()); err != nil {
		t.Fatal(err)
	}
	return f.Path
}

func TestANewFolderReplacesOnlyThoseOfDeadRuns(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	live, kept, users := must(New("", "live")), must(New("", "kept")), filepath.Join(temp, "zkchaos-notes")
	defer live.lock.Close()
	if err := errors.Join(kept.Keep(), os.Mkdir(users, 0o700)); err != nil {
		t.Fatal(err)
	}
	abandoned(t, "")
	if err := must(New("", "next")).Remove(); err != nil {
		t.Fatal(err)
	}
	if got, want := must(filepath.Glob(filepath.Join(temp, "*"))), []string{kept.Path, live.Path, users}; !slices.Equal(got, want) {
		t.Errorf("left %q, want %q", got, want)
	}
}

func TestCleanLooksInTheCacheToo(t *testing.T) {
	for _, variable := range []string{"TMPDIR", "HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	if removed, err := Clean(); len(removed) > 0 || err != nil {
		t.Fatalf("with no cache: %q, %v", removed, err)
	}
	if err := os.MkdirAll(Cache(), 0o700); err != nil {
		t.Fatal(err)
	}
	want := []string{"folder " + abandoned(t, ""), "folder " + abandoned(t, Cache())}
	if removed, err := Clean(); !slices.Equal(removed, want) || err != nil {
		t.Errorf("removed %q, %v; want %q", removed, err, want)
	}
}

func TestANameThatIsNotUTF8IsRefused(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "caf\xe9"))
	if _, err := New("", "nodes"); err == nil || !strings.Contains(err.Error(), "not UTF-8; set TMPDIR") {
		t.Errorf("got %v", err)
	}
}
