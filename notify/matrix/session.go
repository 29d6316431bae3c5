package matrix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/storage"
)

// Session is a login with its keys open.
type Session struct {
	Client *mautrix.Client
	chat   *Chat
	keys   keyring // nil without encryption
	ready  sync.Once

	// Rooms are keyed by the name that the configuration gives.
	refused map[string]refusal // only the listener uses it
	mu      sync.Mutex         // guards entered
	entered map[string]id.RoomID
}

// keyring is what the build with encryption adds.
type keyring interface {
	Decrypt(context.Context, *event.Event) (*event.Event, error)
	Close() error
}

// Connect logs in. The caller keeps the session up to date with Absorb, and must Close it.
func (c *Chat) Connect(ctx context.Context) (*Session, error) {
	client, err := c.login(ctx, 0)
	s := &Session{Client: client, chat: c, entered: map[string]id.RoomID{}, refused: map[string]refusal{}}
	if err == nil {
		s.keys, err = openKeys(ctx, client, c.options)
		_, fromServer := errors.AsType[mautrix.HTTPError](err) // such a failure may pass, so it is tried again
		if err != nil && !fromServer && ctx.Err() == nil {
			c.options.Log.Error("Matrix goes on without encryption, so only in plain rooms", "error", err)
			err = nil
		}
	}
	if err != nil {
		c.closeStart()
		return nil, Explained(err)
	}
	if s.keys == nil {
		syncer := mautrix.NewDefaultSyncer()
		syncer.OnEvent(client.StateStoreSyncHandler)
		client.Syncer = syncer
		client.StateStore = mautrix.NewMemoryStateStore()
	}
	return s, nil
}

// Close waits for the messages that are being sent.
func (s *Session) Close() error {
	s.chat.mu.Lock()
	defer s.chat.mu.Unlock()
	s.chat.closeStart()
	s.chat.session = nil
	if s.keys == nil {
		return nil
	}
	return s.keys.Close()
}

// refusal is why a room could not be entered.
type refusal struct {
	room id.RoomID // empty if its alias is not known
	at   time.Time
}

// Enter joins the listed rooms that the bot is not in. One that cannot be is logged, and tried again in a minute, or
// as soon as a sync has news of it. aliases is kept up to date with the room that each stands for.
func (s *Session) Enter(ctx context.Context, news *mautrix.RespSync, aliases map[string]id.RoomID) error {
	s.leave(news)
	var joined *mautrix.RespJoinedRooms
	for _, name := range s.chat.options.Rooms {
		if !s.shouldTry(name, news) {
			continue
		}
		if joined == nil {
			var err error
			joined, err = s.Client.JoinedRooms(ctx)
			if err != nil {
				return err
			}
		}
		if err := s.enterRoom(ctx, name, joined.JoinedRooms, aliases); err != nil {
			return err
		}
	}
	return nil
}

// shouldTry is false for a room that is entered, and for one that was refused just now and has no news.
func (s *Session) shouldTry(name string, news *mautrix.RespSync) bool {
	if _, err := s.room(name); err == nil {
		return false
	}
	last := s.refused[name]
	hasNews := len(news.Rooms.Invite) > 0 || news.Rooms.Join[last.room] != nil
	return hasNews || time.Since(last.at) >= time.Minute
}

// enterRoom notes a room as entered or as refused. It fails only if the bot's own homeserver does.
func (s *Session) enterRoom(ctx context.Context, name string, joined []id.RoomID, aliases map[string]id.RoomID) error {
	// Resolving and joining may take other servers, and one of those that is down must not hold up the rest of the rooms.
	room, err := resolve(ctx, s.Client, name)
	if err != nil {
		if Refused(err) || aliases[name] == "" {
			s.noteRefusal(name, room, err)
			return nil
		}
		room = aliases[name]
	}
	if !slices.Contains(joined, room) {
		if _, err := s.Client.JoinRoom(ctx, name, nil); err != nil {
			s.noteRefusal(name, room, err)
			return nil
		}
	}
	// This tells the client whether the room is encrypted, and for whom.
	state, err := s.Client.State(ctx, room)
	if Refused(err) {
		s.noteRefusal(name, room, err)
		return nil
	}
	if err != nil {
		return err
	}
	if len(state) == 0 { // the room would pass for one without encryption
		return Incomplete("the room's state")
	}
	if tombstone := state[event.StateTombstone][""]; tombstone != nil {
		s.noteRefusal(name, room, fmt.Errorf("it has been upgraded to %s", tombstone.Content.AsTombstone().ReplacementRoom))
		return nil
	}
	delete(s.refused, name)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entered[name] = room
	aliases[name] = room
	return nil
}

