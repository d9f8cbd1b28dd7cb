package console

import (
	"bufio"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/zkchaos/zkchaos/internal/scenario"
)

// prompt reads lines, with editing on a terminal, and writes without garbling the one being typed.
type prompt struct {
	read  func() (string, error)
	close func() error

	mu  sync.Mutex
	out io.Writer
}

func newPrompt(in io.Reader, out io.Writer, s scenario.Scenario) (*prompt, error) {
	file, isFile := in.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		scanner := bufio.NewScanner(in)
		read := func() (string, error) {
			if !scanner.Scan() {
				return "", io.EOF
			}
			return scanner.Text(), nil
		}
		return &prompt{read: read, close: scanner.Err, out: out}, nil
	}

	fd := int(file.Fd())
	saved, err := term.MakeRaw(fd)
	if err != nil {
		return nil, err
	}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{in, out}, "zkchaos> ")
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = terminal.SetSize(width, height) // it fails only where writing does
	}
	terminal.AutoCompleteCallback = func(line string, at int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		added := complete(line[:at], s)
		return line[:at] + added + line[at:], at + len(added), true
	}
	return &prompt{read: terminal.ReadLine, close: func() error { return term.Restore(fd, saved) }, out: terminal}, nil
}

func (p *prompt) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out.Write(text)
}

// lines yields each line until the input ends or done is closed. A line is not read before the last was obeyed.
func (p *prompt) lines(done <-chan struct{}) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			next := make(chan string, 1)
			go func() {
				defer close(next)
				if line, err := p.read(); err == nil {
					next <- strings.TrimSpace(line)
				}
			}()
			select {
			case <-done:
				return
			case line, ok := <-next:
				if !ok || !yield(line) {
					return
				}
			}
		}
	}
}

// complete returns what all the words that could end the text have in common.
func complete(text string, s scenario.Scenario) string {
	start := strings.LastIndexAny(text, " [{,") + 1
	words := s.Targets()
	if start == 0 {
		words = []string{"status", "save ", "help", "quit"}
		for _, verb := range scenario.Verbs() {
			words = append(words, verb+": ")
		}
	}
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, text[start:]) })
	if len(words) == 0 {
		return ""
	}
	common, last := slices.Min(words), slices.Max(words)
	for !strings.HasPrefix(last, common) {
		common = common[:len(common)-1]
	}
	return common[len(text)-start:]
}
