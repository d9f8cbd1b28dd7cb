package wire

// Reply is any frame from a server after the handshake, notifications included.
// Op says which of the other fields are in use; a reply with an error has none.
type Reply struct {
	Xid  int32
	Zxid int64
	Err  Code
	// Op is not on the wire, except within a multi: it is the request's operation.
	Op Op

	Path       string     // create and its variants, sync
	Data       []byte     // getData, sasl
	Stat       Stat       // see HasStat
	Children   []string   // getChildren, getChildren2; the paths of getEphemerals
	ACL        []ACL      // getACL
	Count      int32      // getAllChildrenNumber
	Identities []Identity // whoAmI
	Event      Event      // notification

	// Results has one entry for each part of a multi or multiRead. A multi that
	// failed has OK in its own Err, and results whose Op is OpError.
	Results []Reply
}

// Notification returns the frame that announces a change at path.
func Notification(t EventType, path string) Reply {
	return Reply{Xid: XidNotification, Zxid: -1, Op: OpNotification, Event: Event{t, StateConnected, path}}
}

// PeekXid returns the xid that starts a request's or a reply's payload, by which
// the caller finds the operation to decode a reply as.
func PeekXid(payload []byte) (xid int32, ok bool) {
	d := Decoder{rest: payload}
	xid = d.Int32()
	return xid, !d.failed
}

// HasStat reports whether a successful reply to o carries a Stat.
func (o Op) HasStat() bool {
	switch o {
	case OpCreate2, OpCreateContainer, OpCreateTTL, OpExists, OpGetData, OpSetData, OpGetACL, OpSetACL, OpGetChildren2, OpReconfig:
		return true
	default:
		return false
	}
}

// Failure returns Err or, for a multi that failed, the code of the part that made it fail.
func (r *Reply) Failure() Code {
	if r.Op == OpMulti {
		for i := range r.Results {
			if r.Results[i].Err != OK {
				return r.Results[i].Err
			}
		}
	}
	return r.Err
}

// AppendFrame appends r as a frame.
func (r *Reply) AppendFrame(dst []byte) []byte {
	dst, start := BeginFrame(dst)
	dst = AppendInt32(AppendInt64(AppendInt32(dst, r.Xid), r.Zxid), int32(r.Err))
	if r.Err == OK {
		dst = r.appendBody(dst)
	}
	return EndFrame(dst, start)
}

// Decode sets r from the payload of a reply to op. A notification is recognised
// whatever op is. The header's fields are set even if the body is malformed.
func (r *Reply) Decode(payload []byte, op Op) error {
	d := Decoder{rest: payload}
	*r = Reply{Xid: d.Int32(), Zxid: d.Int64(), Err: Code(d.Int32()), Op: op}
	if r.Xid == XidNotification {
		r.Op = OpNotification
	}
	switch {
	case r.Err != OK:
	case r.Op == OpMulti || r.Op == OpMultiRead:
		r.decodeMulti(&d)
	default:
		r.decodeBody(&d)
	}
	return d.Err()
}

func (r *Reply) appendBody(dst []byte) []byte {
	switch r.Op {
	case OpNotification:
		dst = AppendString(AppendInt32(AppendInt32(dst, int32(r.Event.Type)), r.Event.State), r.Event.Path)
	case OpCreate, OpCreate2, OpCreateContainer, OpCreateTTL, OpSync:
		dst = AppendString(dst, r.Path)
	case OpGetData, OpSASL, OpReconfig:
		dst = AppendBytes(dst, r.Data)
	case OpGetACL:
		dst = AppendList(dst, r.ACL, AppendACL)
	case OpGetChildren, OpGetChildren2, OpGetEphemerals:
		dst = AppendList(dst, r.Children, AppendString)
	case OpGetAllChildrenNumber:
		dst = AppendInt32(dst, r.Count)
	case OpWhoAmI:
		dst = AppendList(dst, r.Identities, AppendIdentity)
	case OpAddWatch, OpError:
		dst = AppendInt32(dst, int32(r.Err))
	case OpMulti, OpMultiRead:
		for i := range r.Results {
			result := &r.Results[i]
			dst = result.appendBody(appendMultiHeader(dst, result.Op, false, result.Err))
		}
		dst = appendMultiHeader(dst, OpError, true, -1)
	}
	if r.Op.HasStat() {
		dst = AppendStat(dst, &r.Stat)
	}
	return dst
}

func (r *Reply) decodeBody(d *Decoder) {
	switch r.Op {
	case OpNotification:
		r.Event = Event{Type: EventType(d.Int32()), State: d.Int32(), Path: d.Text()}
	case OpCreate, OpCreate2, OpCreateContainer, OpCreateTTL, OpSync:
		r.Path = d.Text()
	case OpGetData, OpSASL, OpReconfig:
		r.Data = d.Bytes()
	case OpGetACL:
		r.ACL = List(d, (*Decoder).ACL)
	case OpGetChildren, OpGetChildren2, OpGetEphemerals:
		r.Children = List(d, (*Decoder).Text)
	case OpGetAllChildrenNumber:
		r.Count = d.Int32()
	case OpWhoAmI:
		r.Identities = List(d, (*Decoder).Identity)
	case OpError:
		r.Err = Code(d.Int32())
	}
	if r.Op.HasStat() {
		r.Stat = d.Stat()
	}
}

func (r *Reply) decodeMulti(d *Decoder) {
	for {
		op, done, err := d.multiHeader()
		if done {
			return
		}
		if op != OpError && !op.fitsInMulti() {
			d.Fail()
			return
		}
		r.Results = append(r.Results, Reply{Op: op, Err: err})
		r.Results[len(r.Results)-1].decodeBody(d)
	}
}
