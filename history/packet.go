package history

import (
	"fmt"
	"strings"
)

// QuorumPacket is a packet of ZAB, from one server to another.
type QuorumPacket struct {
	// Kind is as Apache names it, whichever server sent it.
	Kind string `json:"kind"`
	From string `json:"from"`
	To   string `json:"to"`
	// Candidate is whom a vote is for. Epoch and Zxid are then the candidate's.
	Candidate string `json:"candidate,omitempty"`
	Epoch     int64  `json:"epoch,omitempty"`
	Zxid      int64  `json:"zxid,omitempty"`
	// Count, in broadcast, is how many of its kind this one is the last of. The event's At is when it passed.
	Count int64 `json:"count,omitempty"`
	// Held marks the packet at which a trap fired.
	Held bool `json:"held,omitempty"`
}

// The kinds of QuorumPacket.
const (
	PacketVote = "VOTE"

	// PacketFollowerInfo and PacketObserverInfo have the last Epoch that the learner accepted.
	PacketFollowerInfo = "FOLLOWERINFO"
	PacketObserverInfo = "OBSERVERINFO"
	// PacketLeaderInfo has the new Epoch.
	PacketLeaderInfo = "LEADERINFO"
	// PacketAckEpoch has the learner's current Epoch and last Zxid.
	PacketAckEpoch = "ACKEPOCH"

	// PacketDiff, PacketTrunc and PacketSnap have the Zxid to which they bring the learner.
	PacketDiff      = "DIFF"
	PacketTrunc     = "TRUNC"
	PacketSnap      = "SNAP"
	PacketNewLeader = "NEWLEADER"
	// PacketAckNewLeader is the learner's first ACK.
	PacketAckNewLeader = "ACKNEWLEADER"
	PacketUpToDate     = "UPTODATE"

	PacketRequest  = "REQUEST"
	PacketProposal = "PROPOSAL"
	PacketAck      = "ACK"
	PacketCommit   = "COMMIT"
	PacketInform   = "INFORM"
	PacketPing     = "PING"
)

// IsBroadcast reports whether the packet is of a kind that flows all the time while servers serve.
func (p QuorumPacket) IsBroadcast() bool {
	switch p.Kind {
	case PacketRequest, PacketProposal, PacketAck, PacketCommit, PacketInform, PacketPing:
		return true
	}
	return false
}

// String is the packet's kind and what it says, as in "ACKEPOCH (epoch 2, zxid 0x100000005)".
func (p QuorumPacket) String() string {
	text, details := p.Kind, []string{}
	if p.Candidate != "" {
		text += " for " + p.Candidate
	}
	if p.Count > 1 {
		text += fmt.Sprintf(" ×%d", p.Count)
	}
	if p.Epoch != 0 {
		details = append(details, fmt.Sprintf("epoch %d", p.Epoch))
	}
	if p.Zxid > 0 {
		details = append(details, fmt.Sprintf("zxid %#x", p.Zxid))
	}
	if len(details) == 0 {
		return text
	}
	return text + " (" + strings.Join(details, ", ") + ")"
}
