package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFullLogKeepsItsStartAndEnd(t *testing.T) {
	dir := t.TempDir()
	log := &nodeLog{fail: func(err error) { t.Error(err) }}
	if err := log.create(dir, "s1"); err != nil {
		t.Fatal(err)
	}
	const lines = 3 * maxLogSize / 1000
	for i := range lines {
		log.add(int64(i), fmt.Sprintf("%01000d", i))
	}
	if err := log.close(); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(filepath.Join(dir, "s1.log"))
	text, last := string(content), fmt.Sprintf("%01000d", lines-1)
	if len(text) > maxLogSize+1<<20 || !strings.HasPrefix(text, "0 000") || !strings.HasSuffix(text, last+"\n") || !strings.Contains(text, "lines are left out") {
		t.Errorf("the log has %d bytes, and ends %q", len(text), text[len(text)-20:])
	}
	if log.last(1) != last {
		t.Errorf("its last line is %q", log.last(1))
	}
}

func TestUnwritableLogFailsTheCluster(t *testing.T) {
	c := newCluster(Config{Servers: 1})
	log := c.servers[0].log
	if err := log.create(t.TempDir(), "s1"); err != nil {
		t.Fatal(err)
	}
	log.file.Close()
	log.add(1, "a line")
	log.add(2, "another")
	if err := <-c.Failed(); !strings.Contains(err.Error(), "writing a log") {
		t.Errorf("got %v", err)
	}
}
