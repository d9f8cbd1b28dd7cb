package queue

import (
	"math/rand/v2"
	"testing"

	"github.com/anishathalye/porcupine"
)

// legalQueue simulates a correct lock and blurs each true moment into an interval.
func legalQueue(random *rand.Rand, size int) (nodes []Node, grants []Grant) {
	around := func(t int64) Interval { return Interval{max(0, t-random.Int64N(12)), t + random.Int64N(12)} }
	var created, free, seq int64
	for i := range size {
		created += 1 + random.Int64N(8)
		seq += 1 + random.Int64N(2)
		node := Node{Seq: seq, Create: around(created)}
		removed := created + 1 + random.Int64N(10)
		if random.IntN(4) > 0 {
			granted := max(created, free) + 1
			removed = granted + 13 + random.Int64N(6)
			grants = append(grants, Grant{i, Interval{node.Create.Call, granted + random.Int64N(2)}})
		}
		node.Remove = around(removed)
		free = max(free, removed)
		nodes = append(nodes, node)
	}
	return nodes, grants
}

func mutate(random *rand.Rand, nodes []Node, grants []Grant) []Grant {
	node := &nodes[random.IntN(len(nodes))]
	switch random.IntN(5) {
	case 0:
		node.Remove = Interval{Never, Never}
	case 1:
		node.Remove = Interval{node.Remove.Call + 25, node.Remove.Return + 25}
	case 2:
		node.Seq = random.Int64N(3)
	case 3:
		node.Remove = Interval{node.Create.Call, node.Create.Return}
	default:
		i := random.IntN(len(nodes))
		call := nodes[i].Create.Return + random.Int64N(30)
		grants = append(grants, Grant{i, Interval{call, call + random.Int64N(10)}})
	}
	return grants
}

func TestPlansAgreeWithPlainPorcupine(t *testing.T) {
	for name, plan := range map[string]func([]Node, []Grant) Plan{"ownership": Ownership, "fairness": Fairness} {
		t.Run(name, func(t *testing.T) {
			const rounds = 4000
			illegal := 0
			for seed := range uint64(rounds) {
				random := rand.New(rand.NewPCG(seed, 1))
				nodes, grants := legalQueue(random, 1+random.IntN(7))
				mutations := random.IntN(3)
				for range mutations {
					grants = mutate(random, nodes, grants)
				}
				p := plan(nodes, grants)
				for _, op := range p.Ops {
					if op.At < op.Call || op.At > op.Return {
						t.Fatalf("seed %d: %+v is planned outside its interval", seed, op)
					}
				}
				fast := len(p.Verify()) == 0
				if plain := porcupine.CheckOperations(p.Rules.Model(State{}), unpinned(p.Ops)); fast != plain {
					t.Fatalf("seed %d: the plan says %v and plain porcupine %v\n%+v\n%+v", seed, fast, plain, nodes, grants)
				}
				if !fast {
					illegal++
					if mutations == 0 {
						t.Fatalf("seed %d: a correct lock was refused", seed)
					}
				}
			}
			if illegal < rounds/20 {
				t.Errorf("only %d of %d histories were illegal: the mutations prove little", illegal, rounds)
			}
		})
	}
}

func TestRefusalIsFoundAcrossWindows(t *testing.T) {
	nodes, grants := legalQueue(rand.New(rand.NewPCG(1, 2)), 3*windowSize)
	for i := 1; i < len(grants); i += 17 {
		holder, next := grants[i-1].Node, grants[i]
		kept := nodes[holder].Remove
		nodes[holder].Remove = Interval{next.Return + 1, next.Return + 1}
		p := Ownership(nodes, grants)
		refusals := p.Verify()
		if len(refusals) == 0 || refusals[0].Op.Grant != i || refusals[0].Blocker != holder {
			t.Fatalf("grant %d came while node %d held; got %+v", i, holder, refusals)
		}
		if porcupine.CheckOperations(p.Scene(refusals[0])) {
			t.Errorf("grant %d: a search of the scene finds it legal", i)
		}
		nodes[holder].Remove = kept
	}
}
