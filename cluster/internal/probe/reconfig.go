package probe

import (
	"context"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/zkchaos/zkchaos/internal/wire"
)

// superLogin is no secret: only the servers of a trial know it.
const superLogin = "zkchaos:reconfig"

// SuperDigest is the setting with which servers let the probe reconfigure them.
func SuperDigest() string {
	sum := sha1.Sum([]byte(superLogin))
	return "zkchaos:" + base64.StdEncoding.EncodeToString(sum[:])
}

// Reconfig makes the ensemble that of some server.N lines, which commas part. Its error
// is an [errors.ErrUnsupported] if the servers never will.
func (p *Probe) Reconfig(ctx context.Context, lines string) error {
	return p.withSession(ctx, "", func(s *session) error {
		if _, err := s.do(ctx, wire.Request{Op: wire.OpAuth, Scheme: "digest", Data: []byte(superLogin)}); err != nil {
			return err
		}
		// The whole list is sent, since a single line that joins must have a client port.
		reply, err := s.do(ctx, wire.Request{Op: wire.OpReconfig, Data: []byte(lines)}, wire.Unimplemented, wire.ReconfigDisabled, wire.NoAuth, wire.BadArguments)
		if err == nil && reply.Err != wire.OK {
			err = refusal{fmt.Errorf("%w: the server answered %s", errors.ErrUnsupported, reply.Err)}
		}
		return err
	})
}
