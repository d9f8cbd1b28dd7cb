package watch_test

import (
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/internal/server/watch"
	"github.com/zkchaos/zkchaos/internal/wire"
)

func TestWhomEachEventNotifies(t *testing.T) {
	var ws watch.Watches[string]
	ws.Data.Add("once", "/a", watch.OneShot)
	ws.Data.Add("once", "/a", watch.OneShot)
	ws.Children.Add("child", "/a", watch.OneShot)
	ws.AddLasting("lasting", "/a", watch.Persistent)
	ws.AddLasting("deep", "/a", watch.Recursive)
	ws.AddLasting("deep", "/", watch.Recursive)
	ws.AddLasting("gone", "/", watch.Recursive)
	ws.Data.RemoveAll("gone")
	ws.Children.RemoveAll("gone")
	for _, step := range []struct {
		event      wire.EventType
		path, want string
	}{
		{wire.NodeCreated, "/a/b/c", "deep"},
		{wire.NodeDataChanged, "/a", "once lasting deep"},
		{wire.NodeDataChanged, "/a", "lasting deep"},
		{wire.NodeDeleted, "/a", "lasting deep child"},
		{wire.NodeChildrenChanged, "/a", "lasting"},
		{wire.NodeChildrenChanged, "/", ""},
		{wire.NodeCreated, "/ab", "deep"},
	} {
		if got := strings.Join(ws.Fire(step.event, step.path), " "); got != step.want {
			t.Errorf("%v %s notified %q, want %q", step.event, step.path, got, step.want)
		}
	}
	if _, paths, watches := ws.Data.Count(); paths != 2 || watches != 3 {
		t.Errorf("left are %d watches on %d paths", watches, paths)
	}
}
