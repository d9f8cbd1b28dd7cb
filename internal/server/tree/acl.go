package tree

import (
	"crypto/sha1"
	"encoding/base64"
	"net/netip"
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/internal/wire"
)

// The authentication schemes.
const (
	SchemeIP     = "ip"
	SchemeDigest = "digest"
	// SchemeSuper passes every check.
	SchemeSuper = "super"
	// schemeAuth stands, in an access list, for the caller's own digests.
	schemeAuth = "auth"
)

var (
	// openACL is shared by nearly all nodes.
	openACL = wire.OpenACL()
	anyone  = openACL[0].Identity
)

// Digest returns the identity that the secret "user:password" proves.
func Digest(secret []byte) wire.Identity {
	sum := sha1.Sum(secret)
	user, _, _ := strings.Cut(string(secret), ":")
	return wire.Identity{Scheme: SchemeDigest, ID: user + ":" + base64.StdEncoding.EncodeToString(sum[:])}
}

// access checks that n exists and grants the caller one of perms.
func (c *Caller) access(n *node, perms int32) wire.Code {
	if n == nil {
		return wire.NoNode
	}
	if !c.granted(n.acl, perms) {
		return wire.NoAuth
	}
	return wire.OK
}

// MaySee reports whether the caller may be notified of a change. Since 3.8.4, and
// in Debian's 3.8.0, that takes the right to read the node.
func (c *Caller) MaySee(change Change) bool { return c.granted(change.acl, wire.PermRead) }

func (c *Caller) granted(acl []wire.ACL, perms int32) bool {
	for _, entry := range acl {
		if entry.Perms&perms != 0 && c.is(entry.Identity) {
			return true
		}
	}
	return c.SkipACL || slices.Contains(c.Identities, wire.Identity{Scheme: SchemeSuper})
}

func (c *Caller) is(wanted wire.Identity) bool {
	if wanted.Scheme != SchemeIP {
		return wanted == anyone || slices.Contains(c.Identities, wanted)
	}
	network := parseNetwork(wanted.ID)
	return slices.ContainsFunc(c.Identities, func(own wire.Identity) bool {
		address, err := netip.ParseAddr(own.ID)
		return own.Scheme == SchemeIP && err == nil && network.Contains(address)
	})
}

// parseNetwork reads an address with or without a prefix length. Anything else is invalid.
func parseNetwork(id string) netip.Prefix {
	if !strings.Contains(id, "/") {
		id += "/32"
	}
	network, _ := netip.ParsePrefix(id)
	return network
}

// resolveACL returns the access list to store for the one that a caller asked for.
func resolveACL(asked []wire.ACL, own []wire.Identity) (acl []wire.ACL, valid bool) {
	if slices.Equal(asked, openACL) {
		return openACL, true
	}
	seen := map[wire.ACL]bool{}
	for _, entry := range asked {
		if seen[entry] {
			continue
		}
		seen[entry] = true
		identities := resolveIdentity(entry.Identity, own)
		if len(identities) == 0 {
			return nil, false
		}
		for _, id := range identities {
			acl = append(acl, wire.ACL{Perms: entry.Perms, Identity: id})
		}
	}
	return acl, len(acl) > 0
}

func resolveIdentity(id wire.Identity, own []wire.Identity) []wire.Identity {
	switch {
	case id.Scheme == schemeAuth:
		return slices.DeleteFunc(slices.Clone(own), func(id wire.Identity) bool { return id.Scheme != SchemeDigest })
	case id == anyone,
		id.Scheme == SchemeDigest && strings.Count(strings.TrimRight(id.ID, ":"), ":") == 1,
		id.Scheme == SchemeIP && parseNetwork(id.ID).Addr().Is4():
		return []wire.Identity{id}
	default:
		return nil
	}
}

func maskDigests(acl []wire.ACL) []wire.ACL {
	masked := slices.Clone(acl)
	for i, entry := range masked {
		if user, _, found := strings.Cut(entry.ID, ":"); found && entry.Scheme == SchemeDigest {
			masked[i].ID = user + ":x"
		}
	}
	return masked
}
