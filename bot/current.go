package bot

import (
	"context"
	"sync"
)

// Current holds a value that may be replaced while others use it. The zero Current is ready, and safe for concurrent use.
type Current[T any] struct {
	mu       sync.Mutex // guards the rest
	value    T
	replaced chan struct{} // closed by the next Set; nil while nobody follows
}

// Get returns the latest value.
func (c *Current[T]) Get() T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value
}

// Set replaces the value.
func (c *Current[T]) Set(value T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.value = value
	if c.replaced != nil {
		close(c.replaced)
		c.replaced = nil
	}
}

// Follow runs work on each value in turn, until ctx ends. The work on one value is ended before that on the next begins.
func (c *Current[T]) Follow(ctx context.Context, work func(context.Context, T)) {
	for ctx.Err() == nil {
		value, replaced := c.watch()
		turn, endTurn := context.WithCancel(ctx)
		var working sync.WaitGroup
		working.Go(func() { work(turn, value) })
		select {
		case <-replaced:
		case <-ctx.Done():
		}
		endTurn()
		working.Wait()
	}
}

func (c *Current[T]) watch() (value T, replaced <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.replaced == nil {
		c.replaced = make(chan struct{})
	}
	return c.value, c.replaced
}
