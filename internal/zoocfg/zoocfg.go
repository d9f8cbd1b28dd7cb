// Package zoocfg reads Apache ZooKeeper's zoo.cfg, and knows its keys.
package zoocfg

import (
	_ "embed" // for the keys
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// keyList has the keys that servers from 3.4 to 3.10 read, from the file itself or from the
// zookeeper.* system property that any other key becomes. One that ends in * is a prefix.
//
//go:embed keys.txt
var keyList string

var (
	keys  = strings.Fields(keyList)
	place = regexp.MustCompile(`^(dataDir|dataLogDir|dynamicConfigFile|clientPort|clientPortAddress|server\..*)$`)
	// deployment matches the other keys that name ports, files or members, or that need those.
	deployment = regexp.MustCompile(`^(secureClientPort.*|observerMasterPort|quorumListenOnAllIPs|peerType|version|oraclePath|4lw\.commands\.whitelist|` +
		`(group|weight|admin|metricsProvider|multiAddress|ssl|quorum\.auth)\..*|sslQuorum.*|(client\.)?portUnification)$`)
	secret = regexp.MustCompile(`(?i)(password|superDigest)$`)
)

// Keys that change how a trial is run or judged.
const (
	Reconfig      = "reconfigEnabled"
	SuperDigest   = "DigestAuthenticationProvider.superDigest"
	LocalSessions = "localSessionsEnabled"
	// FirstSequence is the bundled server's own.
	FirstSequence = "firstSequence"
)

// MaxBuffer is the size of the largest request.
const MaxBuffer = "jute.maxbuffer"

// SystemProperties are the keys that Apache reads only as system properties, without the prefix that zoo.cfg would give them.
func SystemProperties() []string { return []string{MaxBuffer, "readonlymode.enabled"} }

// LeaderServes reports whether the leader of an ensemble takes clients.
func LeaderServes(settings map[string]string) bool {
	return strings.TrimSpace(settings["leaderServes"]) != "no"
}

// DemandedLogin returns the key, if any, with which the servers close a connection that has not logged in, and the schemes that they accept.
func DemandedLogin(settings map[string]string) (key string, schemes []string) {
	const requireSASL, enforce = "sessionRequireClientSASLAuth", "enforce.auth.enabled"
	switch {
	case IsOn(settings, requireSASL):
		return requireSASL, []string{"sasl"}
	case IsOn(settings, enforce):
		return enforce, strings.Fields(strings.ReplaceAll(settings["enforce.auth.schemes"], ",", " "))
	}
	return "", nil
}

// IsSecret reports whether a key's value is a password, or the digest of one.
func IsSecret(key string) bool { return secret.MatchString(key) }

// IsOn reports whether settings turn a switch on.
func IsOn(settings map[string]string, key string) bool {
	return strings.EqualFold(strings.TrimSpace(settings[key]), "true")
}

// Keys returns every key, but for those of which only the beginning is fixed.
func Keys() []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return strings.HasSuffix(key, "*") })
}

// Spell returns a key as Apache spells it, from any letter case and with or without the
// prefix of a system property. It returns an unknown key as it is.
func Spell(name string) (key string, known bool) {
	bare := name
	if rest, found := cutPrefixFold(name, "zookeeper."); found {
		bare = rest
	}
	for _, key := range keys {
		prefix, open := strings.CutSuffix(key, "*")
		if rest, found := cutPrefixFold(bare, prefix); found && (open || rest == "") {
			return prefix + rest, true
		}
	}
	return name, false
}

// IsPlace reports whether a key, however spelt, says where a server is.
func IsPlace(name string) bool {
	key, _ := Spell(name)
	return place.MatchString(key)
}

// IsOfDeployment reports whether a key, as Spell gives it, belongs only on the machines that its file was written for.
// A secret does, since a trial's folder holds the other settings, and CI keeps such folders.
func IsOfDeployment(key string) bool {
	return place.MatchString(key) || deployment.MatchString(key) || IsSecret(key)
}

func cutPrefixFold(text, prefix string) (rest string, found bool) {
	if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return text, false
	}
	return text[len(prefix):], true
}

// ParseMaxBuffer reads the value of MaxBuffer as Java does, which takes 0x too. Apache passes over one that it cannot read.
func ParseMaxBuffer(value string) (bytes int, err error) {
	n, err := strconv.ParseInt(value, 0, 32)
	if err != nil || n < 1 || strings.ContainsAny(value, "_oO") {
		return 0, errors.New("want a number of bytes, with no unit")
	}
	return int(n), nil
}
