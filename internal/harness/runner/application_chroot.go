package runner

import (
	"strings"

	"github.com/zkchaos/zkchaos/history"
)

// chroot is what an application's library puts before the trial's path, as a chroot in
// the connect string or a namespace of Curator's does.
type chroot struct {
	prefix string
	none   bool // it has used the path as it stands
}

// followChroot learns the chroot from a request. The caller holds the lock.
func (c *client) followChroot(call history.Call) {
	for _, part := range call.Parts {
		c.followChroot(part)
	}
	t, path := c.trial, c.trial.layout.paths[0]
	switch prefix, _, found := strings.Cut(call.Path+"/", path+"/"); {
	case !found || c.app.chroot.none:
	case prefix == "":
		c.app.chroot = chroot{none: true}
	case c.app.chroot.prefix == "":
		c.app.chroot.prefix = prefix
		t.background.Go(func() {
			t.note("%s works under %s, as in a chroot or a namespace, so %s was taken to mean %s. A put, a delete or a trap needs that whole path.", c.name, prefix, path, prefix+path)
		})
	}
}

// onWire is the path that the servers see where the client uses this one. The caller holds the lock.
func (c *client) onWire(path string) string { return c.app.chroot.prefix + path }
