package document

import "sync"

// Memo keeps what others derive from a document, for as long as the document
// is cached. It is safe for concurrent use.
//
// A full memo starts over rather than refusing more, so that a client cannot
// spoil a shared document for good by filling it with unusual variants.
type Memo struct {
	entries sync.Map

	mu       sync.Mutex // orders stores
	used     int
	capacity int
}

// Load returns the value stored under key, or nil.
func (m *Memo) Load(key any) any {
	value, _ := m.entries.Load(key)
	return value
}

// Store remembers a value that holds about so many bytes, if it can ever fit.
func (m *Memo) Store(key, value any, bytes int) {
	if bytes > m.capacity {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.used += bytes; m.used > m.capacity {
		m.entries.Clear()
		m.used = bytes
	}
	m.entries.Store(key, value)
}
