package safetext

import "testing"

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"café\tat [::1]:2181\n  std::string, ::1": "café\tat [::1]:2181\n  std::string, ::1",
		"\x1b[1;31mred\x1b[0m\x1b]0;title\a":      "red]0;title",
		"a\u009b2J\u202eb\xff":                    "a2Jb\ufffd",
		"::error::a\n  ::stop-commands::b":        ": :error::a\n  : :stop-commands::b",
		"a\r::error file=x::b\u2028::warning::c":  "a : :error file=x::b : :warning::c",
		":\x00:error::a #\x1b[0m#[error]b":        ": :error::a ## [error]b",
		"a ##vso[task.complete] ###teamcity[x]":   "a ## vso[task.complete] ### teamcity[x]",
		"[[ATTACHMENT|/a]]":                       "[[ ATTACHMENT|/a]]",
	} {
		if got := Lines(text); got != want || Lines(got) != got {
			t.Errorf("%q became %q, and then %q; want %q", text, got, Lines(got), want)
		}
	}
}
