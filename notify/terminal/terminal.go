// Package terminal is the chat of last resort: it prints messages. A terminal has no threads and cannot edit, so a
// reply is indented, and an edit prints the first line and whatever else has changed.
package terminal

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Destination names the terminal among a source's alerts.
const Destination storage.Destination = "terminal"

// Chat prints to Out. It is safe for concurrent use.
type Chat struct {
	Out   io.Writer
	Style prose.Plain

	mu sync.Mutex // keeps messages whole
}

// Send implements notify.Chat.
func (c *Chat) Send(_ context.Context, o notify.Outgoing) (storage.ChatID, error) {
	label := "new"
	m := o.Message
	switch {
	case o.Edits != "":
		label = "edited"
		m = changed(o.Before, o.Message)
	case o.Thread != "":
		label = "in the thread of " + string(o.Thread)
	}
	const margin = "  | "
	style := c.Style
	style.Width = max(style.Width-len(margin), 0)
	var text strings.Builder
	for i, line := range slices.Collect(strings.Lines(style.Render(m))) {
		if i == 0 {
			text.WriteString(style.Paint(prose.Faint, "["+label+"]") + " " + line)
		} else {
			text.WriteString(strings.TrimRight(margin+line, " \n") + "\n")
		}
	}
	return storage.ChatID(o.Name), c.Print(text.String())
}

// changed keeps the first line, and the blocks that are new.
func changed(before, after prose.Message) prose.Message {
	var m prose.Message
	for i, b := range after.Blocks {
		if i == 0 || !slices.ContainsFunc(before.Blocks, func(old prose.Block) bool { return reflect.DeepEqual(old, b) }) {
			m.Blocks = append(m.Blocks, b)
		}
	}
	return m
}

// Reply prints the answer to a command.
func (c *Chat) Reply(m prose.Message) error { return c.Print(c.Style.Render(m)) }

// Print writes text, and a blank line after it.
func (c *Chat) Print(text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := fmt.Fprintln(c.Out, text); err != nil {
		return fmt.Errorf("print a message: %w", err)
	}
	return nil
}
