// Package document reads YAML into a tree of text that remembers its lines, within
// limits that make any file safe to open.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a document.
const (
	MaxBytes = 1 << 20
	MaxDepth = 16
	// MaxValues counts an alias as all that it stands for.
	MaxValues = 200_000
)

// maxIndent bounds nesting by indentation before the parser recurses into it.
const maxIndent = 8 * MaxDepth

// Kind is the shape of a Node.
type Kind int

// The shapes of a node.
const (
	Empty Kind = iota
	Scalar
	List
	Map
)

// Node is a value. A scalar keeps its text as written: 007 and no are not a number and a boolean.
type Node struct {
	Kind  Kind
	Line  int
	Text  string
	Items []*Node
	Pairs []Pair

	size, depth int
}

// Pair is one entry of a map.
type Pair struct {
	Key   string
	Line  int
	Value *Node
}

// Error is a mistake at a line, or with Line 0 in the document as a whole.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// At gives err a line, unless it is nil or has one.
func At(line int, err error) error {
	if _, placed := errors.AsType[*Error](err); placed || err == nil {
		return err
	}
	return &Error{line, err}
}

// Errorf returns an Error at a line.
func Errorf(line int, format string, args ...any) error {
	return &Error{line, fmt.Errorf(format, args...)}
}

// In puts the file's name and the error's line before err, unless it is nil.
func In(file string, err error) error {
	if err == nil || file == "" {
		return err
	}
	if placed, ok := errors.AsType[*Error](err); ok && placed.Line > 0 {
		return fmt.Errorf("%s:%d: %w", file, placed.Line, err)
	}
	return fmt.Errorf("%s: %w", file, err)
}

// Read parses one YAML document.
func Read(text []byte) (*Node, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	tokens := lexer.Tokenize(string(text))
	if err := checkNesting(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, syntaxError(text, syntax)
	} else if err != nil {
		return nil, fmt.Errorf("not valid YAML: %w", err)
	}
	root := &Node{}
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root.Kind != Empty {
			return nil, Errorf(lineOf(doc.Body), "a second YAML document begins here; give each a file of its own")
		}
		if root, err = (anchors{}).convert(doc.Body); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// unseenBlank matches what looks like a space where YAML needs one, but is not.
var unseenBlank = regexp.MustCompile(`(?m)^ *[\t\x{a0}]|[:-]\x{a0}`)

// syntaxError blames a tab or a no-break space where there is one, since the parser
// may stumble only lines later, and on something else.
func syntaxError(text []byte, syntax yaml.Error) error {
	if at := unseenBlank.FindIndex(text); at != nil {
		if line := 1 + bytes.Count(text[:at[0]], []byte("\n")); line <= syntax.GetToken().Position.Line {
			return Errorf(line, "not valid YAML: a tab or a no-break space stands where a plain space must")
		}
	}
	return Errorf(syntax.GetToken().Position.Line, "not valid YAML: %s", syntax.GetMessage())
}

func checkNesting(tokens token.Tokens) error {
	open := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			open++
		case token.SequenceEndType, token.MappingEndType:
			open--
		case token.SequenceEntryType, token.MappingKeyType:
			if t.Position.Column > maxIndent {
				return tooDeep(t.Position.Line)
			}
		}
		if open > MaxDepth {
			return tooDeep(t.Position.Line)
		}
	}
	return nil
}

func tooDeep(line int) error {
	return Errorf(line, "nested deeper than the limit of %d levels", MaxDepth)
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

// anchors holds the values that aliases may name. An alias shares its value, so
// a bomb is measured without being built.
type anchors map[string]*Node

func (a anchors) convert(source ast.Node) (*Node, error) {
	n := &Node{Line: lineOf(source), size: 1}
	switch source := source.(type) {
	case *ast.NullNode:
	case *ast.StringNode:
		n.Kind, n.Text = Scalar, source.Value
	case *ast.LiteralNode:
		n.Kind, n.Text = Scalar, source.Value.Value
	case *ast.TagNode:
		return a.convert(source.Value)
	case *ast.AnchorNode:
		value, err := a.convert(source.Value)
		a[source.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		if a[name] == nil {
			return nil, Errorf(n.Line, "the alias *%s has no anchor before it", name)
		}
		return a[name], nil
	case *ast.SequenceNode:
		n.Kind = List
		for _, value := range source.Values {
			item, err := a.child(n, value)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, item)
		}
	case *ast.MappingNode:
		return n, a.fillMap(n, source.Values)
	case *ast.MappingValueNode:
		return n, a.fillMap(n, []*ast.MappingValueNode{source})
	default:
		n.Kind, n.Text = Scalar, source.GetToken().Value
	}
	return n, nil
}

func (a anchors) child(parent *Node, source ast.Node) (*Node, error) {
	n, err := a.convert(source)
	if err != nil {
		return nil, err
	}
	parent.size += n.size
	parent.depth = max(parent.depth, n.depth+1)
	if parent.depth > MaxDepth {
		return nil, tooDeep(lineOf(source))
	}
	if parent.size > MaxValues {
		return nil, Errorf(lineOf(source), "more than the limit of %d values, once aliases are expanded", MaxValues)
	}
	return n, nil
}

func (a anchors) fillMap(n *Node, entries []*ast.MappingValueNode) error {
	n.Kind = Map
	var merged []Pair
	given := map[string]bool{}
	for _, entry := range entries {
		value, err := a.child(n, entry.Value)
		if err != nil {
			return err
		}
		if entry.Key.IsMergeKey() {
			if value.Kind != Map {
				return Errorf(lineOf(entry.Key), "<< takes one map")
			}
			merged = append(merged, value.Pairs...)
			continue
		}
		key := strings.TrimSpace(entry.Key.GetToken().Value)
		given[key] = true
		n.Pairs = append(n.Pairs, Pair{key, lineOf(entry.Key), value})
	}
	for _, pair := range merged {
		if !given[pair.Key] {
			n.Pairs = append(n.Pairs, pair)
		}
	}
	return nil
}
