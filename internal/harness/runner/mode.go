package runner

import (
	"regexp"
	"strings"

	"github.com/zkchaos/zkchaos/history"
)

// modeIn returns what a pattern's group "mode" finds in a text that the pattern matches.
func (c *client) modeIn(claims *regexp.Regexp, text string) (mode string) {
	// Each alternative of a pattern may have a group of that name.
	for i, found := range claims.FindStringSubmatch(text) {
		if claims.SubexpNames()[i] == "mode" && found != "" {
			mode = strings.ToLower(found)
		}
	}
	if mode != "" && mode != history.Read && mode != history.Write {
		c.fail("the group mode in the claims of %s matched %.40q in %.200q, but must match read or write", c.name, mode, text)
	}
	return mode
}
