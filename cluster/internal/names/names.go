// Package names is the name server of a client's container. Unlike a hosts file, which
// some resolvers keep for seconds, it can give an answer that nobody may keep.
package names

import (
	"net"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// Server knows the names that it was given, and no others. The zero value is ready.
type Server struct{ addresses sync.Map }

// Set has a name lead to an IPv4 address from now on.
func (s *Server) Set(name string, address netip.Addr) { s.addresses.Store(name+".", address) }

// Serve answers questions until the socket is closed.
func (s *Server) Serve(socket net.PacketConn) {
	packet := make([]byte, 4096)
	for {
		size, asker, err := socket.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:size]) != nil || len(query.Questions) != 1 {
			continue
		}
		if answer, err := s.answer(query.ID, query.Questions[0]).Pack(); err == nil {
			_, _ = socket.WriteTo(answer, asker) // It will ask again.
		}
	}
}

func (s *Server) answer(id uint16, question dnsmessage.Question) *dnsmessage.Message {
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: id, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	if address, known := s.addresses.Load(strings.ToLower(question.Name.String())); !known {
		reply.RCode = dnsmessage.RCodeNameError
	} else if question.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: address.(netip.Addr).As4()},
		}}
	}
	return reply
}
