package storage

import "strings"

// ChatName is a kind of chat. It starts each of that chat's destinations and accounts.
type ChatName string

// The chats.
const (
	Slack  ChatName = "slack"
	Matrix ChatName = "matrix"
	System ChatName = "system" // no chat, but its users have accounts too
)

// Destination is a channel, room or direct conversation, such as "slack:C01OPS", or "terminal".
type Destination string

// Destination names one of the chat's channels or rooms.
func (c ChatName) Destination(id string) Destination { return Destination(string(c) + ":" + id) }

// Chat is empty for the terminal.
func (d Destination) Chat() ChatName {
	chat, _ := split(string(d))
	return chat
}

// ID is the chat's own name for the destination.
func (d Destination) ID() string {
	_, id := split(string(d))
	return id
}

// Account is a user as a chat or the system knows them, such as "slack:U01ANA".
type Account string

// Account names one of the chat's users.
func (c ChatName) Account(id string) Account { return Account(c.Destination(id)) }

// Direct is the bot's conversation with the account alone.
func (a Account) Direct() Destination { return Destination(a) }

func split(name string) (ChatName, string) {
	chat, id, found := strings.Cut(name, ":")
	if found {
		return ChatName(chat), id
	}
	return "", name
}

// ChatID is a chat's own name for a message.
type ChatID string

// Place is where a message goes.
type Place struct {
	Destination Destination `json:"destination"`
	Thread      ChatID      `json:"thread,omitempty"`  // the message that it goes under
	Answers     ChatID      `json:"answers,omitempty"` // the message that asked for it
	// Only is the one account that sees it. Such a message does not last, and cannot be edited.
	Only Account `json:"only,omitempty"`
	// Handle is the chat's own way to reach that account. It may be a secret.
	Handle string `json:"handle,omitempty"`
}

// Lasting is where the person who is answered here can be given a message that stays.
func (p Place) Lasting() Place {
	if p.Only != "" {
		return Place{Destination: p.Only.Direct()}
	}
	return p
}
