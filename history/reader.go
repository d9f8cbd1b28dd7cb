package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	json "github.com/goccy/go-json"
)

// maxLine bounds one line. The longest honest ones hold a server's whole tree.
const maxLine = 256 << 20

// DamageError says that a history is not as a [Writer] left it.
type DamageError struct {
	Line   int64 // from 1
	Reason string
	// Torn is set where the history only stops early: all before Line is sound.
	Torn bool
}

// Error names the line and what is wrong with it.
func (e *DamageError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Reader reads a history one event at a time.
type Reader struct {
	Header Header

	lines *bufio.Scanner
	line  int64
	n     int64
	err   error
}

// NewReader reads a history's header. It fails with a [*DamageError] where there is
// none, or where the format is newer than this release knows.
func NewReader(from io.Reader) (*Reader, error) {
	r := &Reader{lines: bufio.NewScanner(from)}
	r.lines.Buffer(make([]byte, 256<<10), maxLine)
	line, err := r.nextLine()
	if errors.Is(err, io.EOF) {
		return nil, &DamageError{Line: 1, Reason: "the history is empty"}
	} else if err != nil {
		return nil, err
	}
	line = bytes.TrimPrefix(line, []byte("\ufeff"))

	// The format is read alone first, since a newer header may have another shape.
	var version struct {
		Format int `json:"format"`
	}
	switch err := decode(line, &version); {
	case err != nil:
		return nil, r.damage("not a history's header: %v", err)
	case version.Format < 1:
		return nil, r.damage("not a history's header: it gives no format")
	case version.Format > Format:
		return nil, r.damage("the history has format %d and this zkchaos reads up to %d; use a newer release", version.Format, Format)
	}
	if err := decode(line, &r.Header); err != nil {
		return nil, r.damage("not a history's header: %v", err)
	}
	return r, nil
}

// Next overwrites event with the next one. The last that it gives is of kind [End],
// and then it returns io.EOF. A line that is garbled, out of sequence or missing
// gives a [*DamageError]. Once Next has failed it keeps returning the same error.
func (r *Reader) Next(event *Event) error {
	if r.err != nil {
		return r.err
	}
	if r.err = r.read(event); r.err != nil {
		return r.err
	}
	if event.Kind == End {
		if _, r.err = r.nextLine(); r.err == nil {
			r.err = r.damage("there is more after the history's end")
		}
	}
	return nil
}

// Line returns the number of the last line that was read.
func (r *Reader) Line() int64 { return r.line }

func (r *Reader) read(event *Event) error {
	line, err := r.nextLine()
	if errors.Is(err, io.EOF) {
		return &DamageError{Line: r.line + 1, Reason: "the history stops here without its end", Torn: true}
	} else if err != nil {
		return err
	}
	*event = Event{}
	if err := decode(line, event); err != nil {
		damage := r.damage("not an event: %v", err)
		if _, err := r.nextLine(); errors.Is(err, io.EOF) {
			damage.Reason, damage.Torn = "the history stops in the middle of this line", true
		}
		return damage
	}
	r.n++
	switch {
	case event.N != r.n:
		return r.damage("event %d stands where event %d should: lines are missing, repeated or moved", event.N, r.n)
	case event.Node == "":
		return r.damage("the event names no node")
	case !event.Kind.known():
		return r.damage("unknown kind of event %q", event.Kind)
	}
	return nil
}

// nextLine returns the next line that is not blank.
func (r *Reader) nextLine() ([]byte, error) {
	for r.lines.Scan() {
		r.line++
		if line := bytes.TrimSpace(r.lines.Bytes()); len(line) > 0 {
			return line, nil
		}
	}
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		r.line++
		return nil, r.damage("the line is longer than %d MiB", maxLine>>20)
	case err != nil:
		return nil, fmt.Errorf("reading line %d: %w", r.line+1, err)
	}
	return nil, io.EOF
}

func (r *Reader) damage(format string, args ...any) *DamageError {
	return &DamageError{Line: r.line, Reason: fmt.Sprintf(format, args...)}
}

// decode turns the decoder's panics, which some malformed input causes, into errors.
func decode(line []byte, into any) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("malformed JSON")
		}
	}()
	return json.Unmarshal(line, into)
}

func (k Kind) known() bool {
	switch k {
	case Connect, Handshake, Session, Request, Reply, Notification, Settle, Close,
		Ready, Invoke, Return, Claim, Lost, View, Process, Role, Metrics, Stall,
		Phase, Step, Fault, Links, CounterRead, CounterWrite, Replica, Doubt, Failure, End:
		return true
	}
	return false
}
