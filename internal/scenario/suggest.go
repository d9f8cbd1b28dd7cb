package scenario

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/zkchaos/zkchaos/internal/scenario/document"
)

// Past these sizes a word is cut short, and a list of choices is left out.
const (
	longestWord = 60
	mostChoices = 40
)

// Nearest returns the known word that is most like word, or "" if none is like it.
func Nearest(word string, known []string) string {
	word = strings.ToLower(shorten(word))
	nearest, least := "", max(2, utf8.RuneCountInString(word)/3)+1
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(word, lower)
		if len(word) > 3 && len(lower) > 3 && (strings.Contains(lower, word) || strings.Contains(word, lower)) {
			distance = min(distance, 2)
		}
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Unknown returns the error for a word that is not among the known ones of its
// kind, such as "workload". It names the nearest, and the choices.
func Unknown(kind, word string, known []string) error {
	text := fmt.Sprintf("unknown %s %q", kind, shorten(word))
	if nearest := Nearest(word, known); nearest != "" {
		text += fmt.Sprintf(": did you mean %q?", nearest)
	}
	if len(known) == 0 || len(known) > mostChoices {
		return fmt.Errorf("%s", text)
	}
	return fmt.Errorf("%s (choose from %s)", text, strings.Join(known, ", "))
}

func shorten(word string) string {
	if len(word) > longestWord {
		return strings.ToValidUTF8(word[:longestWord], "") + "..."
	}
	return word
}

// AtKey puts the file and line of a key, such as "workload" or "clients.a", before
// err. A nil error, and one about a key that no file gave, are left alone.
func (s Scenario) AtKey(key string, err error) error {
	if s.Lines[key] == 0 {
		return err
	}
	return document.In(s.File, document.At(s.Lines[key], err))
}

// AtStep puts the file and line of a step before err, unless it is nil.
func (s Scenario) AtStep(step Step, err error) error {
	return document.In(s.File, document.At(step.Line, err))
}
