package docker

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/system"
)

// mockEngine has this machine's kernel and, unless it is told otherwise, its files.
type mockEngine struct {
	importStream string
	lacks        string // a path that it does not have
	differs      string // a path at which it has another file

	made, removed atomic.Int32 // containers
}

func (m *mockEngine) connect(t *testing.T) *Engine {
	mux := http.NewServeMux()
	mux.HandleFunc("/_ping", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Api-Version", "1.41") })
	mux.HandleFunc("GET /v1.41/version", func(w http.ResponseWriter, _ *http.Request) {
		kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
		_ = json.NewEncoder(w).Encode(system.VersionResponse{Os: "linux", Arch: runtime.GOARCH, Components: []system.ComponentVersion{
			{Name: "Engine", Details: map[string]string{"KernelVersion": strings.TrimSpace(string(kernel))}},
		}})
	})
	mux.HandleFunc("POST /v1.41/images/create", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, m.importStream)
	})
	mux.HandleFunc("DELETE /v1.41/images/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "[]") })
	mux.HandleFunc("POST /v1.41/containers/create", func(w http.ResponseWriter, _ *http.Request) {
		if m.lacks != "" {
			http.Error(w, "bind source path does not exist: "+m.lacks, http.StatusBadRequest)
			return
		}
		m.made.Add(1)
		fmt.Fprint(w, `{"Id": "1"}`)
	})
	mux.HandleFunc("DELETE /v1.41/containers/1", func(http.ResponseWriter, *http.Request) { m.removed.Add(1) })
	mux.HandleFunc("HEAD /v1.41/containers/1/archive", func(w http.ResponseWriter, r *http.Request) {
		info, _ := os.Stat(r.FormValue("path"))
		stat := container.PathStat{Mode: info.Mode(), Mtime: info.ModTime()}
		if r.FormValue("path") == m.differs {
			stat.Mtime = stat.Mtime.Add(-time.Hour)
		}
		text, _ := json.Marshal(stat)
		w.Header().Set("X-Docker-Container-Path-Stat", base64.StdEncoding.EncodeToString(text))
	})
	mux.HandleFunc("DELETE /v1.41/networks/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the network has active endpoints", http.StatusForbidden)
	})
	mux.HandleFunc("GET /v1.41/networks/empty", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"Containers": {}}`) })
	mux.HandleFunc("GET /v1.41/networks/used", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"Containers": {"1": {}}}`) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Setenv("DOCKER_HOST", "tcp://"+server.Listener.Addr().String())
	for _, variable := range []string{"DOCKER_API_VERSION", "DOCKER_CERT_PATH"} {
		t.Setenv(variable, "")
	}
	engine, err := Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	return engine
}

func says(err error, want string) bool {
	return err == nil && want == "" || err != nil && want != "" && strings.Contains(err.Error(), want)
}

func TestAnImportFailsInsideItsStream(t *testing.T) {
	const progress = `{"status": "Importing"}` + "\r\n"
	for stream, want := range map[string]string{
		progress + `{"status": "sha256:1"}`:                        "",
		progress + `{"errorDetail": {"message": "no space left"}}`: "no space left",
		progress + `{"errorDetail": {"code": 507}}`:                "507",
		progress + `{"error": "no space left"}`:                    "no space left",
		progress + `{"status": "sha`:                               "unexpected EOF",
	} {
		engine, release := (&mockEngine{importStream: stream}).connect(t), Hold()
		if _, err := engine.image(t.Context()); !says(err, want) {
			t.Errorf("%s: got %v, want %q", stream, err, want)
		}
		if err := release(); err != nil {
			t.Error(err)
		}
	}
}

func TestTheSameKernelIsNotTheSameFiles(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for want, mock := range map[string]*mockEngine{
		"":                                     {},
		"its " + root + " is not the one here": {differs: root},
		"does not exist: " + root:              {lacks: root},
	} {
		engine := mock.connect(t)
		for range 2 {
			if err := engine.CanMount(t.Context(), []string{"/usr", root}); !says(err, want) || want != "" && !says(err, "has other files") {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		if made, removed := mock.made.Load(), mock.removed.Load(); made != removed || want == "" && made != 1 {
			t.Errorf("%q: made %d containers and removed %d", want, made, removed)
		}
	}
}

func TestANetworkThatTheEngineMiscountsIsToldFromOneInUse(t *testing.T) {
	engine := (&mockEngine{}).connect(t)
	for name, want := range map[string]string{"empty": "restart the engine", "used": "active endpoints"} {
		if err := engine.removeNetwork(t.Context(), name); !says(err, want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
