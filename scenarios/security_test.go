package scenarios

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/internal/login"
)

// besideSettings reads a scenario that has the file zoo.cfg beside it, as far as a trial would.
func besideSettings(t *testing.T, text, settings string) (Scenario, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "zoo.cfg"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Parse(filepath.Join(dir, "test.yaml"), []byte(text))
	if err == nil {
		err = s.Validate()
	}
	if err == nil {
		_, err = s.Logins()
	}
	return s, err
}

func TestLoginsAreReadAndSavedAsWritten(t *testing.T) {
	t.Setenv("SECRET", "from outside")
	s, err := besideSettings(t, `auth: ["Digest:app:a,b:c", sasl:ops:$SECRET, "digest:x:${SECRET}"]`, "")
	if err != nil {
		t.Fatal(err)
	}
	saved, err := besideSettings(t, string(Marshal(s)), "")
	got, _ := saved.Logins()
	want := []login.Login{
		{Scheme: "digest", User: "app", Password: "a,b:c"},
		{Scheme: "sasl", User: "ops", Password: "from outside"},
		{Scheme: "digest", User: "x", Password: "from outside"},
	}
	if err != nil || !slices.Equal(got, want) || strings.Contains(string(Marshal(s)), "outside") {
		t.Errorf("got %v (%v) from\n%s", got, err, Marshal(s))
	}
}

func TestARedactedScenarioHasNoPasswordAndDoesNotRun(t *testing.T) {
	s, err := besideSettings(t, `
auth: [digest:app:hunter2, sasl:ops:long-and-secret]
zoo.cfg: {SASLAuthenticationProvider.superPassword: topmost}
clients: {a: {app: "serve -plong-and-secret --hunter22", env: {LOGIN: "app:hunter2"}}}
steps: [trap: {client: a, request: auth, then: [run: "login hunter2"]}]`, "")
	if err != nil {
		t.Fatal(err)
	}
	text := string(Marshal(s.Redacted()))
	for _, want := range []string{`"serve -p*** --hunter22"`, `"app:***"`, `"login ***"`, `"digest:app:***", "sasl:ops:***"`, `superPassword: "***"`} {
		if !strings.Contains(text, want) {
			t.Errorf("%s is missing from\n%s", want, text)
		}
	}
	if _, err := besideSettings(t, text, ""); err == nil || !strings.Contains(err.Error(), "the password of app was left out") {
		t.Errorf("running it gave %v", err)
	}
	if strings.Contains(string(Marshal(s)), Masked) {
		t.Error("the scenario itself was changed")
	}
}

func TestAPasswordIsMaskedHoweverItIsQuoted(t *testing.T) {
	const password = `it's "<é\😀>"`
	redact := Scenario{Auth: []Auth{{"digest", "app", password}}}.Redactor()
	for quoting, text := range map[string]string{
		"none":             password,
		"Go":               `it's \"<é\\😀>\"`,
		"Go, twice":        `it's \\\"<é\\\\😀>\\\"`,
		"Go's JSON":        `it's \"\u003cé\\😀\u003e\"`,
		"Python's JSON":    `it's \"<\u00e9\\\ud83d\ude00>\"`,
		"Python":           `it\'s "<é\\😀>"`,
		"a shell":          `it'\''s "<é\😀>"`,
		"a shell's quotes": `it'"'"'s "<é\😀>"`,
	} {
		if got := redact("[" + text + "]"); got != "[***]" {
			t.Errorf("quoted as by %s, it leaves %s", quoting, got)
		}
	}
}

func TestARefusalQuotesNoPassword(t *testing.T) {
	_, err := besideSettings(t, "{auth: 'digest:app:hunter2', clients: {a: {app: serve, ready: '(hunter2'}}}", "")
	if err == nil || !strings.Contains(err.Error(), "(***") {
		t.Errorf("got %v", err)
	}
}

func TestAPasswordThatIsAlsoAKeywordLeavesTheKeyword(t *testing.T) {
	s, err := besideSettings(t, "{auth: 'digest:app:kazoo', client: kazoo, clients: {a: 'exec:mine kazoo'}}", "")
	if s = s.Redacted(); err != nil || s.Client != "kazoo" || s.Clients[0].Use != "exec:mine ***" {
		t.Errorf("got %s(%v)", Marshal(s), err)
	}
}

