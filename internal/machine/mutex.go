package machine

import "sync"

// Mutex is for a lock whose holder may wait for a timer, a socket or another node.
// Virtual time stands still while any goroutine waits for a sync.Mutex, so such a
// holder would never wake. The zero value is unlocked.
type Mutex struct {
	mu     sync.Mutex
	freed  sync.Cond
	locked bool
}

// Lock waits until the mutex is free, and takes it.
func (m *Mutex) Lock() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.freed.L == nil {
		m.freed.L = &m.mu
	}
	for m.locked {
		m.freed.Wait()
	}
	m.locked = true
}

// Unlock frees the mutex.
func (m *Mutex) Unlock() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.locked = false
	m.freed.Signal()
}
