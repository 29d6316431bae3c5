package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/matrixfake"
	"github.com/quotabot/quotabot/storage"
)

// homeserver says where a Matrix scene plays.
type homeserver struct {
	url string // of a real one; without it there is a fake
	// equip gives a user encryption. With it, the rooms are encrypted.
	equip func(*testing.T, *mautrix.Client)
}

// matrixChat has accounts and rooms of its own, so that many can share a server. Only the bot goes through the gateway.
type matrixChat struct {
	homeserver
	t          *testing.T
	fake       *matrixfake.Server
	gate       *flaky.Gateway
	gatewayURL string
	suffix     string
	users      map[string]*mautrix.Client
	rooms      map[string]id.RoomID
	opened     map[id.EventID]*event.MessageEventContent // saves decrypting again
}

const matrixPassword = "only-for-tests"

func newMatrix(t *testing.T, h homeserver) *matrixChat {
	t.Helper()
	c := &matrixChat{
		homeserver: h, t: t, suffix: "-" + strings.ToLower(rand.Text()[:8]),
		users: map[string]*mautrix.Client{}, rooms: map[string]id.RoomID{}, opened: map[id.EventID]*event.MessageEventContent{},
	}
	listen := func(handler http.Handler) string {
		s := httptest.NewServer(handler)
		t.Cleanup(s.Close)
		return s.URL
	}
	if h.url == "" {
		c.fake = matrixfake.New()
		c.url = listen(c.fake)
	}
	target, err := url.Parse(c.url)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	c.gate = &flaky.Gateway{Next: proxy}
	c.gatewayURL = listen(c.gate)
	for _, name := range []string{"bot", "ana", "ben", "cleo", "dana"} {
		client, err := mautrix.NewClient(c.url, "", "")
		must(t, err)
		account, _, err := client.Register(t.Context(), &mautrix.ReqRegister[any]{
			Username: name + c.suffix, Password: matrixPassword, Auth: mautrix.BaseAuthData{Type: mautrix.AuthTypeDummy},
		})
		must(t, err)
		client.UserID, client.AccessToken, client.DeviceID, c.users[name] = account.UserID, account.AccessToken, account.DeviceID, client
		if h.equip != nil && name != "bot" {
			h.equip(t, client)
		}
	}
	for _, room := range []string{ops, team, help, elsewhere} {
		c.createRoom(room, h.equip != nil)
		if room != team { // which invites the bot only once it runs
			c.invite(room, "bot")
		}
	}
	// An account may be in rooms that the configuration does not list.
	_, err = c.users["bot"].JoinRoomByID(t.Context(), c.rooms[elsewhere])
	must(t, err)
	return c
}

func (c *matrixChat) createRoom(room string, encrypted bool) {
	wish := &mautrix.ReqCreateRoom{RoomAliasName: room + c.suffix, Preset: "private_chat"}
	if encrypted {
		wish.InitialState = []*event.Event{{Type: event.StateEncryption, Content: event.Content{Parsed: event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1}}}}
	}
	created, err := c.users["ben"].CreateRoom(c.t.Context(), wish)
	must(c.t, err)
	c.rooms[room] = created.RoomID
	for _, name := range []string{"ana", "cleo", "dana"} {
		c.invite(room, name)
		_, err := c.users[name].JoinRoomByID(c.t.Context(), created.RoomID)
		must(c.t, err)
	}
}

func (c *matrixChat) invite(room, name string) {
	_, err := c.users["ben"].InviteUser(c.t.Context(), c.rooms[room], &mautrix.ReqInviteUser{UserID: c.users[name].UserID})
	must(c.t, err)
}

func (*matrixChat) name() storage.ChatName              { return storage.Matrix }
func (c *matrixChat) id(person string) string           { return string(c.users[person].UserID) }
func (c *matrixChat) gateway() (*flaky.Gateway, string) { return c.gate, "/send/" }

// destination names one room by its alias, and the rest by their ids.
func (c *matrixChat) destination(room string) storage.Destination {
	if room == ops {
		return storage.Matrix.Destination("#" + room + c.suffix + ":localhost")
	}
	return storage.Matrix.Destination(string(c.rooms[room]))
}

func (c *matrixChat) settings() string {
	return fmt.Sprintf("matrix: {homeserver: %q, access_token: %q, rooms: [%q]}", c.gatewayURL, c.users["bot"].AccessToken, c.rooms[help])
}

func (c *matrixChat) hasBot(room string) bool {
	joined, err := c.users["bot"].JoinedRooms(c.t.Context())
	must(c.t, err)
	return slices.Contains(joined.JoinedRooms, c.rooms[room])
}

func (c *matrixChat) connect(s *server) {
	if s.await("connected to Matrix"); !c.hasBot(team) {
		c.invite(team, "bot")
		eventually(c.t, func() (bool, string) { return c.hasBot(team), "the bot does not join" })
	}
}

func (c *matrixChat) send(person, room string, content *event.MessageEventContent) string {
	c.t.Helper()
	client := c.users[person]
	if client.Crypto != nil { // a client that has just started knows no room yet
		_, err := client.State(c.t.Context(), c.rooms[room])
		must(c.t, err)
	}
	sent, err := client.SendMessageEvent(c.t.Context(), c.rooms[room], event.EventMessage, content)
	must(c.t, err)
	return string(sent.EventID)
}

