package wire

// Request is any frame from a client after the handshake. Op says which of the
// other fields are in use.
type Request struct {
	Xid int32
	Op  Op

	Path      string
	Data      []byte // create and its variants, setData; the secret of auth, the token of sasl; the new members of reconfig
	ACL       []ACL  // create and its variants, setACL
	Mode      Mode   // create and its variants
	Version   int32  // delete, setData, setACL, check; see AnyVersion
	TTLMs     int64  // createTTL
	Watch     bool   // exists, getData, getChildren, getChildren2
	WatchKind int32  // checkWatches, removeWatches, addWatch
	Scheme    string // auth

	Watches *Watches  // setWatches, setWatches2
	Ops     []Request // multi, multiRead
}

// Watches is what a client sets again after it reconnects.
type Watches struct {
	// RelativeZxid is the last zxid that the client saw.
	RelativeZxid       int64
	Data, Exist, Child []string
	// Persistent and Recursive are sent by setWatches2 only.
	Persistent, Recursive []string
}

// AppendFrame appends r as a frame.
func (r *Request) AppendFrame(dst []byte) []byte {
	dst, start := BeginFrame(dst)
	dst = AppendInt32(AppendInt32(dst, r.Xid), int32(r.Op))
	return EndFrame(r.appendBody(dst), start)
}

// Decode sets r from a frame's payload. Xid and Op are set even if the body is
// malformed. The body of reconfig, or of an unknown operation, is not read.
func (r *Request) Decode(payload []byte) error {
	d := Decoder{rest: payload}
	*r = Request{Xid: d.Int32(), Op: Op(d.Int32())}
	if r.Op == OpMulti || r.Op == OpMultiRead {
		r.decodeMulti(&d)
	} else {
		r.decodeBody(&d)
	}
	return d.Err()
}

func (r *Request) appendBody(dst []byte) []byte {
	switch r.Op {
	case OpCreate, OpCreate2, OpCreateContainer, OpCreateTTL:
		dst = AppendBytes(AppendString(dst, r.Path), r.Data)
		dst = AppendInt32(AppendList(dst, r.ACL, AppendACL), int32(r.Mode))
		if r.Op == OpCreateTTL {
			dst = AppendInt64(dst, r.TTLMs)
		}
	case OpDelete, OpCheck:
		dst = AppendInt32(AppendString(dst, r.Path), r.Version)
	case OpExists, OpGetData, OpGetChildren, OpGetChildren2:
		dst = AppendBool(AppendString(dst, r.Path), r.Watch)
	case OpSetData:
		dst = AppendInt32(AppendBytes(AppendString(dst, r.Path), r.Data), r.Version)
	case OpSetACL:
		dst = AppendInt32(AppendList(AppendString(dst, r.Path), r.ACL, AppendACL), r.Version)
	case OpGetACL, OpSync, OpGetEphemerals, OpGetAllChildrenNumber, OpDeleteContainer:
		dst = AppendString(dst, r.Path)
	case OpCheckWatches, OpRemoveWatches, OpAddWatch:
		dst = AppendInt32(AppendString(dst, r.Path), r.WatchKind)
	case OpAuth:
		dst = AppendBytes(AppendString(AppendInt32(dst, 0), r.Scheme), r.Data)
	case OpSASL:
		dst = AppendBytes(dst, r.Data)
	case OpReconfig: // No lines that join or leave, and from any version.
		dst = AppendInt64(AppendBytes(AppendBytes(AppendBytes(dst, nil), nil), r.Data), -1)
	case OpSetWatches, OpSetWatches2:
		dst = AppendInt64(dst, r.Watches.RelativeZxid)
		for _, paths := range r.Watches.lists(r.Op) {
			dst = AppendList(dst, *paths, AppendString)
		}
	case OpMulti, OpMultiRead:
		for i := range r.Ops {
			dst = r.Ops[i].appendBody(appendMultiHeader(dst, r.Ops[i].Op, false, -1))
		}
		dst = appendMultiHeader(dst, OpError, true, -1)
	}
	return dst
}

func (r *Request) decodeBody(d *Decoder) {
	switch r.Op {
	case OpCreate, OpCreate2, OpCreateContainer, OpCreateTTL:
		r.Path, r.Data, r.ACL, r.Mode = d.Text(), d.Bytes(), List(d, (*Decoder).ACL), Mode(d.Int32())
		if r.Op == OpCreateTTL {
			r.TTLMs = d.Int64()
		}
	case OpDelete, OpCheck:
		r.Path, r.Version = d.Text(), d.Int32()
	case OpExists, OpGetData, OpGetChildren, OpGetChildren2:
		r.Path, r.Watch = d.Text(), d.Bool()
	case OpSetData:
		r.Path, r.Data, r.Version = d.Text(), d.Bytes(), d.Int32()
	case OpSetACL:
		r.Path, r.ACL, r.Version = d.Text(), List(d, (*Decoder).ACL), d.Int32()
	case OpGetACL, OpSync, OpGetEphemerals, OpGetAllChildrenNumber, OpDeleteContainer:
		r.Path = d.Text()
	case OpCheckWatches, OpRemoveWatches, OpAddWatch:
		r.Path, r.WatchKind = d.Text(), d.Int32()
	case OpAuth:
		_, r.Scheme, r.Data = d.Int32(), d.Text(), d.Bytes()
	case OpSASL:
		r.Data = d.Bytes()
	case OpSetWatches, OpSetWatches2:
		r.Watches = &Watches{RelativeZxid: d.Int64()}
		for _, paths := range r.Watches.lists(r.Op) {
			*paths = List(d, (*Decoder).Text)
		}
	}
}

func (r *Request) decodeMulti(d *Decoder) {
	for {
		op, done, _ := d.multiHeader()
		if done {
			return
		}
		if !op.fitsInMulti() {
			d.Fail()
			return
		}
		r.Ops = append(r.Ops, Request{Op: op})
		r.Ops[len(r.Ops)-1].decodeBody(d)
	}
}

// lists returns the path lists that op carries, in wire order.
func (w *Watches) lists(op Op) []*[]string {
	all := []*[]string{&w.Data, &w.Exist, &w.Child, &w.Persistent, &w.Recursive}
	if op == OpSetWatches {
		return all[:3]
	}
	return all
}

func (o Op) fitsInMulti() bool {
	return o.IsCreate() || o == OpDelete || o == OpSetData || o == OpCheck || o == OpGetData || o == OpGetChildren
}

func appendMultiHeader(dst []byte, op Op, done bool, err Code) []byte {
	return AppendInt32(AppendBool(AppendInt32(dst, int32(op)), done), int32(err))
}

// multiHeader reads the header before each part of a multi. A failed read is done too.
func (d *Decoder) multiHeader() (op Op, done bool, err Code) {
	op, done, err = Op(d.Int32()), d.Bool(), Code(d.Int32())
	return op, done || d.failed, err
}