func TestARealFilesSuperUserIsNotSaved(t *testing.T) {
	const settings = "syncLimit=2\nDigestAuthenticationProvider.superDigest=root:c2VjcmV0\nzookeeper.SASLAuthenticationProvider.superPassword=topmost\n"
	s, err := besideSettings(t, "zoo.cfg: zoo.cfg", settings)
	if saved := string(Marshal(s)); err != nil || strings.Contains(saved, "c2VjcmV0") || strings.Contains(saved, "topmost") {
		t.Errorf("it was saved as\n%s(%v)", saved, err)
	}
	if notes := s.Warnings(); len(notes) != 1 || !strings.HasSuffix(notes[0], "DigestAuthenticationProvider.superDigest, SASLAuthenticationProvider.superPassword") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestARealFileGivesItsSettingsAndNotItsPlaces(t *testing.T) {
	const settings = "\ufeff# ours\r\ntickTime = 2000\r\nsyncLimit=2\r\nsyncLimit: 7 # slow links\r\ndataDir=/var/zk\r\nserver.1=a.example.com:1:2\r\n" +
		"secureClientPort=2281\r\nssl.keyStore.password=secret\r\nmetricsProvider.httpPort=7000\r\nzookeeper.snapcount=9\r\n"
	s, err := besideSettings(t, "zoo.cfg: zoo.cfg", settings)
	if want := map[string]string{"syncLimit": "7", "snapCount": "9"}; err != nil || !maps.Equal(s.ZooCfg, want) || s.Tick != 2*time.Second {
		t.Fatalf("got %v with a tick of %v (%v)", s.ZooCfg, s.Tick, err)
	}
	const note = "dataDir, metricsProvider.httpPort, secureClientPort, server.1, ssl.keyStore.password; write tls: true"
	if notes := s.Warnings(); len(notes) != 1 || !strings.Contains(notes[0], note) {
		t.Errorf("the notes are %q", notes)
	}
	if saved, err := Parse("saved.yaml", Marshal(s)); err != nil || !maps.Equal(saved.ZooCfg, s.ZooCfg) || saved.Tick != s.Tick {
		t.Errorf("it was saved as\n%s(%v)", Marshal(s), err)
	}
	for _, text := range []string{"{tick: 50ms, zoo.cfg: zoo.cfg}", "{zoo.cfg: zoo.cfg, tick: 50ms}"} {
		if s, err := besideSettings(t, text, settings); err != nil || s.Tick != 50*time.Millisecond {
			t.Errorf("%s has a tick of %v (%v)", text, s.Tick, err)
		}
	}
}

func TestMistakesInSecurityAndSettingsAreNamed(t *testing.T) {
	for _, c := range []struct{ text, settings, want string }{
		{"auth: app:hunter2", "", "test.yaml:1: auth takes digest:USER:PASSWORD"},
		{"auth: {digest: 'app:hunter2'}", "", "auth takes digest:USER:PASSWORD"},
		{"auth: kerberos:app:hunter2", "", "auth takes digest:USER:PASSWORD"},
		{"auth: digest:app:$NOT_SET_ANYWHERE", "", "the variable NOT_SET_ANYWHERE, which is not set"},
		{"auth: sasl:a=b:hunter2", "", "must be of letters"},
		{"tls: maybe", "", "value for tls"},
		{"tls: {ca: ca.pem}", "", "cert and key"},
		{"{clients: [a], steps: [trap: {client: a, request: tls, then: [drop]}]}", "", "needs tls: true"},
		{"zoo.cfg: {enforce.auth.enabled: true, enforce.auth.schemes: x509}", "", "lists sasl or digest"},
		{"zoo.cfg: {jute.maxbuffer: 4M}", "", "a number of bytes"},
		{"zoo.cfg: syncLimit=5", "", `there is no file "syncLimit=5"`},
		{"zoo.cfg: zoo.cfg", "# nothing", "zoo.cfg has no settings"},
		{"zoo.cfg: zoo.cfg", "\ntickTime=${TICK}", "zoo.cfg:2: tickTime is"},
		{"zoo.cfg: zoo.cfg", "syncLimit=5\n{{ range .Servers }}", `zoo.cfg:2: "{{"`},
	} {
		_, err := besideSettings(t, c.text, c.settings)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", c.text, err, c.want)
		}
	}
	if err := new(Scenario).Set("auth", "digest:app:hunter2"); err == nil {
		t.Error("a matrix took a password, which would name its trials")
	}
}

func TestAValueThatApachePassesOverIsAWarning(t *testing.T) {
	s, err := besideSettings(t, "zoo.cfg: {leaderServes: false, requireClientAuthScheme: sasl, forceSync: no, enforceQuota: TRUE}", "")
	if notes := s.Warnings(); err != nil || len(notes) != 2 || !strings.Contains(notes[0], "write yes or no") || !strings.Contains(notes[1], "sessionRequireClientSASLAuth") {
		t.Errorf("got %q (%v)", notes, err)
	}
}
