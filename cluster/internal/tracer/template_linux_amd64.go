package tracer

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Most of a Python program's trial would go to its imports. So a copy of the process is kept from
// when it has read the last file of its preamble, and later starts are clones of that. A clone is what
// a start could have been:
//
//   - It has the same command, environment and folder, and the files that it has looked at have not changed.
//   - A clock that it read between its imports is at most mostHeadStart old, as if they had taken that long.
//   - No two starts in a group have the same seed for Python's random numbers.

const (
	// A template gets leastHeadStart, so that it also serves trials that start it a little sooner.
	leastHeadStart, mostHeadStart = 100 * time.Millisecond, 15 * time.Second
	// mostTemplates bounds their memory, which is about 10 MB each.
	mostTemplates = 32
	// mostOutdated is when a command is taken to read something that changes all the time.
	mostOutdated = 16
	// firstVariants is how many seeds a command's first start in a group may get. Each needs a template of its own.
	firstVariants = 4
)

// These belong to the tracing thread.
var (
	templates []*template // the one that was used last comes first
	commands  = map[[sha256.Size]byte]*command{}
)

// command is what is known of the starts of one command line, environment and folder.
type command struct {
	group *Group // the latest in which it was started
	// recurs is set once it is started in a second group. Following a preamble doubles its cost, which pays only then.
	recurs bool
	// files is how many its preamble opens, or 0 until one has been followed to its end.
	files      int
	unclonable bool
	// outdated counts its templates in a row that were of no use, since a file had changed.
	outdated int
}

// startKey is what a start and its clones have in common.
type startKey struct {
	*command
	variant uint64
}

// template is a process that is kept stopped.
type template struct {
	*thread
	*preamble
	atEnd       registers
	startRandom rand.ChaCha8
}

func commandOf(description string) *command {
	digest := sha256.Sum256([]byte(description))
	if commands[digest] == nil {
		commands[digest] = &command{}
	}
	return commands[digest]
}

// chooseVariant gives the program its key, and the seed of its interpreter.
func (p *Program) chooseVariant() {
	g, spec := p.group, &p.spec
	if spec.Alike != "" {
		p.key = startKey{command: commandOf(spec.Alike)}
		return
	}
	folder, _ := os.Getwd()
	c := commandOf(fmt.Sprintf("%q %q %q %v %d", spec.Command, spec.Env, folder, spec.Terminal, g.boot))
	c.recurs = c.recurs || c.group != nil && c.group != g
	c.group = g
	// Programs on pipes are drivers, which have one command and stand in for each other.
	owner := ""
	if spec.Terminal {
		owner = spec.Name
	}
	p.key = startKey{c, g.seed%firstVariants + g.starts[owner]}
	g.starts[owner]++
	p.startRandom = rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, owner, p.key.variant)))
}

// wantsTemplate reports whether the preamble of a start that is not a clone should be followed.
func (p *Program) wantsTemplate() bool {
	// Another user could not open our ends of a clone's streams.
	canBeCloned := p.spec.Account == nil && !p.key.unclonable
	return canBeCloned && p.key.outdated < mostOutdated && (p.key.recurs || p.spec.Alike != "")
}

func (p *Program) findTemplate() *template {
	for i, candidate := range templates {
		headStart := time.Duration(p.group.now - candidate.began)
		isTimely := p.spec.Alike != "" || 0 <= headStart && headStart < mostHeadStart
		if candidate.key != p.key || !isTimely {
			continue
		}
		templates = slices.Delete(templates, i, i+1)
		if candidate.isGone() || candidate.isOutdated() {
			candidate.program.killAll()
			p.key.outdated++
			return nil
		}
		p.key.outdated = 0
		templates = slices.Insert(templates, 0, candidate)
		return candidate
	}
	return nil
}

// fork makes a copy of a process that is stopped outside any call. The copy is stopped too, and leads a session.
func (t *thread) fork(into *Program) (*thread, error) {
	pid, err := t.inject(unix.SYS_CLONE, unix.CLONE_PARENT|uint64(unix.SIGCHLD))
	if err != nil {
		return nil, err
	}
	if _, err := awaitStop(pid, 0); err != nil {
		return nil, err
	}
	child := into.adopt(pid)
	child.stub, child.isPython = t.stub, t.isPython
	_, err = child.inject(unix.SYS_SETSID)
	return child, err
}

// keepTemplate copies a thread that is stopped outside any call, and is to go on with the registers atEnd.
func (t *thread) keepTemplate(done *preamble, atEnd registers) {
	// It belongs to no group that is ever run or closed.
	idle := &Group{pids: map[int]bool{}}
	keeper := idle.newProgram(Spec{})
	kept, err := t.fork(keeper)
	for stream := uint64(0); err == nil && stream <= uint64(unix.Stderr); stream++ {
		_, err = kept.inject(unix.SYS_CLOSE, stream)
	}
	if err != nil {
		keeper.killAll()
		return
	}
	made := &template{thread: kept, preamble: done, atEnd: atEnd}
	if t.program.startRandom != nil {
		made.startRandom = *t.program.startRandom
	}
	if templates = slices.Insert(templates, 0, made); len(templates) > mostTemplates {
		templates[mostTemplates].program.killAll()
		templates = templates[:mostTemplates]
	}
}

// clone is spawn for a program that has a template.
func (p *Program) clone(original *template, streams [3]*os.File) (*thread, error) {
	t, err := original.fork(p)
	if err != nil {
		return nil, err
	}
	// A new file gets the lowest number that is free, and a terminal becomes that of the session.
	for number, stream := range streams {
		mode := uint64(unix.O_WRONLY)
		if p.spec.Terminal {
			mode = unix.O_RDWR
		} else if number == unix.Stdin {
			mode = unix.O_RDONLY
		}
		t.write(t.stub+stubScratch, fmt.Appendf(nil, "/proc/%d/fd/%d\x00", os.Getpid(), stream.Fd()))
		_, openErr := t.inject(unix.SYS_OPEN, t.stub+stubScratch, mode)
		err = errors.Join(err, openErr)
	}
	if p.startRandom != nil {
		*p.startRandom = original.startRandom
	}
	original.atEnd.store(t.tid)
	return t, err
}