func (c *matrixChat) say(person, room, thread, text string, how manner) string {
	c.t.Helper()
	content := &event.MessageEventContent{MsgType: event.MsgText, Body: "!quota " + text}
	if thread != "" {
		content.RelatesTo = new(event.RelatesTo).SetThread(id.EventID(thread), id.EventID(thread))
	}
	switch how {
	case byABot:
		content.MsgType = event.MsgNotice
	case asAnEdit:
		content.SetEdit(id.EventID(c.send(person, room, &event.MessageEventContent{MsgType: event.MsgText, Body: "hello"})))
		content.Body = "!quota " + text
	case asAQuote:
		content.Body = "> " + content.Body + "\n\nis what you would type"
	case unnamed:
		content.Body = text
	case toTheBot:
	}
	return c.send(person, room, content)
}

func (c *matrixChat) react(person, room, target, key string) {
	c.t.Helper()
	_, err := c.users[person].SendReaction(c.t.Context(), c.rooms[room], id.EventID(target), key)
	must(c.t, err)
}

func (c *matrixChat) approve(person, room string, m seen) { c.react(person, room, m.ID, "👍\ufe0f") }

// events lists what the bot has sent to a room, oldest first.
func (c *matrixChat) events(room string) (all []*event.Event) {
	page, err := c.users["ben"].Messages(c.t.Context(), c.rooms[room], "", "", mautrix.DirectionBackward, nil, 1000)
	must(c.t, err)
	if len(page.Chunk) == 0 && page.End != "" {
		page, err = c.users["ben"].Messages(c.t.Context(), c.rooms[room], page.End, "", mautrix.DirectionBackward, nil, 1000)
		must(c.t, err)
	}
	for _, e := range slices.Backward(page.Chunk) {
		if e.RoomID = c.rooms[room]; e.Sender == c.users["bot"].UserID && e.StateKey == nil {
			all = append(all, e)
		}
	}
	return all
}

// open is nil until the key has come.
func (c *matrixChat) open(e *event.Event) *event.MessageEventContent {
	if c.opened[e.ID] != nil {
		return c.opened[e.ID]
	} else if encrypted := e.Type.Type == event.EventEncrypted.Type; encrypted != (c.equip != nil) {
		c.t.Errorf("the bot sent an event of the type %s: %s", e.Type.Type, e.Content.VeryRaw)
	} else if encrypted {
		if e.Content.Parsed == nil {
			must(c.t, e.Content.ParseRaw(event.EventEncrypted))
		}
		var err error
		if e, err = c.users["ben"].Crypto.Decrypt(c.t.Context(), e); err != nil {
			return nil
		}
	}
	content := new(event.MessageEventContent)
	must(c.t, json.Unmarshal(e.Content.VeryRaw, content))
	c.opened[e.ID] = content
	return content
}

func (c *matrixChat) read(room string) (all []seen) {
	for _, e := range c.events(room) {
		var content *event.MessageEventContent
		eventually(c.t, func() (bool, string) {
			content = c.open(e)
			return content != nil, "a message of the bot's cannot be decrypted"
		})
		m := seen{ID: string(e.ID), Thread: string(content.RelatesTo.GetThreadParent()), Pinged: c.pings(content), Loud: content.MsgType == event.MsgText}
		if i := slices.IndexFunc(all, func(m seen) bool { return m.ID == string(content.RelatesTo.GetReplaceID()) }); i >= 0 {
			if all[i].Edits++; len(m.Pinged) > 0 || m.Loud {
				c.t.Errorf("an edit notifies: %s", content.Body)
			}
			c.show(&all[i], content.NewContent)
		} else if content.NewContent != nil {
			c.t.Errorf("an edit is of no message before it: %s", content.Body)
		} else {
			c.show(&m, content)
			all = append(all, m)
		}
	}
	return all
}

// pings takes the older rule for a whole room too.
func (c *matrixChat) pings(content *event.MessageEventContent) (people []string) {
	if content.Mentions == nil || content.Mentions.Room || strings.Contains(content.Body, "@room") {
		return []string{"everyone"}
	}
	for _, user := range content.Mentions.UserIDs {
		if content.MsgType == event.MsgText {
			people = append(people, strings.TrimSuffix(user.Localpart(), c.suffix))
		}
	}
	return people
}

var (
	ownTag = regexp.MustCompile(`^<p><strong>|</strong></p>|</?(?:p|ul|ol|li|pre|code|br)>|<a href="(?:https://matrix.to/#/|http://(?:127.0.0.1|localhost):)[^"]+">|</a>`)
	anyTag = regexp.MustCompile(`<[^>]*>`)
)

func (c *matrixChat) show(m *seen, content *event.MessageEventContent) {
	text := ownTag.ReplaceAllString(strings.NewReplacer("</p>", "</p>\n", "</li>", "\n", "</pre>", "\n").Replace(content.FormattedBody), "")
	m.Text, m.Markup = strings.ReplaceAll(html.UnescapeString(text), "\u200b", ""), anyTag.FindAllString(text, -1)
	if m.Approvable = strings.Contains(m.Text, "with 👍"); content.MsgType != event.MsgImage {
		return
	}
	address := content.URL
	if content.File != nil {
		address = content.File.URL
	}
	m.Alt, m.Picture = content.Body, c.download(c.t.Context(), address.ParseOrIgnore())
	if c.equip != nil {
		must(c.t, content.File.DecryptInPlace(m.Picture))
	}
}

func (c *matrixChat) download(ctx context.Context, file id.ContentURI) []byte {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url+"/_matrix/media/v3/download/"+file.Homeserver+"/"+file.FileID, nil)
	must(c.t, err)
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(c.t, err)
	return data
}

func TestMatrixKeepsTheContract(t *testing.T) {
	t.Parallel()
	contract(t, "", func(t *testing.T) chat { return newMatrix(t, homeserver{}) })
}
