// Package watch keeps one server's watches and says whom each change notifies.
package watch

import (
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/internal/wire"
)

// Mode says how long a watch lasts and how far it reaches.
type Mode uint8

// The modes.
const (
	OneShot Mode = iota
	Persistent
	// Recursive is persistent, covers everything below its path too, and leaves
	// out changes to lists of children.
	Recursive
)

// Table holds watches of one kind, for watchers of type W. As in Apache 3.8, a
// watcher has one watch on a path, in the mode that it last asked for.
// The zero value is ready.
type Table[W comparable] struct {
	byPath    map[string][]W // in the order that they were set, to be deterministic
	byWatcher map[W]map[string]Mode
	recursive int
}

// Add sets a watch.
func (t *Table[W]) Add(w W, path string, mode Mode) {
	if t.byPath == nil {
		t.byPath, t.byWatcher = map[string][]W{}, map[W]map[string]Mode{}
	}
	if t.byWatcher[w] == nil {
		t.byWatcher[w] = map[string]Mode{}
	}
	if !t.forget(w, path) {
		t.byPath[path] = append(t.byPath[path], w)
	}
	t.byWatcher[w][path] = mode
	if mode == Recursive {
		t.recursive++
	}
}

// forget removes a watch from byWatcher alone.
func (t *Table[W]) forget(w W, path string) bool {
	mode, found := t.byWatcher[w][path]
	if mode == Recursive {
		t.recursive--
	}
	delete(t.byWatcher[w], path)
	return found
}

// Remove ends a watch, and reports whether there was one.
func (t *Table[W]) Remove(w W, path string) bool {
	found := t.forget(w, path)
	if found {
		t.drop(path, func(other W) bool { return other == w })
	}
	return found
}

func (t *Table[W]) drop(path string, ends func(W) bool) {
	if left := slices.DeleteFunc(t.byPath[path], ends); len(left) > 0 {
		t.byPath[path] = left
	} else {
		delete(t.byPath, path)
	}
}

// RemoveAll ends all of w's watches.
func (t *Table[W]) RemoveAll(w W) {
	for path := range t.byWatcher[w] {
		t.Remove(w, path)
	}
	delete(t.byWatcher, w)
}

// Watched reports whether anyone watches path, which is what Apache 3.8 answers to checkWatches.
func (t *Table[W]) Watched(path string) bool { return len(t.byPath[path]) > 0 }

// Count returns the numbers of watchers, of watched paths and of watches.
func (t *Table[W]) Count() (watchers, paths, watches int) {
	for _, own := range t.byWatcher {
		watches += len(own)
	}
	return len(t.byWatcher), len(t.byPath), watches
}

// fire adds to notified the watchers of an event, and ends their one-shot watches.
func (t *Table[W]) fire(event wire.EventType, path string, notified []W) []W {
	if len(t.byPath) == 0 {
		return notified
	}
	notify := func(w W, earlier []W) {
		if !slices.Contains(earlier, w) {
			notified = append(notified, w)
		}
	}
	earlier := notified
	t.drop(path, func(w W) bool {
		mode := t.byWatcher[w][path]
		if mode != Recursive || event != wire.NodeChildrenChanged {
			notify(w, earlier)
		}
		return mode == OneShot && t.forget(w, path)
	})
	for t.recursive > 0 && event != wire.NodeChildrenChanged && path != "/" {
		path, earlier = path[:max(1, strings.LastIndexByte(path, '/'))], notified
		for _, w := range t.byPath[path] {
			if t.byWatcher[w][path] == Recursive {
				notify(w, earlier)
			}
		}
	}
	return notified
}

// Watches holds both kinds of watch.
type Watches[W comparable] struct {
	Data, Children Table[W]
}

// Fire returns the watchers that an event at path notifies, each once.
func (ws *Watches[W]) Fire(event wire.EventType, path string) []W {
	var notified []W
	if event != wire.NodeChildrenChanged {
		notified = ws.Data.fire(event, path, notified)
	}
	if event == wire.NodeChildrenChanged || event == wire.NodeDeleted {
		notified = ws.Children.fire(event, path, notified)
	}
	return notified
}

// AddLasting sets a persistent or a recursive watch, which is of both kinds.
func (ws *Watches[W]) AddLasting(w W, path string, mode Mode) {
	ws.Data.Add(w, path, mode)
	ws.Children.Add(w, path, mode)
}

// OfKind returns the tables that a request's WatchKind selects, or none if it is invalid.
func (ws *Watches[W]) OfKind(kind int32) []*Table[W] {
	switch kind {
	case wire.WatchData:
		return []*Table[W]{&ws.Data}
	case wire.WatchChildren:
		return []*Table[W]{&ws.Children}
	case wire.WatchAny:
		return []*Table[W]{&ws.Data, &ws.Children}
	default:
		return nil
	}
}
