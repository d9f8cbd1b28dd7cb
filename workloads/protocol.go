package workloads

import "github.com/zkchaos/zkchaos/internal/protocol"

// Command is one line of a driver's standard input. docs/drivers.md describes its fields.
type Command = protocol.Command

// Message is one line of a driver's standard output. docs/drivers.md describes its fields.
type Message = protocol.Message
