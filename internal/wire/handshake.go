package wire

// PasswordSize is the length of a session's password.
const PasswordSize = 16

// ConnectRequest is a client's first frame. A zero Session asks for a new one.
type ConnectRequest struct {
	Protocol  int32
	LastZxid  int64
	TimeoutMs int32
	Session   int64
	Password  []byte
	// HasReadOnly tells whether the ReadOnly byte is there; old clients leave it out.
	HasReadOnly, ReadOnly bool
}

// AppendFrame appends r as a frame.
func (r *ConnectRequest) AppendFrame(dst []byte) []byte {
	dst, start := BeginFrame(dst)
	dst = AppendInt64(AppendInt32(dst, r.Protocol), r.LastZxid)
	return EndFrame(appendSession(dst, r.TimeoutMs, r.Session, r.Password, r.HasReadOnly, r.ReadOnly), start)
}

// Decode sets r from a frame's payload.
func (r *ConnectRequest) Decode(payload []byte) error {
	d := NewDecoder(payload)
	*r = ConnectRequest{Protocol: d.Int32(), LastZxid: d.Int64(), TimeoutMs: d.Int32(), Session: d.Int64(), Password: d.Bytes()}
	r.HasReadOnly = d.Len() > 0
	r.ReadOnly = r.HasReadOnly && d.Bool()
	return d.Err()
}

// ConnectReply is a server's first frame.
type ConnectReply struct {
	Protocol  int32
	TimeoutMs int32
	Session   int64
	Password  []byte
	// HasReadOnly tells whether the ReadOnly byte is there: only if the request had it.
	HasReadOnly, ReadOnly bool
}

// Expired reports whether the server refused the session as expired. A wrong
// password gets the same answer.
func (r *ConnectReply) Expired() bool { return r.TimeoutMs <= 0 }

// AppendFrame appends r as a frame.
func (r *ConnectReply) AppendFrame(dst []byte) []byte {
	dst, start := BeginFrame(dst)
	dst = AppendInt32(dst, r.Protocol)
	return EndFrame(appendSession(dst, r.TimeoutMs, r.Session, r.Password, r.HasReadOnly, r.ReadOnly), start)
}

// Decode sets r from a frame's payload.
func (r *ConnectReply) Decode(payload []byte) error {
	d := NewDecoder(payload)
	*r = ConnectReply{Protocol: d.Int32(), TimeoutMs: d.Int32(), Session: d.Int64(), Password: d.Bytes()}
	r.HasReadOnly = d.Len() > 0
	r.ReadOnly = r.HasReadOnly && d.Bool()
	return d.Err()
}

func appendSession(dst []byte, timeoutMs int32, session int64, password []byte, hasReadOnly, readOnly bool) []byte {
	dst = AppendBytes(AppendInt64(AppendInt32(dst, timeoutMs), session), password)
	if hasReadOnly {
		dst = AppendBool(dst, readOnly)
	}
	return dst
}

// IsWord reports whether a connection's first four bytes are a four-letter word
// such as "ruok". Read as a length, four letters are far past any limit.
func IsWord(first []byte) bool {
	if len(first) < LengthSize {
		return false
	}
	for _, c := range first[:LengthSize] {
		if c < 'a' || c > 'z' {
			return false
		}
	}
	return true
}
