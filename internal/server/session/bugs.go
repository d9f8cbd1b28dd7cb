package session

import (
	"time"

	"github.com/zkchaos/zkchaos/internal/server/planted"
)

// lifetime is how long a silent session lasts.
func (t *Tracker) lifetime(timeout time.Duration) time.Duration {
	switch t.bug {
	case planted.EarlyExpiry:
		return timeout / 5
	case planted.NeverExpires:
		return timeout * 1000 // Milliseconds taken for seconds.
	default:
		return timeout
	}
}
