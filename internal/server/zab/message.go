package zab

import "github.com/zkchaos/zkchaos/internal/wire"

// Magic starts every connection between servers, and gives the protocol's version.
const Magic = "zkchaos1"

// Vote is what a server says during an election.
type Vote struct {
	From ID
	// Leading says that From has won already; the other fields are then unused.
	Leading bool
	// Round rises with each election that From has taken part in.
	Round int64
	// Candidate is From's choice, whose log ends at Zxid.
	Candidate ID
	Zxid      Zxid
}

func (v Vote) beats(other Vote) bool {
	if v.Zxid != other.Zxid {
		return v.Zxid > other.Zxid
	}
	return v.Candidate > other.Candidate
}

// Append appends v's encoding.
func (v Vote) Append(dst []byte) []byte {
	dst = wire.AppendBool(appendNumber(dst, v.From), v.Leading)
	return appendNumber(appendNumber(appendNumber(dst, v.Round), v.Candidate), v.Zxid)
}

// DecodeVote reads what Vote.Append wrote.
func DecodeVote(payload []byte) (Vote, error) {
	d := wire.NewDecoder(payload)
	v := Vote{From: ID(d.Int64()), Leading: d.Bool(), Round: d.Int64(), Candidate: ID(d.Int64()), Zxid: decodeZxid(d)}
	return v, d.Err()
}

// Kind says what a Message means.
type Kind int32

// The messages, in the order in which a link first carries them.
const (
	// Join opens a link: learner From has accepted Epoch.
	Join Kind = iota + 1
	// NewEpoch asks the learner to accept Epoch.
	NewEpoch
	// AckEpoch says that the learner has durably done so, for the first time if
	// Fresh. It has applied up to Zxid, and each epoch in its log from there on
	// ends at one of Ends.
	AckEpoch
	// Diff has the learner drop what follows Zxid and append Entries.
	Diff
	// Snap has the learner start again from the snapshot Data at Zxid, then Entries.
	Snap
	// Propose appends Entries, and commits up to Zxid.
	Propose
	// Ack says that the learner's log is durable up to Zxid.
	Ack
	// Ping is the leader's heartbeat, and the learner's echo of it.
	Ping
	// Forward carries Data from a learner's application to the leader's.
	Forward
	// Answer carries Data back, to be delivered once Zxid is applied.
	Answer
)

// Message is what a Link carries. Kind says which fields are in use.
type Message struct {
	Kind    Kind
	From    ID
	Epoch   int64
	Fresh   bool
	Zxid    Zxid
	Ends    []Zxid
	Data    []byte
	Entries []Entry
}

// Append appends m's encoding.
func (m *Message) Append(dst []byte) []byte {
	dst = wire.AppendInt32(dst, int32(m.Kind))
	dst = wire.AppendBool(appendNumber(appendNumber(dst, m.From), m.Epoch), m.Fresh)
	dst = wire.AppendList(appendNumber(dst, m.Zxid), m.Ends, appendNumber)
	return wire.AppendList(wire.AppendBytes(dst, m.Data), m.Entries, AppendEntry)
}

// Decode sets m from what Append wrote, and shares memory with payload.
func (m *Message) Decode(payload []byte) error {
	d := wire.NewDecoder(payload)
	*m = Message{
		Kind: Kind(d.Int32()), From: ID(d.Int64()), Epoch: d.Int64(), Fresh: d.Bool(), Zxid: decodeZxid(d),
		Ends: wire.List(d, decodeZxid), Data: d.Bytes(), Entries: wire.List(d, DecodeEntry),
	}
	return d.Err()
}

// AppendEntry appends e's encoding.
func AppendEntry(dst []byte, e Entry) []byte {
	return wire.AppendBytes(appendNumber(dst, e.Zxid), e.Data)
}

// DecodeEntry reads what AppendEntry wrote.
func DecodeEntry(d *wire.Decoder) Entry { return Entry{Zxid: decodeZxid(d), Data: d.Bytes()} }

func appendNumber[T ~int64](dst []byte, v T) []byte { return wire.AppendInt64(dst, int64(v)) }

func decodeZxid(d *wire.Decoder) Zxid { return Zxid(d.Int64()) }
