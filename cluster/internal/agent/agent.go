package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

const (
	heartbeat = 20 * time.Millisecond
	// stallTime is how late a heartbeat must be to count as a stall.
	stallTime = 100 * time.Millisecond
)

// role is what differs between a server, a client and the probe.
type role interface {
	// join learns where the servers are, and returns a client's connect string.
	join(servers map[string]Addresses) (string, error)
	answer(ctx context.Context, request Request) (Reply, error)
	close()
}

type agent struct {
	out   *Outbox
	calls sync.Map // from a request's ID to its context.CancelFunc

	// life ends at Stop, and work counts the goroutines that end with it.
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	// These are set by Open.
	node    Node
	links   *links
	program *supervisor
	role    role

	stopping sync.Once
}

// Run serves the harness until in ends or a signal asks for the end, and then
// takes the node down.
func Run(in io.Reader, out io.Writer) error {
	// Without a handler for SIGPIPE, writing to a dead harness would end us at once.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signalled, release := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer release()

	a := &agent{out: NewOutbox(out)}
	a.life, a.end = context.WithCancel(context.Background())
	defer a.stop()
	defer a.out.Close()

	requests := json.NewDecoder(in)
	var first Request
	if err := requests.Decode(&first); err != nil || first.Verb != Open || first.Node == nil {
		return errors.New("an agent is started by the harness, and takes its orders on standard input")
	}
	addresses, err := a.open(*first.Node)
	a.reply(first.ID, Reply{Addresses: addresses}, err)

	ended := make(chan error, 1)
	go func() { ended <- a.serve(requests) }()
	select {
	case err = <-ended:
		return err
	case <-signalled.Done():
		return context.Cause(signalled)
	}
}

// serve never waits for a program or a peer, so it always sees its input end.
func (a *agent) serve(requests *json.Decoder) error {
	for {
		var request Request
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the harness's orders: %w", err)
		}
		switch request.Verb {
		case Input:
			a.program.input(request.Text)
		case Cancel:
			if cancel, ok := a.calls.Load(request.ID); ok {
				cancel.(context.CancelFunc)()
			}
		default:
			ctx, cancel := context.WithCancel(a.life)
			a.calls.Store(request.ID, cancel)
			go func() {
				defer cancel()
				defer a.calls.Delete(request.ID)
				reply, err := a.answer(ctx, request)
				a.reply(request.ID, reply, err)
			}()
		}
	}
}

func (a *agent) reply(id int64, reply Reply, err error) {
	reply.ID = id
	if err != nil {
		reply.Err = err.Error()
	}
	a.out.Send(Message{Reply: &reply})
}

func (a *agent) open(node Node) (addresses Addresses, err error) {
	a.node = node
	a.links = newLinks(node)
	a.program = &supervisor{agent: a}
	switch {
	case node.Name == history.Probe:
		a.role = &prober{agent: a}
	case node.ServerID > 0:
		a.role = &server{agent: a, seen: standing{state: history.Silent}}
	default:
		a.role = newClient(a)
	}
	if err := os.MkdirAll(node.Dir, 0o700); err != nil {
		return addresses, err
	}
	if node.Contained {
		if addresses.IP, err = ownIP(); err != nil {
			return addresses, err
		}
	}
	a.watchForStalls()
	if s, ok := a.role.(*server); ok {
		return s.open(addresses.IP)
	}
	return addresses, nil
}

func (a *agent) answer(ctx context.Context, request Request) (reply Reply, err error) {
	switch request.Verb {
	case Join:
		if reply.Text, err = a.role.join(request.Servers); err == nil && request.Program != nil {
			err = a.program.install(*request.Program, reply.Text)
		}
	case Clock:
		reply.Number = Now()
	case Stop:
		a.stop()
	case Launch:
		err = a.program.launch()
	case Kill:
		err = a.program.kill()
	case Pause:
		err = a.program.pause(ctx)
	case Resume:
		err = a.program.resume()
	case SetRules:
		err = a.links.setRules(request.Rules, request.IPs)
	case Traffic:
		reply.Totals, err = a.links.totals(request.Text)
	default:
		return a.role.answer(ctx, request)
	}
	return reply, err
}

func (a *agent) cannot(request Request) error {
	return fmt.Errorf("%s is not the kind of node that can %s", a.node.Name, request.Verb)
}

func (a *agent) stop() {
	a.stopping.Do(func() {
		a.end()
		if a.role == nil {
			return
		}
		_ = a.program.kill()
		a.role.close()
		a.links.Close()
		a.work.Wait()
		_ = os.RemoveAll(a.node.Dir) // the harness, or clean, tries again
	})
}

func (a *agent) emit(event history.Event) {
	event.Node = a.node.Name
	a.out.put(Message{Event: &event}, &event.T, false)
}

// every calls do once an interval, until the node stops.
func (a *agent) every(interval time.Duration, do func()) {
	a.work.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				do()
			case <-a.life.Done():
				return
			}
		}
	})
}

// checkDisk fails the node if its disk is full, so that what follows from that
// is not held against the program.
func (a *agent) checkDisk() {
	const least = 1 << 20
	var disk syscall.Statfs_t
	if syscall.Statfs(a.node.Dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < least {
		a.out.Send(Message{Failure: fmt.Sprintf("no space is left for %s in %s", a.node.Name, a.node.Dir)})
	}
}

// watchForStalls records when the machine did not run us, so that a check does
// not blame a client for the time.
func (a *agent) watchForStalls() {
	last := Now()
	a.every(heartbeat, func() {
		now := Now()
		if gap := now - last; time.Duration(gap) > heartbeat+stallTime {
			a.emit(history.Event{Kind: history.Stall, Nanos: gap})
		}
		last = now
	})
}
