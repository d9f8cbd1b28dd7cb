package server_test

import (
	"bytes"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/internal/server/tree"
	"github.com/zkchaos/zkchaos/internal/wire"
)

var newFixture = flag.String("write-fixture", "", "a new folder to fill with data in the present format")

const fixtureConfig = "extendedTypesEnabled=true\nmaxSessionTimeout=2000000000\n"

// fillFixture makes one of each kind of write under root.
func fillFixture(n *node, root string) {
	c := n.connectAs(wire.ConnectRequest{TimeoutMs: 2_000_000_000})
	c.ok(wire.Request{Op: wire.OpAuth, Scheme: "digest", Data: []byte("ann:secret")})
	c.ok(create(root, wire.Persistent))
	c.ok(set(root, []byte("data")))
	c.ok(wire.Request{Op: wire.OpSetACL, Path: root, Version: 0, ACL: []wire.ACL{{Perms: wire.PermAll, Identity: wire.Identity{Scheme: "auth"}}}})
	c.ok(create(root+"/ephemeral", wire.EphemeralSequential))
	c.ok(wire.Request{Op: wire.OpMulti, Ops: []wire.Request{
		create(root+"/container", wire.Container),
		{Op: wire.OpCreateTTL, Path: root + "/ttl", Mode: wire.PersistentWithTTL, TTLMs: 1<<40 - 1, ACL: wire.OpenACL()},
		create(root+"/deleted", wire.Persistent),
		{Op: wire.OpDelete, Path: root + "/deleted"},
	}})
	c.want(wire.NodeExists, create(root, wire.Persistent))
	other := n.connect()
	other.want(wire.NoAuth, create(root+"/refused", wire.Persistent))
	other.ok(create(root+"-closed", wire.Ephemeral))
	other.ok(wire.Request{Op: wire.OpCloseSession})
}

func writeFixture(t *testing.T, folder string) {
	e := launch(t, setup{voters: 1, config: fixtureConfig + "snapCount=14"})
	fillFixture(e[0], "/in-snapshot")
	fillFixture(e[0], "/in-log")
	e[0].stop()
	log, err := os.ReadFile(e[0].path("zkchaos", "log.1"))
	check(t, err)
	const paddingKept = 64
	check(t, os.Truncate(e[0].path("zkchaos", "log.1"), int64(len(bytes.TrimRight(log, "\x00"))+paddingKept)))
	check(t, os.Remove(e[0].path("zkchaos", "log.0")))
	check(t, os.CopyFS(folder, os.DirFS(e[0].path("zkchaos"))))
}

func withFixture(t *testing.T) ensemble {
	e := prepare(t, setup{voters: 1, config: fixtureConfig})
	check(t, os.CopyFS(e[0].path("zkchaos"), os.DirFS("testdata/format-1")))
	return e
}

func TestOpensDataOfFormat1(t *testing.T) {
	t.Parallel()
	if *newFixture != "" {
		writeFixture(t, *newFixture)
	}
	e := withFixture(t)
	e.start()
	c := e[0].connect()
	c.want(wire.NoAuth, get("/in-log"))
	c.ok(wire.Request{Op: wire.OpAuth, Scheme: "digest", Data: []byte("ann:secret")})
	for _, root := range []string{"/in-snapshot", "/in-log"} {
		r := c.ok(get(root))
		if s := r.Stat; string(r.Data) != "data" || s.Version != 1 || s.Aversion != 1 || s.Cversion != 5 || s.NumChildren != 3 || s.Pzxid != s.Czxid+4 {
			t.Errorf("%s holds %q with %+v", root, r.Data, s)
		}
		wantACL := []wire.ACL{{Perms: wire.PermAll, Identity: tree.Digest([]byte("ann:secret"))}}
		if acl := c.ok(wire.Request{Op: wire.OpGetACL, Path: root}).ACL; !reflect.DeepEqual(acl, wantACL) {
			t.Errorf("%s has the ACL %v", root, acl)
		}
		if c.ok(get(root+"/ephemeral0000000000")).Stat.EphemeralOwner == 0 {
			t.Errorf("the ephemeral under %s has no owner", root)
		}
		c.ok(get(root + "/container"))
		c.ok(get(root + "/ttl"))
		c.want(wire.NoNode, get(root+"-closed"))
		if path := c.ok(create(root+"/", wire.PersistentSequential)).Path; path != root+"/0000000004" {
			t.Errorf("the next sequential node is %s", path)
		}
	}
}

func TestDamagedDataStopsTheServerAndIsLeftAlone(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"log.1", "snapshot.1"} {
		n := withFixture(t)[0]
		path := n.path("zkchaos", name)
		content, err := os.ReadFile(path)
		check(t, err)
		content[50] ^= 1
		check(t, os.WriteFile(path, content, 0o644))
		n.start()
		if err := n.cmd.Wait(); err == nil || !strings.Contains(n.log(), path+": damaged") {
			t.Errorf("with %s damaged the server ended with %v", name, err)
		}
		if after, _ := os.ReadFile(path); string(after) != string(content) {
			t.Errorf("%s was changed", name)
		}
	}
}
