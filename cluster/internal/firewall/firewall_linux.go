package firewall

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

var (
	table = &nftables.Table{Name: "zkchaos", Family: nftables.TableFamilyIPv4}
	// Packets are dropped as they arrive. Dropped on their way out, they would give
	// the sender an error that no broken network gives.
	chain = &nftables.Chain{
		Name: "input", Table: table, Type: nftables.ChainTypeFilter,
		Hooknum: nftables.ChainHookInput, Priority: nftables.ChainPriorityFilter,
	}
)

// Firewall is the packet filter of this network namespace. The zero value is
// ready, and leaves the kernel alone until it is given a filter.
type Firewall struct {
	mu      sync.Mutex
	kernel  *nftables.Conn
	filters []Filter
	earlier map[string]int64 // what filters that are gone have dropped
}

// Set replaces all filters in one step.
func (f *Firewall) Set(filters []Filter) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.Equal(filters, f.filters) {
		return nil
	}
	if f.kernel == nil {
		if f.kernel, err = nftables.New(nftables.AsLasting()); err != nil {
			return unusable(err)
		}
	}
	dropped, err := f.dropped()
	if err != nil {
		return err
	}
	f.kernel.AddTable(table)
	f.kernel.AddChain(chain)
	f.kernel.FlushChain(chain)
	for _, filter := range filters {
		steps := append(filter.match(), &expr.Counter{}, &expr.Verdict{Kind: expr.VerdictDrop})
		f.kernel.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: steps})
	}
	if err := f.kernel.Flush(); err != nil {
		return unusable(err)
	}
	f.filters, f.earlier = filters, dropped
	return nil
}

func unusable(err error) error {
	return fmt.Errorf("setting packet rules: %w; the engine's kernel must allow nftables in a container, or use --runtime local", err)
}

// Dropped returns how many packets have ever been dropped, by peer.
func (f *Firewall) Dropped() (map[string]int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.dropped()
}

func (f *Firewall) dropped() (map[string]int64, error) {
	counts := map[string]int64{}
	maps.Copy(counts, f.earlier)
	if len(f.filters) == 0 {
		return counts, nil
	}
	rules, err := f.kernel.GetRules(table, chain)
	if err != nil {
		return nil, fmt.Errorf("reading packet counters: %w", err)
	}
	if len(rules) != len(f.filters) {
		return nil, fmt.Errorf("the kernel has %d packet rules where %d were set", len(rules), len(f.filters))
	}
	for i, rule := range rules {
		for _, step := range rule.Exprs {
			if counter, ok := step.(*expr.Counter); ok {
				counts[f.filters[i].Peer] += int64(counter.Packets)
			}
		}
	}
	return counts, nil
}

func (f Filter) match() []expr.Any {
	const (
		sourceOffset            = 12    // in the IP header
		portOffset, flagsOffset = 2, 13 // in the TCP header
		syn, ack                = 0x02, 0x10
	)
	if f.Port != 0 {
		return []expr.Any{
			&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1},
			&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: []byte{unix.IPPROTO_TCP}},
			&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: portOffset, Len: 2},
			&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: binary.BigEndian.AppendUint16(nil, f.Port)},
			&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: flagsOffset, Len: 1},
			&expr.Bitwise{SourceRegister: 1, DestRegister: 1, Len: 1, Mask: []byte{syn | ack}, Xor: []byte{0}},
			&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: []byte{syn}},
		}
	}
	match := []expr.Any{
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: sourceOffset, Len: 4},
		&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: f.Source.AsSlice()},
	}
	if f.Share >= 1 {
		return match
	}
	return append(match,
		&expr.Meta{Key: expr.MetaKeyPRANDOM, Register: 1},
		&expr.Cmp{Op: expr.CmpOpLt, Register: 1, Data: binary.BigEndian.AppendUint32(nil, uint32(f.Share*math.MaxUint32))})
}
