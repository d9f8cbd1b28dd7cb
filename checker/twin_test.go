package checker_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/anishathalye/porcupine"

	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

// exchange is a request to one key, and its reply unless that was lost.
type exchange struct {
	request, reply *history.Event
	began          int64
	// by is, for a lost write, the zxid of its session's next acknowledged one.
	by int64
}

// key is the state of the plain model, which shares no code with the checker's.
type key struct {
	data     string
	version  int32
	zxid     int64 // the highest so far
	from, to int64 // bound the zxid of the last write
}

func (k key) step(e exchange) (bool, key) {
	holds := e.request.Version == nil || *e.request.Version == k.version
	if e.reply == nil {
		if holds && k.zxid < e.by {
			return true, key{e.request.Data, k.version + 1, k.zxid, k.zxid + 1, e.by}
		}
		return true, k
	}
	zxid, stat := e.reply.Zxid, e.reply.Stat
	k.to = min(k.to, zxid)
	switch {
	case zxid < k.zxid || k.from > k.to:
		return false, k
	case e.reply.Err != 0:
		k.zxid = zxid
		return !holds, k
	case e.request.Op == "setData":
		return holds && zxid > max(k.zxid, k.from) && stat.Version == k.version+1, key{e.request.Data, stat.Version, zxid, zxid, zxid}
	}
	return e.reply.Data == k.data && stat.Version == k.version && k.from <= stat.Mzxid && stat.Mzxid <= k.to,
		key{k.data, k.version, zxid, stat.Mzxid, stat.Mzxid}
}

func plainPorcupine(made int64, exchanges []exchange) (porcupine.Model, []porcupine.Operation) {
	ops := make([]porcupine.Operation, len(exchanges))
	for i, e := range exchanges {
		e.by = math.MaxInt64
		for _, next := range exchanges[i+1:] {
			if next.request.Node == e.request.Node && next.request.Op == "setData" && next.reply != nil {
				e.by = next.reply.Zxid
				break
			}
		}
		ops[i] = porcupine.Operation{Input: e, Call: e.began, Return: math.MaxInt64}
		if e.reply != nil {
			ops[i].Return = e.reply.T
		}
	}
	return porcupine.Model{
		Init: func() any { return key{zxid: made, from: made, to: made} },
		Step: func(state, input, _ any) (bool, any) { return state.(key).step(input.(exchange)) },
	}, ops
}

// contend has clients write Path, and read it behind a refused write, all at once.
func contend(h *Builder, random *rand.Rand, requests int, unknown float64) (exchanges []exchange) {
	type flight struct {
		at    int // in exchanges
		reply *history.Event
		last  *exchange
	}
	flights := make([]flight, len(h.Header.Clients))
	for open := 0; open > 0 || len(exchanges) < requests; {
		i := random.IntN(len(flights))
		f, c := &flights[i], h.Client(h.Header.Clients[i].Name)
		switch {
		case f.reply != nil:
			exchanges[f.at-1].reply = c.Frame(*f.reply)
			*f, open = flight{last: new(exchanges[f.at-1])}, open-1
		case f.at > 0:
			request, lost := exchanges[f.at-1].request, random.Float64() < unknown
			if lost = lost && request.Op == "setData"; !lost || random.IntN(2) == 0 {
				call := h.Tree.Apply(c.Session, request.Call)
				f.reply = &history.Event{Kind: history.Reply, Xid: request.Xid, Zxid: h.Tree.Zxid, Call: call}
			}
			if lost {
				c.Close(history.ByFault).Reconnect("s1")
				*f, open = flight{}, open-1
			}
		case len(exchanges) >= requests:
		case f.last != nil && f.last.reply.Err != 0:
			exchanges = append(exchanges, exchange{request: c.Request(history.Call{Op: "getData", Path: Path}), began: f.last.began})
			f.at, open = len(exchanges), open+1
		default:
			write := history.Call{Op: "setData", Path: Path, Data: "v" + strconv.Itoa(len(exchanges))}
			if random.IntN(3) > 0 {
				write.Version = new(max(h.Tree.Stat(Path).Version+random.Int32N(3)-1, 0))
			}
			exchanges = append(exchanges, exchange{request: c.Request(write), began: h.Now()})
			f.at, open = len(exchanges), open+1
		}
	}
	return exchanges
}

// falsify changes one exchange, which may or may not leave the history legal.
func falsify(random *rand.Rand, exchanges []exchange) {
	e, other := exchanges[random.IntN(len(exchanges))], exchanges[random.IntN(len(exchanges))]
	switch choice := random.IntN(3); {
	case choice == 0 && e.request.Op == "setData":
		e.request.Version = new(random.Int32N(5))
	case e.reply == nil || e.reply.Stat == nil:
		e.request.Data = "never written"
	case choice == 1 && e.request.Op == "getData":
		e.reply.Data = other.request.Data
	case e.request.Op == "getData" && other.reply != nil && other.reply.Stat != nil:
		e.reply.Data, e.reply.Stat = other.request.Data+other.reply.Data, new(*other.reply.Stat)
	default:
		e.reply.Stat.Version += 2*random.Int32N(2) - 1
	}
}

func TestTheCheckerAgreesWithPlainPorcupine(t *testing.T) {
	testenv.Slow(t)
	const rounds = 3000
	illegal := 0
	for seed := range uint64(rounds) {
		random := rand.New(rand.NewPCG(seed, 0))
		h := New("config", "a", "b", "c")
		made := h.Tree.Stat(Path).Czxid
		exchanges := contend(h, random, 4+random.IntN(12), 0.25)
		falsified := seed%3 > 0
		if falsified {
			falsify(random, exchanges)
		}
		h.Add(history.Harness, history.Event{Kind: history.End})
		legal := porcupine.CheckOperations(plainPorcupine(made, exchanges))
		check := checkOf(judge(t, h.Bytes()).Trial, "linearizability")
		if legal != (check.Verdict != history.Violation) || !legal && !falsified {
			t.Errorf("seed %d: plain porcupine says legal=%t, and the checker %s %s", seed, legal, check.Verdict, check.Summary)
		}
		if !legal {
			illegal++
		}
	}
	if illegal < rounds/10 {
		t.Errorf("only %d of %d histories were illegal", illegal, rounds)
	}
}
