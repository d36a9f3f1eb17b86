// Package cache is an in-memory cache with a size limit in bytes.
package cache

import "sync"

// Cache holds recent values in two generations. When the newer one is full the
// older one is dropped, so that a hit needs only a read lock.
type Cache[K comparable, V any] struct {
	mu                  sync.RWMutex
	newer, older        map[K]V
	usedBytes, maxBytes int
}

// New returns an empty cache of maxBytes.
func New[K comparable, V any](maxBytes int) *Cache[K, V] {
	return &Cache[K, V]{newer: map[K]V{}, maxBytes: maxBytes}
}

// Get returns the value of key, if it is cached.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, ok := c.newer[key]
	if !ok {
		value, ok = c.older[key]
	}
	return value, ok
}

// Put stores a value of size bytes, unless it exceeds a generation.
func (c *Cache[K, V]) Put(key K, value V, size int) {
	const overhead = 96
	if size > c.maxBytes/2 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.usedBytes += size + overhead; c.usedBytes > c.maxBytes/2 {
		c.older, c.newer, c.usedBytes = c.newer, map[K]V{}, size+overhead
	}
	c.newer[key] = value
}
