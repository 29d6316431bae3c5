// Package matrix takes commands and reactions from Matrix rooms. It keeps a sync loop of its own, because the
// library's saves its position before a batch is handled: here the two are stored together.
package matrix

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	out "github.com/quotabot/quotabot/notify/matrix"
	"github.com/quotabot/quotabot/storage"
)

// Listener reads for one account. Only one may run at a time, so it belongs to the holder of the lease.
type Listener struct {
	Chat  *out.Chat
	Store *storage.Store
	// Started is when the program did. On the very first run, nothing older is answered.
	Started time.Time
	Log     *slog.Logger
}

// cursor is how far the account has been read. Times are Unix milliseconds.
type cursor struct {
	Since   string              `json:"since"`
	Started int64               `json:"started"`
	Joined  map[id.RoomID]int64 `json:"joined"`
	// ToldDeaf is when each encrypted room was last told that the bot has no encryption.
	ToldDeaf map[id.RoomID]int64 `json:"told_deaf"`
	Parked   []parked            `json:"parked,omitempty"`
	// Aliases are the rooms that they last stood for, for when an alias's own server is down.
	Aliases map[string]id.RoomID `json:"aliases"`
}

// Listen reads until ctx ends. After a failure it goes on from the last batch that was stored.
func (l *Listener) Listen(ctx context.Context) {
	const longestWait = 30 * time.Second
	for failures := 0; ; failures++ {
		err := l.follow(ctx, func() { failures = 0 })
		if ctx.Err() != nil {
			return
		}
		if failures&(failures+1) == 0 { // the 1st, 2nd, 4th, 8th and so on
			l.Log.Warn("Matrix could not be read, and will be tried again", "error", err)
		}
		wait := min(time.Second<<min(failures, 10), longestWait)
		if later, is := errors.AsType[*storage.LaterError](err); is {
			wait = later.After
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// reader is the listener while it has a session.
type reader struct {
	*Listener
	session *out.Session
	names   []string // that people call the bot by
	cursor  cursor

	// What the present batch has brought.
	incoming []storage.Incoming
	posts    []storage.Post
	invited  bool // to a room that is listed
}

func (l *Listener) follow(ctx context.Context, progress func()) (err error) {
	const longPoll, briefPoll = 30 * time.Second, 5 * time.Second
	session, err := l.Chat.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	r := &reader{Listener: l, session: session, names: []string{session.Client.UserID.Localpart(), "quotabot"}}
	profile, err := session.Client.GetOwnDisplayName(ctx)
	if err == nil && profile.DisplayName != "" {
		r.names = append([]string{profile.DisplayName}, r.names...)
	}
	if err := r.load(ctx); err != nil {
		return err
	}
	var wait time.Duration
	for {
		if err := r.step(ctx, wait); err != nil {
			return out.Explained(err)
		}
		wait = longPoll
		if len(r.cursor.Parked) > 0 {
			wait = briefPoll
		}
		progress()
	}
}

func (r *reader) cursorName() string { return "matrix " + string(r.session.Client.UserID) }

func (r *reader) load(ctx context.Context) error {
	r.cursor = cursor{
		Started:  r.Started.UnixMilli(),
		Joined:   map[id.RoomID]int64{},
		ToldDeaf: map[id.RoomID]int64{},
		Aliases:  map[string]id.RoomID{},
	}
	stored, err := storage.Read(ctx, r.Store, func(tx *storage.Tx) (string, error) { return tx.Cursor(r.cursorName()) })
	if err != nil || stored == "" {
		return err
	}
	err = json.Unmarshal([]byte(stored), &r.cursor)
	r.cursor.Started = min(r.cursor.Started, r.Started.UnixMilli()) // the clock may have been set back
	return err
}

const filter = `{"presence":{"not_types":["*"]},"room":{"timeline":{"limit":50},"ephemeral":{"not_types":["*"]}}}`

// step handles one batch.
func (r *reader) step(ctx context.Context, wait time.Duration) error {
	const batchTime = 2 * time.Minute
	batch, err := r.session.Client.SyncRequest(ctx, int(wait.Milliseconds()), r.cursor.Since, filter, false, event.PresenceOnline)
	if err != nil {
		return err
	}
	if batch == nil || batch.NextBatch == "" {
		return out.Incomplete("the position to go on from")
	}
	// Keys that are half taken in are lost, so a batch that has begun is finished.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), batchTime)
	defer cancel()
	r.incoming, r.posts, r.invited = nil, nil, false
	if err := r.session.Enter(ctx, batch, r.cursor.Aliases); err != nil {
		return err
	}
	if err := r.session.Absorb(ctx, batch, r.cursor.Since); err != nil {
		return err
	}
	for _, room := range slices.Sorted(maps.Keys(batch.Rooms.Invite)) {
		_, listed := r.session.Destination(room)
		r.invited = r.invited || listed
		if !listed {
			r.Log.Warn("the bot is invited to a Matrix room; to let it in, add the room under matrix.rooms", "room", room)
		}
	}
	if err := r.retryParked(ctx); err != nil {
		return err
	}
	for _, room := range slices.Sorted(maps.Keys(batch.Rooms.Join)) {
		if err := r.readRoom(ctx, room, batch.Rooms.Join[room]); err != nil {
			return fmt.Errorf("read %s: %w", room, out.Explained(err))
		}
	}
	r.tellUnreadableRooms(ctx, batch)
	r.cursor.Since = batch.NextBatch
	return r.save(ctx)
}

func (r *reader) save(ctx context.Context) error {
	position, err := json.Marshal(r.cursor)
	if err != nil {
		return fmt.Errorf("encode the sync position: %w", err)
	}
	return r.Store.Update(ctx, func(tx *storage.Tx) error {
		if err := tx.SetCursor(r.cursorName(), string(position)); err != nil {
			return err
		}
		for _, in := range r.incoming {
			if err := tx.Receive(in); err != nil {
				return err
			}
		}
		for _, p := range r.posts {
			if err := tx.Post(p); err != nil {
				return err
			}
		}
		if r.invited { // messages may have been waiting for that
			return tx.RetryThreads()
		}
		return nil
	})
}

// tellUnreadableRooms tells encrypted rooms that the bot has no encryption: at first, and then once a day at most,
// while people write there.
func (r *reader) tellUnreadableRooms(ctx context.Context, batch *mautrix.RespSync) {
	for _, room := range r.session.Deaf(ctx) {
		told := r.cursor.ToldDeaf[room]
		news := batch.Rooms.Join[room]
		quiet := news == nil || len(news.Timeline.Events) == 0
		toldLately := time.Since(time.UnixMilli(told)) < 24*time.Hour
		if told != 0 && (quiet || toldLately) {
			continue
		}
		mark := fmt.Sprintf("deaf.%x.%d.%d", room, r.cursor.Started, told)
		if err := r.session.SayDeaf(ctx, room, mark); err != nil {
			r.Log.Warn("could not tell an encrypted room that the bot has no encryption", "room", room, "error", err)
			continue
		}
		r.cursor.ToldDeaf[room] = time.Now().UnixMilli()
	}
}
