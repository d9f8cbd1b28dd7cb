package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
)

// maxID fits the top byte of a session id.
const maxID = 255

// Member is one server.N line.
type Member struct {
	ID                       int64
	Host                     string
	QuorumPort, ElectionPort int
	Observer                 bool
	// ClientHost and ClientPort are what follows the semicolon, if anything.
	ClientHost string
	ClientPort int
}

const hostPattern = `(\[[^\]]+\]|[^:;|\[\]]+)`

// Further addresses after a bar are for Apache's multi-address mode, and are ignored.
var memberLine = regexp.MustCompile(`^` + hostPattern + `:(\d+):(\d+)(?:\|[^;]*?)?(?::((?i)participant|observer))?(?:;(?:` + hostPattern + `:)?(\d+))?$`)

func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 0 || id > maxID {
		return 0, fmt.Errorf("a server's id is a number from 0 to %d, not %.40q", maxID, text)
	}
	return id, nil
}

func parseMember(id, value string) (m Member, err error) {
	if m.ID, err = parseID(id); err != nil {
		return m, err
	}
	parts := memberLine.FindStringSubmatch(strings.Join(strings.Fields(value), ""))
	if parts == nil {
		return m, errors.New("want host:port:port[:participant|:observer][;[host:]port]")
	}
	m.Host, m.ClientHost = strings.Trim(parts[1], "[]"), strings.Trim(parts[5], "[]")
	m.Observer = strings.EqualFold(parts[4], "observer")
	err = cmp.Or(port(&m.QuorumPort)(parts[2]), port(&m.ElectionPort)(parts[3]))
	if err == nil && parts[6] != "" {
		err = port(&m.ClientPort)(parts[6])
	}
	if err == nil && m.QuorumPort == m.ElectionPort {
		err = errors.New("the two ports must differ")
	}
	return m, err
}

// QuorumAddress is where m takes its learners' links.
func (m Member) QuorumAddress() string { return address(m.Host, m.QuorumPort) }

// ElectionAddress is where m takes votes.
func (m Member) ElectionAddress() string { return address(m.Host, m.ElectionPort) }

// String returns the line as Apache prints it.
func (m Member) String() string {
	role := "participant"
	if m.Observer {
		role = "observer"
	}
	line := fmt.Sprintf("server.%d=%s:%d:%s", m.ID, m.QuorumAddress(), m.ElectionPort, role)
	if m.ClientPort != 0 {
		line += ";" + address(cmp.Or(m.ClientHost, "0.0.0.0"), m.ClientPort)
	}
	return line
}

func address(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }
