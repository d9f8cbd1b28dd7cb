package page

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheManualHasThePagesGlossary(t *testing.T) {
	doc, err := os.ReadFile("../../../docs/glossary.md")
	if err != nil {
		t.Fatal(err)
	}
	var want strings.Builder
	for _, term := range glossary {
		fmt.Fprintf(&want, "| %s | %s |\n", term.Name, term.Meaning)
	}
	if _, rows, _ := strings.Cut(strings.ReplaceAll(string(doc), "`", ""), "| --- | --- |\n"); rows != want.String() {
		t.Errorf("the table in docs/glossary.md should have these rows:\n%s", &want)
	}
}