// noteRefusal logs only the first of a run of refusals.
func (s *Session) noteRefusal(name string, room id.RoomID, cause error) {
	_, wasRefused := s.refused[name]
	s.refused[name] = refusal{room, time.Now()}
	if !wasRefused {
		advice := fmt.Sprintf("could not join a Matrix room; check its name, and invite %s", s.Client.UserID)
		s.chat.options.Log.Warn(advice, "room", name, "error", cause)
	}
}

func hasEvent(events []*event.Event, kind event.Type) bool {
	return slices.ContainsFunc(events, func(e *event.Event) bool { return e.Type.Type == kind.Type })
}

// leave forgets the rooms that the bot has been put out of, and those that have been upgraded.
func (s *Session) leave(news *mautrix.RespSync) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, room := range s.entered {
		_, gone := news.Rooms.Leave[room]
		if now := news.Rooms.Join[room]; now != nil {
			gone = hasEvent(now.State.Events, event.StateTombstone) || hasEvent(now.Timeline.Events, event.StateTombstone)
		}
		if gone {
			delete(s.entered, name)
		}
	}
}

func (s *Session) room(name string) (id.RoomID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if room, entered := s.entered[name]; entered {
		return room, nil
	}
	return "", fmt.Errorf("%s is not in the room; invite it", s.Client.UserID)
}

// Destination names a room, unless it is none of those that are listed and entered.
func (s *Session) Destination(room id.RoomID) (storage.Destination, bool) {
	for _, name := range s.chat.options.Rooms {
		entered, _ := s.room(name)
		if entered == room {
			return storage.Matrix.Destination(name), true
		}
	}
	return "", false
}

// Absorb takes the keys and the changes of state from a sync, and leaves its messages to the caller. From then on
// the chat can send, since it knows who is in each room.
func (s *Session) Absorb(ctx context.Context, response *mautrix.RespSync, since string) error {
	state := *response
	state.Rooms.Join = map[id.RoomID]*mautrix.SyncJoinedRoom{}
	state.Rooms.Leave = nil
	for room, news := range response.Rooms.Join {
		only := mautrix.SyncJoinedRoom{State: news.State}
		only.Timeline.Events = slices.DeleteFunc(slices.Clone(news.Timeline.Events), func(e *event.Event) bool { return e.StateKey == nil })
		state.Rooms.Join[room] = &only
	}
	if err := s.Client.Syncer.ProcessResponse(ctx, &state, since); err != nil {
		return err
	}
	s.ready.Do(func() {
		s.chat.mu.Lock()
		defer s.chat.mu.Unlock()
		s.chat.session = s
		s.chat.closeStart()
		s.chat.options.Log.Info("connected to Matrix", "as", s.Client.UserID, "encryption", s.keys != nil)
	})
	return nil
}

// ErrNoEncryption is returned for an encrypted room or event by a session that has no keys.
var ErrNoEncryption = errors.New(`the room is encrypted, and the bot has no encryption; "quotabot check" says how to mend that`)

// Open returns an event decrypted, if it needs that.
func (s *Session) Open(ctx context.Context, room id.RoomID, e *event.Event) (*event.Event, error) {
	e.RoomID = room
	if e.Type.Type != event.EventEncrypted.Type {
		return e, nil
	}
	if s.keys == nil {
		return nil, ErrNoEncryption
	}
	e.Type = event.EventEncrypted
	err := e.Content.ParseRaw(e.Type)
	if err != nil && !errors.Is(err, event.ErrContentAlreadyParsed) {
		return nil, err
	}
	return s.keys.Decrypt(ctx, e)
}

// Deaf lists the entered rooms that are encrypted while the session has no keys.
func (s *Session) Deaf(ctx context.Context) []id.RoomID {
	var rooms []id.RoomID
	for _, name := range s.chat.options.Rooms {
		room, err := s.room(name)
		if err == nil && s.keys == nil && s.encrypted(ctx, room) {
			rooms = append(rooms, room)
		}
	}
	return rooms
}

// encrypted errs on the side of yes.
func (s *Session) encrypted(ctx context.Context, room id.RoomID) bool {
	encrypted, err := s.Client.StateStore.IsEncrypted(ctx, room)
	return encrypted || err != nil
}
