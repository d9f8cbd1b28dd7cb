package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
)

// images has this process's image on each engine. Every run makes its own, so
// that removing it can never disturb another.
var images struct {
	sync.Mutex
	holds    int
	byEngine map[string]*ownImage
}

type ownImage struct {
	*bundle
	name string
}

// Hold keeps the image, once made, until release is called. The last release removes it.
func Hold() (release func() error) {
	images.Lock()
	defer images.Unlock()
	images.holds++
	return sync.OnceValue(func() (err error) {
		images.Lock()
		defer images.Unlock()
		if images.holds--; images.holds > 0 {
			return nil
		}
		for _, made := range images.byEngine {
			err = errors.Join(err, made.remove())
		}
		clear(images.byEngine)
		return err
	})
}

func (i *ownImage) remove() error {
	ctx, cancel := changing()
	defer cancel()
	engine, err := Connect(ctx)
	if err != nil {
		return err
	}
	defer engine.Close()
	return engine.removeImage(ctx, i.name)
}

func (e *Engine) removeImage(ctx context.Context, name string) error {
	_, err := e.api.ImageRemove(ctx, name, client.ImageRemoveOptions{PruneChildren: true})
	return unlessGone(err)
}

func unlessGone(err error) error {
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}

// image makes the image if the engine lacks it. The caller has a Hold.
func (e *Engine) image(ctx context.Context) (*ownImage, error) {
	images.Lock()
	defer images.Unlock()
	if made := images.byEngine[e.api.DaemonHost()]; made != nil {
		// Someone may have pruned it between two trials.
		if _, err := e.api.ImageInspect(ctx, made.name); !errdefs.IsNotFound(err) {
			return made, err
		}
	}
	binary, err := e.Binary()
	if err != nil {
		return nil, err
	}
	bundle, err := newBundle(binary)
	if err != nil {
		return nil, err
	}
	made := &ownImage{bundle: bundle, name: "zkchaos:" + string(self())}
	if err := e.importImage(made); err != nil {
		return nil, fmt.Errorf("making the nodes' image: %w", err)
	}
	if images.byEngine == nil {
		images.byEngine = map[string]*ownImage{}
	}
	images.byEngine[e.api.DaemonHost()] = made
	return made, nil
}

func (e *Engine) importImage(made *ownImage) error {
	ctx, cancel := changing()
	defer cancel()
	archive := made.archive(skeleton()...)
	defer archive.Close()
	progress, err := e.api.ImageImport(ctx, client.ImageImportSource{Source: archive, SourceName: "-"}, made.name,
		client.ImageImportOptions{Changes: []string{fmt.Sprintf("LABEL %s=%s", Label, self())}})
	if err != nil {
		return err
	}
	return awaitProgress(progress)
}

// skeleton is the rest of the image: /tmp, and the host's links into /usr.
func skeleton() []*tar.Header {
	entries := []*tar.Header{{Typeflag: tar.TypeDir, Name: "tmp", Mode: 0o1777}}
	for _, folder := range systemFolders {
		if target, err := os.Readlink(folder); err == nil {
			entries = append(entries, &tar.Header{Typeflag: tar.TypeSymlink, Name: folder[1:], Linkname: target})
		}
	}
	return entries
}

// awaitProgress reads an engine's progress messages, among which it reports failure.
func awaitProgress(progress io.ReadCloser) error {
	defer progress.Close()
	for messages := json.NewDecoder(progress); ; {
		var message struct {
			ErrorDetail *struct {
				Code    int
				Message string
			}
			Error string // deprecated, and all that some engines send
		}
		switch err := messages.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("reading the engine's answer: %w", err)
		case message.ErrorDetail != nil:
			return errors.New(cmp.Or(message.ErrorDetail.Message, message.Error, fmt.Sprint("the engine reported error ", message.ErrorDetail.Code)))
		case message.Error != "":
			return errors.New(message.Error)
		}
	}
}
